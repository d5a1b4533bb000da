"""How far a candidate's actions lie from the logged ones."""

import numpy as np

from offrl.data.dataset import Dataset
from offrl.data.spaces import Box
from offrl.evaluate.estimate import Estimate, Interval


def action_distance(answers: np.ndarray, dataset: Dataset) -> Estimate:
    """The chance of another discrete action, or the RMS distance between actions on [-1, 1]."""
    own, space = answers[dataset.observation_rows], dataset.spec.actions
    if isinstance(space, Box):
        distance = np.sqrt(np.square(own - space.to_unit(dataset.actions)).mean(1))
    else:
        distance = 1 - own[np.arange(len(dataset)), dataset.actions]
    # Steps of one episode are not independent, so the interval is over episodes.
    sums = np.add.reduceat(distance, dataset.episode_starts, dtype=float)
    mean = float(sums.sum() / len(dataset))
    error = float(np.linalg.norm(sums - mean * dataset.episode_lengths) / len(dataset))
    return Estimate(Interval.around(mean, error, len(sums)), "high", "a distance, not a return")
