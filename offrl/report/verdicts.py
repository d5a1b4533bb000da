"""What a report opens with, for a log without a simulator: the selector's verdict."""

import re
from collections.abc import Mapping

from offrl.records.estimate import Interval, figure, in_own_words
from offrl.records.folder import CLONES
from offrl.report.tables import Cell, Section, Table
from offrl.selection.ranking import Ranking
from offrl.selection.verdict import Ranked

_MOST_RANKINGS, _MOST_POLICIES = 12, 20
_CLONES = {CLONES["sample"]: "the log's clone", CLONES["argmax"]: "the log's likeliest action"}


def verdicts(rankings: list[Ranking], names: Mapping[str, str], folder: str) -> list[Section]:
    """`names` are those of the trials, by their ids."""
    if not rankings:
        said = f"No verdict yet. `offrl select {folder}` judges these policies, and adds it here."
        text = "Without a simulator, only the selector can say whether a policy beats the log."
        return [Section("Answer", text, [], [said])]
    shown = rankings[:_MOST_RANKINGS]
    return [_verdict(each, names, alone=len(rankings) == 1) for each in shown]


def _verdict(ranking: Ranking, names: Mapping[str, str], alone: bool) -> Section:
    def name(policy: Ranked) -> str:
        known = names.get(policy.trial_id) or _CLONES[policy.algo]
        return f"{known} after {policy.step:,} updates" if policy.step else known

    named = {each.id: name(each) for each in [*ranking.candidates, ranking.clone]}
    advice, is_cost = ranking.recommendation, ranking.is_cost
    said = [
        re.sub(r"[\w.-]+-[0-9a-f]{12}(@\d+)?", lambda id: named.get(id[0], id[0]), each)
        for each in ranking.verdict
    ]
    rows = [
        [
            Cell(name(each), "recommended" * (each.id == advice.id)),
            Cell(each.trust, each.reason),
            Cell(figure(each, is_cost)),
            Cell(figure(each.gain or Interval(None))),
        ]
        for each in ranking.candidates[:_MOST_POLICIES]
    ]
    caption = (
        f"{len(rows)} of {len(ranking.candidates)} policies, by estimated "
        f"{in_own_words(ranking.measures, is_cost)}, with 95% intervals. The log itself has "
        f"{figure(ranking.logged, is_cost)}."
    )
    header = ["Policy", "Trust", "Estimate", "Saving" if is_cost else "Gain"]
    title = "Answer" if alone else f"Answer for {ranking.dataset}, seed {ranking.dataset_seed}"
    return Section(title, " ".join(said[1:]), [Table(caption, header, rows, 2)], said[:1])
