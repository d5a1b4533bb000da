"""Scores over many tasks, with intervals (Agarwal et al. 2021, arXiv:2108.13264)."""

import numpy as np
from scipy.stats import trim_mean

_RESAMPLES = 2000


def interquartile_mean(scores: np.ndarray) -> np.ndarray:
    return trim_mean(scores, 0.25, axis=-1)


def resampled(tasks: list[np.ndarray]) -> np.ndarray:
    """[resamples, runs]: the runs of each task drawn again, with replacement, within the task."""
    random = np.random.default_rng(0)
    return np.hstack([random.choice(runs, (_RESAMPLES, len(runs))) for runs in tasks])


def percentile_interval(values: np.ndarray) -> np.ndarray:
    return np.percentile(values, [2.5, 97.5], axis=0)


def profile(scores: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The share of runs [..., runs] above each level."""
    return np.stack([(scores > level).mean(-1) for level in levels], -1)
