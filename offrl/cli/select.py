"""`offrl select`: the rankings as text."""

import json
import re
from argparse import Namespace
from dataclasses import asdict
from functools import partial

import pandas as pd

import offrl
from offrl.errors import FailedTasksError
from offrl.records.estimate import Interval
from offrl.records.folder import OutFolder
from offrl.selection.ranking import Judged, Ranking, rank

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


def figure(interval: Interval, negated: bool = False) -> str:
    value, low, high = interval.value, interval.low, interval.high
    if negated:
        value, low, high = (None if each is None else 0 - each for each in (value, high, low))
    if value is None:
        return "no estimate"
    form = ",.0f" if max(abs(each or 0) for each in (value, low, high)) >= 100 else ".3g"
    return f"{value:{form}}" + ("" if low is None else f" [{low:{form}}, {high:{form}}]")


def describe(ranking: Ranking, everything: bool = False) -> str:
    best, count = ranking.candidates[0], len(ranking.candidates)
    shown, measures = partial(figure, negated=ranking.is_cost), ranking.measures
    if ranking.is_cost:
        measures = re.sub("return|reward", "cost", measures)

    def other(judged: Judged) -> str:
        is_cost = ranking.is_cost and re.search("return|reward", judged.measures)
        return f"{figure(judged, bool(is_cost))} {judged.trust}"

    rows = [
        {
            "policy": each.id,
            "algo": each.algo,
            "estimate [95%]": shown(each),
            "trust": each.trust,
            "discounted": shown(Interval(each.details.get("discounted", each.value))),  # type: ignore[arg-type]
            **{kind: other(judged) for kind, judged in each.others.items()},
        }
        for each in ranking.candidates[: count if everything else _SHOWN]
    ]
    return "\n".join(
        [
            f"env={ranking.env} dataset={ranking.dataset}, seed {ranking.dataset_seed}: "
            f"{len(rows)} of {count} policies, by estimated {measures}",
            pd.DataFrame(rows, index=range(1, len(rows) + 1)).fillna("").to_string(),
            f"The log itself: {shown(ranking.logged)}. Discounted at {ranking.discount}: "
            f"{shown(ranking.logged_discounted)}.",
            f"Trust in the first is {best.trust}: {best.reason}.",
            *ranking.verdict,
            f"First: {best.policy}",
        ]
    )
