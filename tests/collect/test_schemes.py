import numpy as np
import pytest

from offrl.algos import ALGORITHMS
from offrl.collect.episodes import collect, generator
from offrl.collect.schemes import mix, noisy, uniform
from offrl.data.coverage import Axes, Grid, count_pairs
from offrl.envs.simulators import Environment, InProcess
from offrl.nn import Members
from tests.helpers import settings


def random_data(env, size, seed=0):
    return collect(InProcess(env), uniform(env.spec), generator(seed, "random"), transitions=size)


# Ranges of the study's five runs (Tables A.6 and A.8). The grids span a replay dataset.
@pytest.mark.parametrize(
    ("name", "low", "high", "returns", "pairs"),
    [
        (
            "cartpole",
            [-2.4, -2.412, -0.209, -1.946],
            [2.4, 2.446, 0.209, 2.455],
            (22.04, 22.51),
            (52_100, 58_127),
        ),
        ("mountaincar", [-1.2, -0.07], [0.5, 0.062], (-200, -200), (3015, 3448)),
    ],
)
def test_random_data_matches_the_study(name, low, high, returns, pairs):
    data = random_data(Environment(name), 100_000, seed=42)
    assert len(data) == 100_000
    assert returns[0] <= data.mean_return <= returns[1]
    assert pairs[0] <= count_pairs(data, Grid(Axes(np.array(low), np.array(high), 100))) <= pairs[1]


def test_time_limits_are_truncations_and_the_last_episode_is_cut():
    data = random_data(Environment("mountaincar"), 450)
    assert data.episode_ends.tolist() == [200, 400, 450]
    assert np.flatnonzero(data.truncated).tolist() == [199, 399]
    assert not data.terminated.any()
    # The position moves by the new velocity, in each episode's last step too.
    np.testing.assert_allclose(data.next_obs[:, 0] - data.obs[:, 0], data.next_obs[:, 1], atol=1e-6)


def test_short_episodes_are_not_favoured():
    env = Environment("gymnasium", {"id": "tests.toys:Lottery-v0"})
    first = [random_data(env, 40, seed).episode_lengths[0] for seed in range(100)]
    assert np.mean(first) == pytest.approx(15.5, abs=4)


def test_noisy_data_has_its_share_of_other_actions_and_their_probabilities():
    env = Environment("mountaincar")
    agent = ALGORITHMS["dqn"].build([settings("dqn")], env.spec, Members([0]))
    data = collect(InProcess(env), noisy(agent, 0.3), generator(0, "noisy"), transitions=6000)
    greedy = agent.act_on_codes(data.obs[None], agent.noise)[0] == data.actions
    assert greedy.mean() == pytest.approx(0.8, abs=0.02)
    np.testing.assert_allclose(data.action_probs, np.where(greedy, 0.8, 0.1), rtol=1e-6)


def test_mixed_is_the_start_of_one_and_the_end_of_the_other():
    first, second = (random_data(Environment("cartpole"), 500, seed) for seed in (0, 1))
    mixed = mix(first, second, 0.8)
    np.testing.assert_array_equal(
        mixed.next_obs, np.r_[first.next_obs[:400], second.next_obs[400:]]
    )
    assert 400 in mixed.episode_ends
