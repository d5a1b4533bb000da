"""What a report opens with, where policies were played: who won, and whether that is clear."""

import pandas as pd

from offrl.report.statistics import Contest, by_unit
from offrl.report.tables import Cell, Section, Table, digits_for, number

_NAMED = 3


def winners(scores: pd.DataFrame) -> Section:
    problems = scores.groupby(["task", "data"], observed=True)
    returns = by_unit(scores, "final").groupby(["task", "data"], observed=True)
    contests = {key: Contest.of(each.unstack("method")) for key, each in returns}
    logged = problems.dataset_return.mean()
    text = (
        "Final policies, played in the simulator. A lead is clear if its 95% interval is above 0, "
        "over dataset seeds or, where there is one, over training seeds."
    )
    if len(contests) == 1:
        ((key, contest),) = contests.items()
        said = [_lead(contest, "return"), *_certainty(contest, "seeds")]
        if pd.notna(level := logged[key]):
            said.append(f"The data itself earns {number(level, digits_for(contest.means))}.")
        return Section("Answer", text, [], said)
    table = _table(contests, logged)
    performance = scores.pivot_table(
        "final_performance", ["task", "data"], "method", observed=True
    ).dropna()
    if len(performance) < 2:
        return Section("Answer", text, [table])
    overall = Contest.of(performance)
    said = [f"Over {len(performance)} datasets, {_lead(overall, 'performance')}"]
    text += " Performance runs from the random policy (0) to the online policy's best (1)."
    return Section("Answer", text, [table], [*said, *_certainty(overall, "datasets")])


def _lead(contest: Contest, measure: str) -> str:
    (best, top), *others = contest.means.items()
    digits = 2 if measure == "performance" else digits_for(contest.means)
    result = f"a mean {measure} of {number(top, digits)}"
    if not others:
        return f"{best} has {result}."
    second, lead = others[0][0], top - others[0][1]
    if not lead:
        return f"{best} and {second} tie for first, with {result}."
    return f"{best} won, with {result}: {number(lead, digits)} ahead of {second}."


def _certainty(contest: Contest, units: str) -> list[str]:
    if len(contest.means) == 1:
        return []
    if contest.units == 1:
        return ["One seed cannot tell a lead from luck. Add seed=0,1,2,3,4."]
    if not contest.rivals:
        return [f"The {contest.units} {units} tell it apart from all the others."]
    return [f"The {contest.units} {units} cannot tell it from {_some(contest.rivals)}."]


def _some(names: list[str]) -> str:
    *first, last = names if len(names) <= _NAMED else [names[0], f"{len(names) - 1} others"]
    return f"{', '.join(first)} or {last}" if first else last


def _table(contests: dict[tuple[str, str], Contest], logged: pd.Series) -> Table:
    rows = []
    for key, (means, rivals, units) in contests.items():
        digits, (best, *others) = digits_for(means), means.index
        clear = "one seed cannot tell" if units == 1 else f"not over {_some(rivals or [''])}"
        figures = [means[best], logged[key], means[best] - means[others[0]] if others else None]
        earned, level, lead = (Cell(number(each, digits)) for each in figures)
        lead = Cell(lead.text, f"over {others[0]}" if others else "")
        verdict = Cell(clear if rivals else "yes" if others else "")
        rows.append([*map(Cell, [*key, best]), earned, level, lead, verdict])
    header = ["Task", "Dataset", "Winner", "Its return", "The data's", "Lead", "Is it clear?"]
    return Table("The best algorithm and settings on each dataset", header, rows, 3)
