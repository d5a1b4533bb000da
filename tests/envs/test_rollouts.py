from contextlib import closing

import numpy as np
import pytest

from offrl import make_env
from offrl.envs.rollouts import episode_returns
from offrl.envs.simulators import Environment, InProcess
from offrl.envs.workers import AcrossProcesses


def lean(obs):
    return (obs[..., 2] > 0).astype(int)


def play_by_hand(seed):
    env = make_env("cartpole")
    obs, total, over = env.reset(seed=seed)[0], 0, False
    while not over:
        obs, reward, terminated, truncated, _ = env.step(int(lean(obs)))
        total, over = total + reward, terminated or truncated
    return total


@pytest.mark.parametrize("start", [InProcess, lambda env: AcrossProcesses(env, 3)])
def test_batched_returns_equal_those_played_one_by_one(start):
    with closing(start(Environment("cartpole"))) as simulators:
        playing = np.array([True, False, True])
        returns = episode_returns(simulators, lambda _: lean, playing, 30, lambda: None)
    expected = [play_by_hand(seed) for seed in range(30)]
    assert returns[0].tolist() == returns[2].tolist() == expected
    assert np.isnan(returns[1]).all()


def test_a_workers_error_reaches_the_job():
    env = Environment("gymnasium", {"id": "tests.toys:Lottery-v0", "fault": "raise"})
    with closing(AcrossProcesses(env, 2)) as simulators:
        simulators.reset(np.array([1]), np.array([0]))
        with pytest.raises(RuntimeError, match="the pump is broken"):
            simulators.step(np.array([1]), np.array([0]))
