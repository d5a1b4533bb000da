"""Scores over seeds, and over many tasks (Agarwal et al. 2021, arXiv:2108.13264)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from offrl.data.measures import on_scale
from offrl.records.estimate import half_width

CELL = ["task", "data", "method"]
_RESAMPLES = 2000


def seed_scores(done: pd.DataFrame) -> pd.DataFrame:
    """The played trials, with their final and best-of-curve returns, raw and normalised.

    As in the dataset study, the best point is that of the curve averaged over training seeds. Each
    seed's own best point would count its luck.
    """
    played = done[done.final_return.notna()].reset_index(drop=True)
    curves = [curve["returns"] for curve in played.curve]
    best = np.empty(len(played))
    for rows in played.groupby([*CELL, "dataset_seed"], observed=True).indices.values():
        stacked = np.array([curves[row] for row in rows])
        best[rows] = stacked[:, stacked.mean(0).argmax()]
    played = played.assign(final=played.final_return, best=best)
    for name in ("final", "best"):
        scaled = on_scale(played[name], played.random_return, played.online_return)
        played[f"{name}_performance"] = scaled
    return played


def by_unit(scores: pd.DataFrame, column: str) -> pd.Series:
    """The mean of `column` for each task, data, method and independent unit.

    Trials on one dataset share its luck. So with several dataset seeds the units are the datasets,
    and only with one are they the training seeds.
    """
    several = scores.groupby(CELL, observed=True).dataset_seed.transform("nunique") > 1
    unit = scores.dataset_seed.where(several, scores.seed).rename("unit")
    return scores.groupby([*CELL, unit], observed=True)[column].mean()


def over_seeds(scores: pd.DataFrame, column: str) -> pd.DataFrame:
    """Per task, data and method, over the units. `interval` is half as wide as Student's."""
    cells = by_unit(scores, column).groupby(CELL, observed=True)
    spread = {"std": cells.std(ddof=0), "interval": half_width(cells.sem(), cells.count())}
    return pd.DataFrame({"mean": cells.mean(), **spread}).join(cells.agg(["min", "max", "count"]))


class Contest(NamedTuple):
    means: pd.Series  # by method, the best first
    rivals: list[str]  # those that the best is not clearly above
    units: int

    @staticmethod
    def of(table: pd.DataFrame) -> "Contest":
        """`table` has a row a unit and a column a method.

        Luck puts one of many equals first, but clearly above all others no more often than one of
        two (Hung and Fithian 2019, arXiv:1610.03944).
        """
        means = table.mean().dropna().sort_values(ascending=False, kind="stable")
        leads = table[means.index[1:]].rsub(table[means.index[0]], axis=0)
        clear = leads.mean() > half_width(leads.sem(), leads.count())
        return Contest(means, [*clear.index[~clear]], int(table[means.index[0]].count()))


def interquartile_mean(scores: np.ndarray) -> np.ndarray:
    cut = scores.shape[-1] // 4  # scipy.stats would add half a second of imports to every sweep
    return np.sort(scores)[..., cut : scores.shape[-1] - cut].mean(-1)


def resampled(tasks: list[np.ndarray]) -> np.ndarray:
    """[resamples, runs]: the runs of each task drawn again, with replacement, within the task."""
    random = np.random.default_rng(0)
    return np.hstack([random.choice(runs, (_RESAMPLES, len(runs))) for runs in tasks])


def percentile_interval(values: np.ndarray) -> np.ndarray:
    return np.percentile(values, [2.5, 97.5], axis=0)


def profile(scores: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The share of runs [..., runs] above each level."""
    return np.stack([(scores > level).mean(-1) for level in levels], -1)
