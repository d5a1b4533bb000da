"""`offrl select`: the rankings as text."""

import json
from argparse import Namespace
from dataclasses import asdict

import pandas as pd

import offrl
from offrl.errors import FailedTasksError
from offrl.records.estimate import Interval
from offrl.records.folder import OutFolder
from offrl.selection.ranking import Ranking, rank

_SHOWN = 10


def select(args: Namespace) -> None:
    def show(rankings: list[Ranking]) -> None:
        texts = [describe(ranking, args.all) for ranking in rankings]
        print(json.dumps([*map(asdict, rankings)], indent=2) if args.json else "\n\n".join(texts))

    try:
        show(offrl.select(args.out, *args.settings, config_dir=args.config_dir))
    except FailedTasksError:
        show(rank(OutFolder(args.out)))
        raise


def figure(interval: Interval) -> str:
    value, low, high = interval.value, interval.low, interval.high
    if value is None:
        return "no estimate"
    form = ",.0f" if max(abs(each or 0) for each in (value, low, high)) >= 100 else ".3g"
    return f"{value:{form}}" + ("" if low is None else f" [{low:{form}}, {high:{form}}]")


def describe(ranking: Ranking, everything: bool = False) -> str:
    best, count = ranking.candidates[0], len(ranking.candidates)
    rows = [
        {
            "policy": each.id,
            "algo": each.algo,
            "estimate [95%]": figure(each),
            "trust": each.trust,
            "discounted": figure(Interval(each.details.get("discounted", each.value))),  # type: ignore[arg-type]
            **{kind: f"{figure(other)} {other.trust}" for kind, other in each.others.items()},
        }
        for each in ranking.candidates[: count if everything else _SHOWN]
    ]
    return "\n".join(
        [
            f"env={ranking.env} dataset={ranking.dataset}, seed {ranking.dataset_seed}: "
            f"{len(rows)} of {count} policies, by estimated {ranking.measures}",
            pd.DataFrame(rows, index=range(1, len(rows) + 1)).fillna("").to_string(),
            f"The log itself: {figure(ranking.logged)}. Discounted at {ranking.discount}: "
            f"{figure(ranking.logged_discounted)}.",
            f"Trust in the first is {best.trust}: {best.reason}.",
            *ranking.verdict,
            f"First: {best.policy}",
        ]
    )
