"""`offrl select`: one ranked table a dataset. It reads estimates, and never an online return."""

from typing import Any

import numpy as np
import pandas as pd

from offrl.report.candidates import FINAL, load_estimates
from offrl.report.folder import OutFolder
from offrl.report.results import label_settings

_TRUST = ["low", "medium", "high"]
_SHOWN = 10
Ranking = dict[str, Any]


def _over_seeds(found: list[dict[str, Any]]) -> dict[str, Any]:
    """The mean, within the widest interval and with the least trust that any seed gives."""
    wary = min(found, key=lambda each: _TRUST.index(each["trust"]))
    combined = {}
    for key, combine in [("value", np.mean), ("low", np.min), ("high", np.max)]:
        numbers = [each["interval"][key] for each in found]
        combined[key] = None if None in numbers else float(combine(numbers))  # type: ignore[operator]
    return combined | {key: wary[key] for key in ("measures", "trust", "reason", "details")}


def rank(out: OutFolder) -> list[Ranking]:
    planned = {trial.id: trial for trial in out.planned()}
    labels, _ = label_settings({trial.setting: trial.settings for trial in planned.values()})
    rankings: dict[tuple[Any, ...], Ranking] = {}
    for (name, snapshot), rows in load_estimates(out).groupby(["trial_id", "snapshot"]):
        estimates = {kind: list(each) for kind, each in rows.groupby("estimator").found}
        if not (own := estimates.pop("selector", None)):
            continue
        trial, step = planned[name], None if snapshot == FINAL else int(snapshot)
        label = labels[trial.setting]
        ranking = rankings.setdefault(
            (
                label["task"],
                label["data"],
                trial.dataset_seed,
                own[0]["measures"],
                own[0]["discount"],
            ),
            {
                "env": label["task"],
                "dataset": label["data"],
                "dataset_seed": trial.dataset_seed,
                **{
                    key: own[0][key]
                    for key in ("measures", "discount", "logged", "logged_discounted")
                },
                "candidates": [],
            },
        )
        candidate = {
            "id": name if step is None else f"{name}@{step}",
            "trial_id": name,
            "step": step,
            "algo": label["method"],
            "seed": trial.seed,
            "policy": str(out.policy(name, step)),
            **_over_seeds(own),
            "others": {kind: _over_seeds(each) for kind, each in estimates.items()},
        }
        ranking["candidates"].append(candidate)
    for ranking in rankings.values():
        ranking["candidates"].sort(key=lambda each: -each["value"])
        ranking["verdict"] = verdict(ranking["candidates"], ranking["logged"])
    return [rankings[key] for key in sorted(rankings)]


def _above(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """An estimate without an interval, or of little trust, is not clearly above anything."""
    if first["trust"] == "low" or None in (first["low"], second["high"]):
        return False
    return bool(first["low"] - second["high"] > 1e-5 * abs(second["high"]))  # not by rounding alone


def verdict(candidates: list[dict[str, Any]], logged: dict[str, Any]) -> list[str]:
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
    if best["trust"] == "low":
        sentences.append(
            "Its estimate deserves little trust, so try the policy before relying on it."
        )
    return sentences


def _figure(interval: dict[str, Any]) -> str:
    if interval["value"] is None:
        return "no estimate"
    size = max(abs(interval[key] or 0) for key in ("value", "low", "high"))
    form = ",.0f" if size >= 100 else ".3g"
    bounds = (
        "" if interval["low"] is None else f" [{interval['low']:{form}}, {interval['high']:{form}}]"
    )
    return f"{interval['value']:{form}}{bounds}"


def describe(ranking: Ranking, everything: bool = False) -> str:
    candidates = ranking["candidates"]
    shown = candidates if everything else candidates[:_SHOWN]
    rows = [
        {
            "policy": each["id"],
            "algo": each["algo"],
            "estimate [95%]": _figure(each),
            "trust": each["trust"],
            "discounted": _figure(
                {
                    "low": None,
                    "high": None,
                    "value": each["details"].get("discounted", each["value"]),
                }
            ),
            **{
                kind: f"{_figure(other)} {other['trust']}" for kind, other in each["others"].items()
            },
        }
        for each in shown
    ]
    table = pd.DataFrame(rows, index=range(1, len(rows) + 1)).fillna("")
    best = candidates[0]
    return "\n".join(
        [
            f"env={ranking['env']} dataset={ranking['dataset']}, seed {ranking['dataset_seed']}: "
            f"{len(shown)} of {len(candidates)} policies, by estimated {ranking['measures']}",
            table.to_string(),
            f"The log itself: {_figure(ranking['logged'])}. Discounted at {ranking['discount']}: "
            f"{_figure(ranking['logged_discounted'])}.",
            f"Trust in the first is {best['trust']}: {best['reason']}.",
            *ranking["verdict"],
            f"First: {best['policy']}",
        ]
    )
