"""Scores over seeds, and over many tasks (Agarwal et al. 2021, arXiv:2108.13264)."""

import numpy as np
import pandas as pd
from scipy import stats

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


def over_seeds(scores: pd.DataFrame, column: str) -> pd.DataFrame:
    """Per task, data and method: the mean, standard deviation and interval of `column`.

    Trials on one dataset share its luck. So with several dataset seeds the independent units are
    the datasets, and only with one are they the training seeds.
    """
    several = scores.groupby(CELL, observed=True).dataset_seed.transform("nunique") > 1
    unit = scores.dataset_seed.where(several, scores.seed).rename("unit")
    units = scores.groupby([*CELL, unit], observed=True)[column].mean()
    cells = units.groupby(CELL, observed=True)
    return pd.DataFrame(
        {
            "mean": cells.mean(),
            "std": cells.std(ddof=0),
            "interval": half_width(cells.sem(), cells.count()),
        }
    )


def interquartile_mean(scores: np.ndarray) -> np.ndarray:
    return stats.trim_mean(scores, 0.25, axis=-1)


def resampled(tasks: list[np.ndarray]) -> np.ndarray:
    """[resamples, runs]: the runs of each task drawn again, with replacement, within the task."""
    random = np.random.default_rng(0)
    return np.hstack([random.choice(runs, (_RESAMPLES, len(runs))) for runs in tasks])


def percentile_interval(values: np.ndarray) -> np.ndarray:
    return np.percentile(values, [2.5, 97.5], axis=0)


def profile(scores: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The share of runs [..., runs] above each level."""
    return np.stack([(scores > level).mean(-1) for level in levels], -1)
