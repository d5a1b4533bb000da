"""Bringing a dataset's observations and rewards to the sizes that networks learn well at."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from offrl.data.dataset import Dataset
from offrl.training.source import Source


def fit_scales(
    source: Source, datasets: Sequence[Dataset], observations: bool, rewards: bool
) -> None:
    """Each member gets the scales of its own dataset."""
    distinct = dict.fromkeys(datasets)
    if observations:
        known = {dataset: _statistics(dataset) for dataset in distinct}
        source.scaler.fit(*torch.tensor(np.array([known[each] for each in datasets])).split(1, 1))
    if rewards:
        units = {dataset: reward_unit(dataset.rewards) for dataset in distinct}
        source.reward_unit.copy_(torch.tensor([[units[each]] for each in datasets]))


def reward_unit(rewards: np.ndarray) -> float:
    """The power of ten that brings a typical reward between 0.1 and 10.

    For the usual benchmarks it is 1, so published settings keep their meaning.
    """
    if not (count := np.count_nonzero(rewards)):
        return 1.0
    size = math.log10(np.abs(rewards).sum(dtype=np.float64) / count)
    return 1.0 if abs(size) <= 1 else 10.0 ** math.floor(size)


def _statistics(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    count, decode = len(dataset.observations), dataset.spec.encoding.decode
    chunks = np.array_split(dataset.observations, count // 2**16 + 1)
    mean = np.sum([decode(chunk).sum(0, dtype=np.float64) for chunk in chunks], 0) / count
    variance = np.sum([np.square(decode(chunk) - mean).sum(0) for chunk in chunks], 0) / count
    if dataset.spec.encoding.divisor != 1:
        # The cells of a grid share one scale. Their own would blow up those that seldom change.
        variance[:] = variance.mean()
    return mean, np.sqrt(variance)
