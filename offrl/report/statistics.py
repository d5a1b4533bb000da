"""Scores over seeds, with their intervals."""

import numpy as np
import pandas as pd
from scipy import stats

CELL = ["task", "data", "method"]


def half_width(spread: pd.Series, count: pd.Series) -> pd.Series:
    """Of Student's 95% interval for a mean. NaN for a single value."""
    return stats.t.ppf(0.975, count - 1) * spread / np.sqrt(count)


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
    low = np.minimum(played.random_return, played.online_return)
    span = (played.online_return - played.random_return).abs().replace(0, np.nan)
    return played.assign(
        final_performance=(played.final - low) / span, best_performance=(played.best - low) / span
    )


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
            "interval": half_width(cells.std(), cells.count()),
        }
    )
