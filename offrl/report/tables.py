"""The dataset study's tables, from our own results."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from offrl.report.statistics import CELL, over_seeds

PUBLISHED = Path(__file__).parent / "published"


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


def number(value: float, digits: int = 2) -> str:
    return "" if pd.isna(value) else f"{value:,.{digits}f}"


def grid(caption: str, cells: pd.Series, labels: list[str]) -> Table:
    """A series of cells as a table whose columns are the last level of its index."""
    wide = cells.unstack().dropna(axis=1, how="all").dropna(how="all")
    rows = [
        [Cell(str(name)) for name in (names if isinstance(names, tuple) else [names])]
        + [each if isinstance(each, Cell) else Cell("") for each in row]
        for names, row in zip(wide.index, wide.to_numpy(), strict=True)
    ]
    return Table(caption, [*labels, *map(str, wide.columns)], rows, len(labels))


def dataset_tables(datasets: pd.DataFrame) -> list[Table]:
    """Tables A.5 to A.8, and the measures that follow from them, with a column a dataset seed."""
    datasets = datasets.assign(run="seed " + datasets.dataset_seed.astype(str))
    datasets["run"] = pd.Categorical(
        datasets.run, datasets.sort_values("dataset_seed").run.unique()
    )
    tables = []
    for column, keys, digits, caption in [
        ("online_return", ["task"], 2, "Best return of the online policy (the study's Table A.5)"),
        ("random_return", ["task"], 2, "Mean return of the random policy (Table A.6)"),
        ("dataset_return", ["task", "data"], 2, "Mean return of each dataset (Table A.7)"),
        ("unique_state_actions", ["task", "data"], 0, "Unique state-action pairs (Table A.8)"),
        ("tq", ["task", "data"], 2, "Trajectory quality, TQ"),
        ("saco", ["task", "data"], 2, "State-action coverage, SACo"),
        ("log_saco", ["task", "data"], 2, "log-SACo"),
    ]:
        values = datasets.groupby([*keys, "run"], observed=True)[column].mean().dropna()
        if len(values):
            cells = values.map(lambda value, digits=digits: Cell(number(value, digits)))
            tables.append(grid(caption, cells, ["Task", "Dataset"][: len(keys)]))
    return tables


@cache
def published_performance() -> pd.DataFrame:
    return pd.read_csv(PUBLISHED / "dataset_study.csv", index_col=["env", "dataset", "algo"])


def score_table(
    caption: str, scores: pd.DataFrame, column: str, planned: pd.DataFrame, published: bool = False
) -> Table | None:
    """Mean ± interval. `published` gives the study's form instead, with its values beside ours."""
    summary = over_seeds(scores, column)
    if summary["mean"].isna().all():
        return None
    counts = planned.assign(done=planned.status == "done").groupby(CELL, observed=True)
    summary = counts.agg(
        done=("done", "sum"),
        planned=("done", "size"),
        **{name: (name, "first") for name in ("env", "dataset", "algo")},
    ).join(summary)
    paper = published_performance().to_dict("index") if published else {}
    cells = []
    for row in summary.itertuples():
        spread = row.std if published else row.interval
        text = number(row.mean) + ("" if np.isnan(row.interval) else f" ± {number(spread)}")
        notes = [f"{row.done} of {row.planned} seeds"] if row.done < row.planned else []
        if theirs := paper.get((row.env, row.dataset, row.algo)):
            notes.append(f"paper: {theirs['mean']:.2f} ± {theirs['std']:.2f}")
        shaded = column.endswith("performance") and not np.isnan(row.mean)
        cells.append(
            Cell(text, "; ".join(notes), float(np.clip(row.mean, 0, 1)) if shaded else None)
        )
    return grid(caption, pd.Series(cells, summary.index), ["Task", "Dataset"])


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
    return grid(caption, pd.Series(cells), ["Algorithm"]) if cells else None
