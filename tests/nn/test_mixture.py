"""The mixture's formulas against each other's samples, and against SciPy's logistic."""

import numpy as np
import pytest
import torch
from scipy.stats import logistic

from offrl.nn import Members, Mixture

DRAWS = 100_000


def mixture(whole, columns=1, mixing=None):
    """Parts at 1 and 9 and a point at 3, with the weights 0.5, 0.3 and 0.2, between 0 and 8."""

    def parts(*values):
        return torch.tensor(values)[:, None].expand(1, DRAWS, -1, columns)

    anchor, low, high, step = (
        torch.full([columns], each) for each in (3, 0, 8, 1 if whole else 0.01)
    )
    shape = (parts(0.5, 0.3, 0.2).log(), parts(1.0, 9.0), parts(0.7, 1.5))
    return Mixture(*shape, anchor, low, high, step, torch.tensor([whole]), mixing)


def drawn(distribution):
    return distribution.sample(Members([0]).stream("test"))[0].numpy()


def test_whole_amounts_have_the_chances_of_their_bins():
    edges = np.r_[-np.inf, np.arange(8) + 0.5, np.inf]
    expected = np.diff(0.5 * logistic.cdf(edges, 1, 0.7) + 0.3 * logistic.cdf(edges, 9, 1.5))
    expected[3] += 0.2
    counts = mixture(whole=True)
    found = [float(counts.log_probs(torch.tensor([float(each)]))[0, 0].exp()) for each in range(9)]
    assert found == pytest.approx(expected, abs=1e-5)
    assert np.bincount(drawn(counts)[:, 0].astype(int)) / DRAWS == pytest.approx(
        expected, abs=0.005
    )


@pytest.mark.parametrize("value", [-1, 0, 0.5, 3, 6, 8, 8.5])
def test_the_mean_and_the_tails_are_those_of_the_draws(value):
    amounts = mixture(whole=False)
    draws = drawn(amounts)
    assert float(amounts.mean[0, 0]) == pytest.approx(draws.mean(), abs=0.03)
    sides = amounts.sides(torch.tensor([float(value)]), torch.zeros(1))
    expected = [(draws >= value).mean(), (draws <= value).mean()]
    assert [float(each[0, 0]) for each in sides] == pytest.approx(expected, abs=0.005)


def test_mixed_columns_go_together_and_keep_their_own_distribution():
    apart, together = (
        drawn(mixture(False, 2, each)) for each in (None, torch.tensor([[1, 0.96], [0, 0.28]]))
    )
    assert abs(np.corrcoef(apart.T)[0, 1]) < 0.02 < 0.6 < np.corrcoef(together.T)[0, 1]
    assert together.std(0) == pytest.approx(apart.std(0), rel=0.02)
