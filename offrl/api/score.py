"""A saved policy's return in a simulator, whatever it was trained on."""

import os
from contextlib import closing
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from offrl.data.arrays.actions import encode_actions
from offrl.data.arrays.steps import Declared
from offrl.envs.environment import Environment
from offrl.envs.rollouts import ROUND, episode_returns
from offrl.envs.workers import open_simulators
from offrl.errors import OffrlError
from offrl.policy.acting import Policy, load_policy
from offrl.records.estimate import Interval


def score(
    policy: Policy | str | os.PathLike[str], *, env: str | dict[str, Any], episodes: int = 100
) -> Interval:
    """The mean over the simulator's seeds 0, 1, ..., as in a sweep."""
    policy = policy if isinstance(policy, Policy) else load_policy(policy)
    task = Environment.named(env)
    if not isinstance(episodes, Integral) or episodes < 1:
        raise OffrlError(f"episodes must be a whole number above 0, not {episodes!r}.")

    def act(running: Policy, codes: np.ndarray) -> np.ndarray:
        # A log's policy may know other bounds, or fewer labels, than the task has.
        actions = running.act(task.spec.encoding.decode(codes[0]))
        return encode_actions(actions, len(actions), Declared(task.spec.actions), [])[1][None]

    with closing(open_simulators(task, 1, min(ROUND, episodes))) as simulators:
        played = episode_returns(
            simulators,
            lambda _: partial(act, policy.start()),
            np.ones(1, bool),
            episodes,
            lambda: None,
        )
    return Interval.of_mean(played[0])
