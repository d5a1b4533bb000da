"""How far a candidate's actions lie from the logged ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from offrl.data.dataset import Dataset
from offrl.data.spaces import Box
from offrl.evaluate.answers import answers
from offrl.evaluate.base import Estimator, Problem
from offrl.records.estimate import Estimate, Interval
from offrl.training import Agent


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
    interval = Interval.around(mean, error, len(sums))
    return Estimate(interval, "high", "a distance, not a return", measures="action distance")


@dataclass(frozen=True)
class Distance(Estimator):
    higher_is_better = False
    seeded = False

    def estimate(self, problem: Problem, candidates: Sequence[Agent]) -> Iterator[Estimate]:
        for candidate in candidates:
            yield action_distance(answers(candidate, problem.test), problem.test)
