"""One ranking a dataset. It reads estimates, and never an online return."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from offrl.records.candidates import FINAL, load_estimates
from offrl.records.estimate import PER_STEP, Details, EstimateRecord, Interval, Trust
from offrl.records.folder import OutFolder
from offrl.records.plan import planned_trials
from offrl.records.table import label_settings


@dataclass(frozen=True, kw_only=True)
class Judged(Interval):
    """One estimator's word on a policy, over all its seeds."""

    measures: str
    trust: Trust
    reason: str
    details: Details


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


@dataclass(frozen=True)
class Ranking:
    env: str
    dataset: str
    dataset_seed: int
    measures: str
    discount: float
    logged: Interval
    logged_discounted: Interval
    candidates: list[Ranked]  # the best first
    verdict: list[str]
    recommendation: Recommendation
    unit: Literal["episode", "step"] = "episode"
    is_cost: bool = False  # values are rewards all the same, so a cost is negated


def _over_seeds(found: list[EstimateRecord]) -> Judged:
    """The mean, within the widest interval and with the least trust that any seed gives."""
    wary = min(found, key=lambda each: get_args(Trust).index(each.trust))
    ends = np.array([[*vars(each.interval).values()] for each in found], float).T
    combined = (ends[0].mean(), ends[1].min(), ends[2].max())
    return Judged(
        *(None if np.isnan(each) else float(each) for each in combined),
        **wary.model_dump(include={"measures", "trust", "reason", "details"}),
    )


def rank(out: OutFolder) -> list[Ranking]:
    planned = planned_trials(out)
    labels, _ = label_settings({trial.setting: trial.settings for trial in planned.values()})
    pools: dict[tuple[Any, ...], list[Ranked]] = defaultdict(list)
    samples: dict[tuple[Any, ...], EstimateRecord] = {}
    for (name, snapshot), rows in load_estimates(out).groupby(["trial_id", "snapshot"]):
        estimates = {kind: list(each) for kind, each in rows.groupby("estimator").found}
        if not (own := estimates.pop("selector", None)):
            continue
        trial, step = planned[name], None if snapshot == FINAL else int(snapshot)
        label = labels[trial.setting]
        key = (label["task"], label["data"], trial.dataset_seed, own[0].measures, own[0].discount)
        samples.setdefault(key, own[0])
        candidate = Ranked(
            **vars(_over_seeds(own)),
            id=name if step is None else f"{name}@{step}",
            trial_id=name,
            step=step,
            algo=label["method"],
            seed=trial.seed,
            policy=str(out.policy(name, step)),
            others={kind: _over_seeds(each) for kind, each in estimates.items()},
        )
        pools[key].append(candidate)
    return [_ranking(key[0], key[1], key[2], pools[key], samples[key]) for key in sorted(pools)]


def _ranking(env: str, data: str, seed: int, pool: list[Ranked], sample: EstimateRecord) -> Ranking:
    pool.sort(key=lambda each: np.inf if each.value is None else -each.value)
    best, logged = pool[0], sample.logged or Interval(None)
    said = verdict(pool, logged)
    ends = [(best.value, logged.value), (best.low, logged.high), (best.high, logged.low)]
    gain = Interval(*(None if ours is None or log is None else ours - log for ours, log in ends))
    advice = Recommendation(best.id, best.policy, _above(best, logged), gain, said)
    shared = (sample.measures, sample.discount, logged, sample.logged_discounted)
    unit: Any = "step" if sample.measures == PER_STEP else "episode"
    return Ranking(env, data, seed, *shared, pool, said, advice, unit, sample.is_cost)


def _above(first: Judged, second: Interval) -> bool:
    """An estimate without an interval, or of little trust, is not clearly above anything."""
    if first.trust == "low" or first.low is None or second.high is None:
        return False
    return first.low - second.high > 1e-5 * abs(second.high)  # not by rounding alone


def verdict(candidates: Sequence[Judged], logged: Interval) -> list[str]:
    """`candidates` are ranked, the best first."""
    best, sentences = candidates[0], []
    if not any(_above(each, logged) for each in candidates):
        sentences.append("None is clearly better than the logged behaviour.")
    elif _above(best, logged):
        sentences.append("The first is estimated to beat the logged behaviour.")
    else:
        sentences.append("The first is not clearly better than the logged behaviour.")
    if rivals := sum(not _above(best, each) for each in candidates[1:]):
        sentences.append(
            f"Too close to call: the first is not clearly above {rivals} of the others."
        )
    if best.trust == "low":
        sentences.append(
            "Its estimate deserves little trust, so try the policy before relying on it."
        )
    return sentences
