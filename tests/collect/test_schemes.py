import tracemalloc

import numpy as np
import pytest
import torch

from offrl import load_dataset, save_dataset
from offrl.algos import ALGORITHMS
from offrl.collect.behaviour_run import level_policies
from offrl.collect.behaviours import in_turn, noisy, uniform
from offrl.collect.episodes import collect, generator
from offrl.collect.schemes import mix
from offrl.data.coverage import Axes, Grid, count_pairs
from offrl.envs.environment import Environment
from offrl.envs.simulators import Industrial, InProcess
from offrl.nn import Members
from offrl.policy.imported import ImportedActor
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


def test_levels_take_the_nearest_checkpoints_and_keep_one_for_the_test_set():
    levels = level_policies([5 * each for each in range(1, 21)], random_return=1)
    assert levels["medium"] == {"train": [9, 10, 8], "test": [11]}
    assert level_policies([1100, 3200], 20)["high"] == {"train": [1], "test": [1]}


def test_policies_take_turns_by_episode():
    def always(action):
        return lambda codes, episodes, random: (np.full(len(codes), action), np.ones(len(codes)))

    simulators = InProcess(Environment("cartpole"))
    data = collect(simulators, in_turn([always(0), always(1)]), generator(0, "turns"), episodes=45)
    assert data.finished.tolist() == [True] * 45
    assert data.actions.tolist() == (np.arange(45) % 2).repeat(data.episode_lengths).tolist()


def test_a_fifth_of_a_levels_steps_come_from_the_policys_own_gaussian():
    env = Environment("pendulum")
    agent = ImportedActor.build([{"hidden": []}], env.spec, Members([0]))
    agent.actor.network.last.weight.data.zero_()
    agent.actor.network.last.bias.data[0, 0] = torch.tensor([0.5, np.log(0.1)])
    data = collect(
        InProcess(env), noisy(agent, 0.2, own_noise=True), generator(0, "level"), episodes=30
    )
    noise = np.arctanh(data.actions[:, 0] / 2) - 0.5  # the torque's bounds are -2 and 2
    drawn = noise[np.abs(noise) > 1e-5]
    assert len(drawn) / len(data) == pytest.approx(0.2, abs=0.02)
    assert drawn.std() == pytest.approx(0.1, abs=0.01)
    assert data.action_probs is None


def test_coverage_does_not_saturate_on_mujoco():
    data = random_data(Environment("hopper"), 8000)
    grid = Grid.over(data)
    quarter, whole = count_pairs(data.section(0, 2000), grid), count_pairs(data, grid)
    assert quarter < whole < min(3.5 * quarter, 0.8 * len(data))


def test_trajectories_are_written_and_loaded_without_a_second_copy(tmp_path):
    env = Environment("ib", {"max_episode_steps": 50})
    simulators = Industrial(env)
    tracemalloc.start()
    data = collect(simulators, uniform(env.spec), generator(0, "random"), episodes=2000)
    save_dataset(data, tmp_path / "data")
    size, writing = data.observations.nbytes, tracemalloc.get_traced_memory()[1]
    del data
    tracemalloc.reset_peak()
    assert load_dataset(tmp_path / "data").num_episodes == 2000
    loading = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size < writing < 1.3 * size
    assert loading < 0.1 * size
