import numpy as np
import pytest

from offrl.testing.packs import noise_dataset
from offrl.training.bounds import out_of_bounds
from tests.helpers import make_run, settings


@pytest.mark.parametrize(("algo", "too_low"), [("iql", True), ("rebrac", False)])
def test_values_must_end_within_what_the_rewards_add_up_to(algo, too_low):
    data = noise_dataset("continuous", 0)
    run = make_run(algo, [settings(algo, discount=0.9)] * 5, [data] * 5, range(5), [1])
    low, high = 10 * data.rewards.min(), 10 * data.rewards.max()
    run.history = [{"value": np.array([0, high, 1.5 * high, low, 1.5 * low])}]
    assert out_of_bounds(run).tolist() == [False, False, True, False, too_low]
