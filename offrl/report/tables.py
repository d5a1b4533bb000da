"""The dataset study's tables, from our own results."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from offrl.report.figures import Picture
from offrl.report.statistics import CELL, over_seeds

PUBLISHED = Path(__file__).parent / "published"
_OF_RETURNS = ("selector", "model", "fqe", "wis")
_MOST_COLUMNS = 12
_FEW_SEEDS = 5  # below which Student's interval is far wider than the seeds' own range
_PAGE, _LONGEST = 130, 24  # in characters: what fits 1,200 pixels, and a word before it is broken


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""
    shade: float | None = None  # from 0 to 1


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    labels: int = 1  # leading columns that name the row

    def pieces(self) -> list["Table"]:
        """Its columns, dealt out to tables that fit the page. Each repeats the labels."""
        widths = []
        for title, *cells in zip(self.header, *self.rows, strict=True):
            words = " ".join([title, *(f"{each.text} {each.note}" for each in cells)]).split(" ")
            widths.append(3 + min(_LONGEST, max(map(len, words))))
        groups = [labels := list(range(self.labels))]
        for column in range(self.labels, len(widths)):
            full = sum(widths[each] for each in [*groups[-1], column]) > _PAGE
            groups[-1:] = [groups[-1], [*labels, column]] if full else [[*groups[-1], column]]
        return [
            replace(
                self,
                header=[self.header[each] for each in group],
                rows=[[row[each] for each in group] for row in self.rows],
            )
            for group in groups
        ]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    parts: Sequence[Table | Picture | None]
    findings: Sequence[str] = ()  # sentences that stand before all else


def number(value: float | None, digits: int = 2) -> str:
    return "" if pd.isna(value) else f"{value:z,.{digits}f}"


def digits_for(values: Any) -> int:
    """Decimals that give the largest of them three figures, or more."""
    return int(np.clip(2 - np.floor(np.log10(np.nanmax(np.abs(values)) or 1)), 0, 6))


def grid(
    caption: str, cells: Mapping[Any, Cell], labels: list[str], order: Sequence[str] = ()
) -> Table | None:
    """The last part of each cell's key is its column. Rows keep their order, and so do columns."""
    rows: dict[tuple[Any, ...], dict[Any, Cell]] = defaultdict(dict)
    for key, cell in cells.items():
        rows[key[:-1]][key[-1]] = cell
    used = dict.fromkeys(key[-1] for key, cell in cells.items() if cell.text or cell.note)
    columns = [each for each in dict.fromkeys([*order, *used]) if each in used]
    body = [
        [*(Cell(str(name)) for name in names), *(row.get(each, Cell("")) for each in columns)]
        for names, row in rows.items()
    ]
    return Table(caption, [*labels, *map(str, columns)], body, len(labels)) if columns else None


def dataset_tables(datasets: pd.DataFrame) -> list[Table | None]:
    """Tables A.5 to A.8, and the measures that follow from them, with a column a dataset seed."""
    seeds = [f"seed {seed}" for seed in sorted(set(datasets.dataset_seed))]
    tables, costs = [], datasets.dataset_return.where(datasets.is_cost.astype(bool))
    datasets = datasets.assign(cost=-costs, dataset_return=datasets.dataset_return[costs.isna()])
    for column, keys, digits, caption in [
        ("online_return", ["task"], 2, "Best return of the online policy (the study's Table A.5)"),
        ("random_return", ["task"], 2, "Mean return of the random policy (Table A.6)"),
        ("dataset_return", ["task", "data"], 2, "Mean return of each dataset (Table A.7)"),
        ("cost", ["task", "data"], 2, "Mean cost of an episode of each dataset"),
        ("unique_state_actions", ["task", "data"], 0, "Unique state-action pairs (Table A.8)"),
        ("tq", ["task", "data"], 2, "Trajectory quality, TQ"),
        ("saco", ["task", "data"], 2, "State-action coverage, SACo"),
        ("log_saco", ["task", "data"], 2, "log-SACo"),
    ]:
        values = datasets.groupby([*keys, "dataset_seed"], observed=True)[column].mean().dropna()
        cells = {
            (*key[:-1], f"seed {key[-1]}"): Cell(number(each, digits))
            for key, each in values.items()
        }
        tables.append(grid(caption, cells, ["Task", "Dataset"][: len(keys)], seeds))
    return tables


@cache
def published_performance() -> pd.DataFrame:
    return pd.read_csv(PUBLISHED / "dataset_study.csv", index_col=["env", "dataset", "algo"])


def score_table(
    caption: str, scores: pd.DataFrame, column: str, planned: pd.DataFrame, published: bool = False
) -> Table | None:
    """Means with their spread. `published` gives the study's form, with its values beside ours."""
    summary = over_seeds(scores, column)
    if summary["mean"].isna().all():
        return None
    counts = planned.assign(done=planned.status == "done").groupby(CELL, observed=True)
    summary = counts.agg(
        done=("done", "sum"),
        planned=("done", "size"),
        diverged=("diverged", "sum"),
        **{name: (name, "first") for name in ("env", "dataset", "algo")},
    ).join(summary)
    shaded = column.endswith("performance")
    paper = published_performance().to_dict("index") if published else {}
    cells, digits = {}, digits_for(1 if shaded else summary["mean"])
    for row in summary.itertuples():
        text, notes = number(row.mean, digits), []
        if row.count >= (2 if published else _FEW_SEEDS):
            text += f" ± {number(row.std if published else row.interval, digits)}"
        elif row.min < row.max:
            notes.append(f"{number(row.min, digits)} to {number(row.max, digits)}")
        notes += [f"{row.done} of {row.planned} seeds"] * (row.done < row.planned)
        notes += [f"{row.diverged} diverged"] * bool(row.diverged)
        if theirs := paper.get((row.env, row.dataset, row.algo)):
            notes.append(f"paper: {theirs['mean']:.2f} ± {theirs['std']:.2f}")
        shade = float(np.clip(row.mean, 0, 1)) if shaded and not np.isnan(row.mean) else None
        cells[row.Index] = Cell(text, "\n".join(notes), shade)
    if planned.method.nunique() <= _MOST_COLUMNS:
        return grid(caption, cells, ["Task", "Dataset"], list(planned.method.cat.categories))
    turned = {(task, method, data): cell for (task, data, method), cell in cells.items()}
    return grid(caption, turned, ["Task", "Algorithm"], list(planned.data.cat.categories))


def correlation_table(points: pd.DataFrame) -> Table | None:
    """How closely each method's performance follows each measure, over datasets."""
    cells = {}
    for method, each in points.groupby("method", observed=True):
        for name, column in [("TQ", "tq"), ("SACo", "saco"), ("log-SACo", "log_saco")]:
            pairs = each[[column, "best_performance"]].dropna()
            if len(pairs) >= 3 and (pairs.nunique() > 1).all():
                cells[method, name] = Cell(
                    number(pairs.corr().iloc[0, 1]), f"{len(pairs)} datasets"
                )
    caption = "Pearson correlation of best-of-curve performance with each measure"
    return grid(caption, cells, ["Algorithm"])


def estimates_table(planned: pd.DataFrame, estimators: list[str]) -> Table | None:
    cells = {}
    for key, trials in planned.groupby(CELL, observed=True):
        for estimator in set(estimators) & set(trials):
            count = int(trials[estimator].count())
            is_cost = estimator in _OF_RETURNS and bool(trials.is_cost.all())
            notes = ["a cost"] * is_cost + [f"{count} of {len(trials)} seeds"] * (
                count < len(trials)
            )
            mean = trials[estimator].mean() * (-1 if is_cost else 1)
            cells[*key, estimator] = Cell(number(mean) or "no estimate", "; ".join(notes))
    caption = "Final policies, averaged over seeds. `offrl select` ranks them with intervals."
    return grid(caption, cells, ["Task", "Dataset", "Algorithm"], estimators)
