import pytest
import torch
from scipy import stats

from offrl.nn import Categorical, Members, Stream


def test_stream_is_splitmix64():
    # The generator's published first outputs for seed 0.
    stream = Stream(torch.tensor([0]))
    drawn = [*stream.bits(2)[0].tolist(), *stream.bits(1)[0].tolist()]
    expected = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert [value % 2**64 for value in drawn] == expected


def test_draws_depend_on_seed_and_purpose_only():
    pack = Members([3, 4, 5]).stream("a").uniform(7)
    assert torch.equal(pack[1], Members([4]).stream("a").uniform(7)[0])
    assert not torch.equal(pack[1], pack[2])
    assert not torch.equal(pack[1], Members([4]).stream("b").uniform(7)[0])


@pytest.mark.parametrize(("draw", "law"), [("uniform", "uniform"), ("normal", "norm")])
def test_draws_follow_their_law(draw, law):
    values = getattr(Members([0]).stream("law"), draw)(20_000)[0]
    assert stats.kstest(values, law).pvalue > 0.01


def test_integers_keep_to_each_members_bound():
    drawn = Members([0, 1]).stream("a").integers(torch.tensor([[3], [5]]), 500)
    assert [set(row) for row in drawn.tolist()] == [{0, 1, 2}, {0, 1, 2, 3, 4}]


def test_categorical_samples_its_probabilities():
    logits = torch.tensor([0.1, 0.2, 0.7]).log().expand(1, 20_000, 3)
    counts = Categorical(logits).sample(Members([0]).stream("a"))[0].bincount()
    assert (counts / 20_000).tolist() == pytest.approx([0.1, 0.2, 0.7], abs=0.01)
