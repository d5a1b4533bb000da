"""What any one policy is worth: by the selector's judge on a log, or by playing a simulator."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import pandas as pd

from offrl.api.logs import split_options
from offrl.api.session import log_settings, session
from offrl.data.dataset import Dataset
from offrl.data.spaces import Box, Spec
from offrl.envs.environment import Environment
from offrl.envs.rollouts import ROUND, episode_returns
from offrl.envs.workers import open_simulators
from offrl.errors import OffrlError
from offrl.evaluate.judging.judge import as_actor
from offrl.evaluate.judging.tables import Tables
from offrl.policy.acting import Policy
from offrl.policy.rules import Answer, answers, as_rule, opened
from offrl.records.estimate import PER_STEP, Interval
from offrl.runs import sweep
from offrl.selection.verdict import Judged, beats_log, reasons


@dataclass(frozen=True, kw_only=True)
class Score(Judged):
    """On a log. Values and gains are rewards, so a cost is negated."""

    beats_log: bool
    logged: Interval
    unit: Literal["episode", "step"]
    is_cost: bool
    reasons: list[str]


def score(policy: Any, log: Any = None, **options: Any) -> Interval:
    """`policy` is a Policy, its path, a function of a DataFrame, or `module:function`.

    With a `log`, the options are those of `read_log` and settings such as `store`. Without, they
    are `env` and `episodes`.
    """
    policy = opened(policy)
    as_rule(policy)  # refuses what is none, before any work
    if log is not None:
        return _on_log(policy, log, options)
    if "env" not in options:
        raise OffrlError("Give log=FILE, or env=NAME and if you wish episodes=COUNT.")
    for key in options.keys() - {"env", "episodes"}:
        raise OffrlError(f"{key}= is for a log. A simulator takes only episodes=.")
    return _in_simulator(policy, **options)


def _on_log(policy: Any, log: Any, options: dict[str, Any]) -> Score:
    if "episodes" in options:
        raise OffrlError("episodes= is for a simulator. Leave it out, or leave out the log.")
    reading, options = split_options(options)
    trained = isinstance(policy, Policy)
    settings: dict[str, Any] = {}
    if trained and policy.held_out:  # only the episodes that it never saw may vouch for it
        settings = {
            "dataset.held_out": policy.held_out["share"],
            "dataset.seed": policy.held_out["seed"],
        }
    settings |= log_settings(log, reading) | options
    with TemporaryDirectory() as out, session((), settings | {"out": out}) as app:
        judge = sweep.judge(app, untrained=not trained)
    data = judge.dataset
    if trained and _same_inputs(policy, data, judge.spec):
        found = judge(as_actor(policy.agent))
    else:
        found = judge(Tables(data).actor(as_rule(policy)))
    judged = Judged(
        **vars(found.interval),
        **{key: getattr(found, key) for key in ("measures", "trust", "reason", "details", "gain")},
    )
    unit: Any = "step" if found.measures == PER_STEP else "episode"
    is_cost = data.spec.rewards.kind == "cost"
    return Score(
        **vars(judged),
        beats_log=beats_log(judged),
        logged=found.logged or Interval(None),
        unit=unit,
        is_cost=is_cost,
        reasons=reasons(judged, "The policy", unit, is_cost),
    )


def _same_inputs(policy: Policy, data: Dataset, spec: Spec) -> bool:
    """Whether it can take the models' observations as they are, with no table in between."""
    theirs = spec.features_named(data.provenance.get("observation_names"))
    same = (policy.features.columns, policy.spec.actions) == (theirs.columns, spec.actions)
    return same and policy.spec.history <= spec.history


def _in_simulator(policy: Any, env: str | dict[str, Any], episodes: int = 100) -> Interval:
    """The mean over the simulator's seeds 0, 1, ..., as in a sweep."""
    task, rule = Environment.named(env), as_rule(policy)
    if not isinstance(episodes, Integral) or episodes < 1:
        raise OffrlError(f"episodes must be a whole number above 0, not {episodes!r}.")
    space, names = task.spec.actions, [each.name for each in task.spec.features_named(None).columns]

    def act(answer: Answer, codes: np.ndarray) -> np.ndarray:
        obs = task.spec.encoding.decode(codes[0])
        # A log's policy may know other names, other bounds or fewer labels than the task has.
        table = obs if isinstance(policy, Policy) else pd.DataFrame(obs, columns=names)
        actions = answers(answer, table, space)
        return (actions.clip(space.low, space.high) if isinstance(space, Box) else actions)[None]

    with closing(open_simulators(task, 1, min(ROUND, episodes))) as simulators:
        played = episode_returns(
            simulators, lambda _: partial(act, rule()), np.ones(1, bool), episodes, lambda: None
        )
    return Interval.of_mean(played[0])
