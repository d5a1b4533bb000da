"""From the selector's estimates to what a user should do, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from offrl.records.estimate import Details, Interval, Trust, figure

CLONING = ("bc", "discrete_bc")
_LIKE_THE_LOG = 0.5  # the share of a clone's play that must be within the data
ASSUMPTION = (
    "This assumes that whoever chose the logged actions saw no more than the logged observations, "
    "and that the future is like the log."
)


@dataclass(frozen=True, kw_only=True)
class Judged(Interval):
    """One estimator's word on a policy, over all its seeds."""

    measures: str
    trust: Trust
    reason: str
    details: Details
    gain: Interval | None = None  # over the log, from the selector


@dataclass(frozen=True, kw_only=True)
class Ranked(Judged):
    """A policy, as the selector judges it."""

    id: str  # the trial's, followed by @STEP for a snapshot
    trial_id: str
    step: int | None
    algo: str
    seed: int
    policy: str  # its file
    others: dict[str, Judged]


@dataclass(frozen=True)
class Recommendation:
    id: str
    policy: str
    beats_log: bool
    gain: Interval  # over the log
    reasons: list[str]


def beats_log(judged: Judged) -> bool:
    return judged.trust != "low" and ((judged.gain and judged.gain.low) or 0) > 0


def reasons(judged: Judged, who: str, unit: str, is_cost: bool) -> list[str]:
    """Why a gain is claimed for a policy, or is not."""
    gain = (
        f"{figure(judged.gain or Interval(None))} {'an episode' if unit == 'episode' else 'a step'}"
    )
    verb = "save" if is_cost else "gain"
    if beats_log(judged):
        said = [f"{who} is estimated to beat the logged behaviour: it would {verb} {gain}."]
    elif judged.trust == "low":
        said = [f"{who} has no known value: {judged.reason}."]
    else:
        said = [f"{who} would {verb} {gain}, which shows no gain."]
    if not beats_log(judged) and (remedy := judged.details.get("log_next")):
        said.append(f"To learn more, {remedy}.")
    return [*said, ASSUMPTION]


def _harmless(clone: Judged) -> bool:
    """Dropping the noise can be ruin, as between two good actions or where a rare one is needed."""
    within = cast(float, clone.details["within_data"])
    return within >= _LIKE_THE_LOG and ((clone.gain and clone.gain.high) or 0) >= 0


def most_promising(pool: Sequence[Ranked]) -> Ranked:
    """It is picked without a look at its gain, so that many get no more chances than one."""
    return max(pool, key=lambda each: (each.trust != "low", each.details["promise"]))


def recommend(
    pool: Sequence[Ranked], varied: Ranked, steady: Sequence[Ranked], unit: str, is_cost: bool
) -> Recommendation:
    """`varied` is the clone that stands for the log. `steady` ones may take its place, in order."""
    pick = most_promising(pool)
    if beats_log(pick):
        chosen, said = pick, reasons(pick, pick.id, unit, is_cost)
    else:
        harmless = (each for each in steady if _harmless(each))
        chosen = next(harmless, varied)
        said = [
            "None is clearly better than the logged behaviour, so keep what you do.",
            *reasons(pick, f"The most promising, {pick.id},", unit, is_cost),
        ]
    assert chosen.gain
    return Recommendation(chosen.id, chosen.policy, beats_log(pick), chosen.gain, said)


def close_calls(pool: Sequence[Judged]) -> list[str]:
    """`pool` is ranked, the best first."""
    best = pool[0]
    low = -np.inf if best.trust == "low" or best.low is None else best.low
    rivals = sum(each.high is None or each.high >= low for each in pool[1:])
    return [f"Too close to call: the first is not clearly above {rivals} of the others."] * bool(
        rivals
    )
