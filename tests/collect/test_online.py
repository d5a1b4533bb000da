import numpy as np
import pytest
import torch

from offrl.algos import ALGORITHMS
from offrl.collect.learners import OnlineDQN
from offrl.collect.online import OnlineRun
from offrl.data.dataset import ARRAYS
from offrl.envs.environment import Environment
from offrl.envs.simulators import InProcess
from offrl.nn import Members
from offrl.training.buffer import Buffer
from offrl.training.settings import stack
from tests.helpers import settings

ONLINE = {"buffer": 100, "warm_up": 33, "final_epsilon": 0.01, "epsilon_updates": 200}


def online_run(name, seeds, steps=300):
    env, members = Environment(name), Members(seeds)
    agent = ALGORITHMS["dqn"].build(
        [settings("dqn", batch_size=32)] * len(seeds), env.spec, members
    )
    return OnlineRun(
        agent,
        Buffer(env.spec, members, 100),
        [steps],
        lambda step, healthy: {},
        simulators=InProcess(env),
        explore=stack(OnlineDQN, [settings("dqn") | ONLINE]).explore,
        warm_up=33,
        time_limits_end=False,
    )


def test_the_log_holds_every_step_and_the_buffer_the_latest():
    run = online_run("cartpole", [0, 1])
    run.train()
    log = run.finish(1)
    assert (len(log), run.updates) == (300, 267)
    held = run.data.take(torch.arange(100).expand(2, -1))
    np.testing.assert_array_equal(held.obs[1], log.obs[200:])
    np.testing.assert_array_equal(held.next_obs[1], log.next_obs[200:])
    np.testing.assert_array_equal(held.terminated[1], log.terminated[200:])
    assert set(log.action_probs[:34]) == {0.5}
    assert log.action_probs[-20:].max() == pytest.approx(0.995)


@pytest.mark.parametrize("name", ["cartpole", "breakout"])
def test_resuming_alone_in_mid_episode_equals_not_stopping(name):
    whole, stopped, resumed = (
        online_run(name, [0, 1]),
        online_run(name, [0, 1]),
        online_run(name, [1]),
    )
    whole.train()
    while stopped.step < 150 or stopped.running.lengths[1] < 3:
        stopped.advance()
    resumed.restore([stopped.state(1)])
    resumed.train()
    expected, actual = whole.finish(1), resumed.finish(0)
    for array in ARRAYS:
        np.testing.assert_array_equal(getattr(actual, array), getattr(expected, array))
    torch.testing.assert_close(resumed.learner.q.last.weight[0], whole.learner.q.last.weight[1])
