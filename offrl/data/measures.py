"""Trajectory quality and state-action coverage (Schweighofer et al. 2021, arXiv:2111.04714)."""

import math
from typing import Any, TypedDict

import numpy as np


class Measures(TypedDict, total=False):
    """What is known of a dataset. A user's log may have none of it."""

    dataset_return: float | None
    unique_state_actions: int
    tq: float | None
    saco: float
    log_saco: float | None
    # The references, from one online run.
    random_return: float | None
    online_return: float  # its best evaluation
    replay_state_actions: int
    deterministic_return: float | None  # of the policies that made the data, without their noise


def on_scale(value: Any, random: Any, online: Any) -> Any:
    """0 at the worse of the two references and 1 at the better. NaN where they are equal."""
    span = np.abs(online - random)
    return (value - np.minimum(random, online)) / np.where(span == 0, np.nan, span)


def normalize(value: float | None, random: float | None, online: float | None) -> float | None:
    """`on_scale` of single numbers, with None for what is unknown."""
    score = float(on_scale(*np.array([value, random, online], float)))
    return None if math.isnan(score) else score


def measure(mean_return: float | None, state_actions: int, references: Measures) -> Measures:
    random, online = references.get("random_return"), references.get("online_return")
    found = Measures(
        dataset_return=mean_return,
        unique_state_actions=state_actions,
        tq=normalize(mean_return, random, online),
    )
    if replay := references.get("replay_state_actions"):
        found["saco"] = state_actions / replay
        found["log_saco"] = math.log(state_actions) / math.log(replay) if replay > 1 else None
    return found | references
