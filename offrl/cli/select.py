"""`offrl select`: the rankings as text."""

import json
from argparse import Namespace
from dataclasses import asdict
from functools import partial

import pandas as pd

import offrl
from offrl.errors import FailedTasksError
from offrl.records.estimate import Interval, figure, in_own_words
from offrl.records.folder import OutFolder
from offrl.selection.ranking import Ranking, rank
from offrl.selection.verdict import Judged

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


def describe(ranking: Ranking, everything: bool = False) -> str:
    best, count = ranking.candidates[0], len(ranking.candidates)
    shown = partial(figure, negated=ranking.is_cost)
    measures = in_own_words(ranking.measures, ranking.is_cost)

    def other(judged: Judged) -> str:
        is_cost = in_own_words(judged.measures, ranking.is_cost) != judged.measures
        return f"{figure(judged, is_cost)} {judged.trust}"

    rows = [
        {
            "policy": each.id,
            "algo": each.algo,
            "estimate [95%]": shown(each),
            "saving" if ranking.is_cost else "gain": figure(each.gain or Interval(None)),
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
            f"Recommended: {ranking.recommendation.policy}",
        ]
    )
