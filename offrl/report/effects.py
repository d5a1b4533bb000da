"""How the score moves with each setting that varied."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from offrl.report import figures
from offrl.report.figures import Picture
from offrl.report.tables import Cell, Section, Table, digits_for, number

_MOST_VALUES, _RANGES = 8, 4  # a setting with more values is cut into so many ranges
_MOST_TASKS = 6


class Effect(NamedTuple):
    algo: str
    key: str
    values: pd.Series  # of each trial
    scores: pd.Series

    @property
    def is_scale(self) -> bool:
        return self.values.dtype.kind in "fi" and self.values.nunique() > _MOST_VALUES

    @property
    def means(self) -> pd.Series:
        groups = self.scores.groupby(
            pd.qcut(self.values.rank(method="dense"), _RANGES) if self.is_scale else self.values,
            observed=True,
        )
        spans = (self.values[rows].agg(["min", "max"]).unique() for rows in groups.groups.values())
        names = [
            " to ".join(f"{x:g}" if isinstance(x, float) else str(x) for x in span)
            for span in spans
        ]
        return groups.mean().set_axis(names)


def effects(trials: pd.DataFrame, varied: list[str], column: str, name: str) -> Section:
    """`column` is the score, and `name` what to call it. A cost is negated in it."""
    rows: list[list[Cell]] = []
    pictures: list[Picture] = []
    played = column == "final"
    for task, own in trials.dropna(subset=column).groupby(
        "task" if played else "data", observed=True
    ):
        sign = -1 if not played and own.is_cost.all() else 1
        found = [
            Effect(str(algo), key, values, sign * each[column][values.index])
            for algo, each in own.groupby("algo", sort=False)
            for key in _apart(each, ["steps", *varied])
            if (values := each[key].dropna().infer_objects()).nunique() > 1
        ]
        for effect in found:
            means = effect.means.sort_values(ascending=sign < 0)
            digits, (best, worst) = digits_for(means), means.iloc[[0, -1]].items()
            ends = [Cell(value, number(mean, digits)) for value, mean in (best, worst)]
            size = Cell(number(abs(best[1] - worst[1]), digits))
            rows.append([*map(Cell, [str(task), effect.algo, effect.key]), *ends, size])
        if found and len(pictures) < _MOST_TASKS:
            label = name.replace("return", "cost") if sign < 0 else name
            pictures.append(_picture(str(task), found[: figures.MOST_PANELS], label))
    header = [
        "Task" if played else "Log",
        "Algorithm",
        "Setting",
        "Best value",
        "Worst value",
        "Difference",
    ]
    table = Table("Each setting's best and worst value, with their means", header, rows, 3)
    text = f"The {name} at each value, averaged over the seeds and all other settings."
    return Section("What each setting does", text, [table if rows else None, *pictures])


def _apart(trials: pd.DataFrame, keys: list[str]) -> list[str]:
    """A setting that rises with another, as `critic_hidden` does `hidden`, says nothing new."""
    kept: dict[bytes, str] = {}
    for key in sorted(keys, key=len):
        kept.setdefault(trials[key].factorize(sort=True)[0].tobytes(), key)
    return sorted(kept.values())


def _picture(task: str, found: list[Effect], name: str) -> Picture:
    figure, axes = figures.panels(len(found), 4, (2.4, 2.3), sharey=True)
    for axis, effect in zip(axes, found, strict=True):
        places = effect.values
        if not effect.is_scale:
            places, means = effect.values.factorize(sort=True)[0], effect.means
            axis.plot(means.to_numpy(), "_", color="0.1", markersize=22)
            axis.set_xticks(np.arange(len(means)), [each[-14:] for each in means.index])
            axis.tick_params("x", labelrotation=30 * (len("".join(means.index)) > 24))
            axis.set_xlim(-0.5, len(means) - 0.5)
        elif 0 < 10 * places.min() < places.max():
            axis.set_xscale("log")
            axis.xaxis.set(major_formatter="{x:g}", minor_formatter="")
        axis.scatter(places, effect.scores, s=12, alpha=0.6, linewidths=0)
        axis.set(title=effect.algo, xlabel=effect.key)
    figure.supylabel(name, fontsize=9)
    return figures.picture(figure, f"{task}: each point is a trial, and each bar a mean.")
