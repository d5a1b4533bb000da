from contextlib import closing

import numpy as np
import pytest

from offrl import make_env
from offrl.collect.episodes import collect, generator
from offrl.envs.cartpole import CartPoles
from offrl.envs.environment import Environment
from offrl.envs.rollouts import episode_returns
from offrl.envs.simulators import InProcess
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


@pytest.mark.parametrize("start", [InProcess, CartPoles, lambda env: AcrossProcesses(env, 3)])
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


def test_the_vectorised_cartpole_gives_the_same_bits_up_to_the_time_limit():
    def balance(codes, episodes, random):
        steady = (codes @ [0.1, 0.3, 3, 1] > 0).astype(int)
        return np.where(episodes % 2, steady, lean(codes)), np.ones(len(codes))

    env = Environment("cartpole")
    one, other = (
        collect(kind(env), balance, generator(0, "a"), episodes=40)
        for kind in (InProcess, CartPoles)
    )
    assert one.truncated.any()
    assert one.terminated.any()
    for name in ("observations", "rewards", "terminated", "truncated"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))
