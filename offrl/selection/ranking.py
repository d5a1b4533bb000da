"""One ranking a dataset, the newest log first. It reads estimates, and never an online return."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from offrl.records.candidates import FINAL, load_estimates
from offrl.records.estimate import PER_STEP, EstimateRecord, Interval, Trust
from offrl.records.folder import OutFolder
from offrl.records.labels import label_settings
from offrl.records.plan import planned_trials
from offrl.selection.verdict import CLONING, Judged, Ranked, Recommendation, close_calls, recommend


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
    clone: Ranked  # which stands for the log in every gain
    unit: Literal["episode", "step"] = "episode"
    is_cost: bool = False  # values are rewards all the same, so a cost is negated


def _widest(intervals: Sequence[Interval]) -> Interval:
    ends = np.array([[*vars(each).values()] for each in intervals], float).T
    combined = (ends[0].mean(), ends[1].min(), ends[2].max())
    return Interval(*(None if np.isnan(each) else float(each) for each in combined))


def _over_seeds(found: list[EstimateRecord]) -> Judged:
    """The mean, within the widest interval and with the least trust that any seed gives."""
    wary = min(found, key=lambda each: get_args(Trust).index(each.trust))
    return Judged(
        **vars(_widest([each.interval for each in found])),
        **wary.model_dump(include={"measures", "trust", "reason", "details"}),
        gain=wary.gain and _widest([each.gain for each in found if each.gain]),
    )


def rank(out: OutFolder) -> list[Ranking]:
    planned = planned_trials(out)
    labels, _ = label_settings(planned.values())
    pools: dict[tuple[Any, ...], list[Ranked]] = defaultdict(list)
    samples: dict[tuple[Any, ...], EstimateRecord] = {}
    clones: dict[str, Ranked] = {}
    dates: dict[tuple[Any, ...], str] = {}
    table = load_estimates(out).sort_values("estimator_seed")
    for (name, snapshot), rows in table.groupby(["trial_id", "snapshot"]):
        estimates = {kind: list(each) for kind, each in rows.groupby("estimator").found}
        # The selector of 0.1.0 measured no gains, so `select` asks anew.
        if not (own := estimates.pop("selector", None)) or not own[0].clones:
            continue
        trial, step = planned.get(name), None if snapshot == FINAL else int(snapshot)
        candidate = Ranked(
            **vars(_over_seeds(own)),
            id=name if step is None else f"{name}@{step}",
            trial_id=name,
            step=step,
            algo=labels[trial.setting]["method"] if trial else name.partition("-")[0],
            seed=trial.seed if trial else 0,
            policy=str(out.policy(name, step)),
            others={kind: _over_seeds(each) for kind, each in estimates.items()},
        )
        if not trial:
            clones[name] = candidate
            continue
        label = labels[trial.setting]
        key = (label["task"], label["data"], trial.dataset_seed, own[0].measures, own[0].discount)
        samples.setdefault(key, own[0])
        dates[key] = trial.date
        pools[key].append(candidate)
    return [
        _ranking(key[:3], pools[key], samples[key], clones)
        for key in sorted(sorted(pools), key=dates.__getitem__, reverse=True)
        if clones.keys() >= {*samples[key].clones}
    ]


def _ranking(
    problem: tuple[Any, ...], pool: list[Ranked], sample: EstimateRecord, clones: dict[str, Ranked]
) -> Ranking:
    varied, likeliest = (clones[name] for name in sample.clones)
    cloned = [each for each in pool if each.algo.split()[0] in CLONING]
    pool = sorted(pool if cloned else [*pool, likeliest], key=lambda each: -(each.value or 0))
    # A fitted noise reaches a little beyond the logged amounts, so it is safer left out.
    steady = [] if sample.discrete else [*(each for each in cloned if not each.step), likeliest]
    unit: Any = "step" if sample.measures == PER_STEP else "episode"
    advice = recommend(pool, varied, steady, unit, sample.is_cost)
    env, dataset, seed = problem
    return Ranking(
        env,
        dataset,
        seed,
        sample.measures,
        sample.discount,
        sample.logged or Interval(None),
        sample.logged_discounted,
        pool,
        [*advice.reasons, *close_calls(pool)],
        advice,
        varied,
        unit,
        sample.is_cost,
    )
