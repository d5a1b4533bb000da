import numpy as np
import pytest

from offrl import Dataset, Discrete
from offrl.data import coverage
from offrl.data.coverage import Axes, Grid, count_pairs
from offrl.data.measures import measure, normalize


def dataset(obs, actions):
    zeros = np.zeros(len(obs))
    return Dataset.from_arrays(obs, actions, zeros, zeros + 1, action_space=Discrete((0, 1)))


def test_a_bin_is_the_number_of_edges_at_or_below_the_value():
    grid = Axes(np.array([0.0]), np.array([1.0]), edges=3)
    values = np.array([[-1, 0, 0.49, 0.5, 1, 7]]).T
    assert grid.bins(values)[:, 0].tolist() == [0, 1, 1, 2, 3, 3]


def test_a_pair_is_a_state_and_an_action_not_their_sum():
    data = dataset(np.array([[1], [0], [1], [1]], np.uint8), [0, 1, 0, 1])
    assert count_pairs(data, Grid.over(data, 100)) == 3


def test_counts_match_a_set_and_large_data_is_estimated(monkeypatch):
    random = np.random.default_rng(0)
    obs, actions = (
        random.integers(40, size=(70_000, 3), dtype=np.uint8),
        random.integers(2, size=70_000),
    )
    truth = len({(*row, action) for row, action in zip(obs.tolist(), actions, strict=True)})
    data = dataset(obs, actions)
    grid = Grid.over(data, 100)
    assert count_pairs(data, grid) == truth
    estimate = count_pairs(data, grid, "hyperloglog")
    assert estimate != truth
    assert estimate == pytest.approx(truth, rel=0.03)
    monkeypatch.setattr(coverage, "EXACT_LIMIT_BYTES", 1000)
    assert count_pairs(data, grid) == estimate


def test_measures_of_the_studys_first_noisy_cartpole_dataset():
    measures = measure(397.03, 70_710, references(22.23, 500, 95_384))
    assert measures["tq"] == pytest.approx(0.7845, abs=1e-4)
    assert measures["saco"] == pytest.approx(0.7413, abs=1e-4)
    assert measures["log_saco"] == pytest.approx(0.9739, abs=1e-4)


def test_degenerate_references():
    assert normalize(4, random=10, online=2) == 0.25
    assert normalize(-200, random=-200, online=-200) is None
    assert measure(1, 1, references(0, 1, 1))["log_saco"] is None


def references(random, online, pairs):
    return {"random_return": random, "online_return": online, "replay_state_actions": pairs}
