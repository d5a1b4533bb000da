"""Bringing a dataset's observations and rewards to the sizes that networks learn well at."""

from collections.abc import Sequence

import numpy as np
import torch

from offrl.data.dataset import Dataset
from offrl.data.fitting import reward_unit
from offrl.training.encoder import Observations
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
        units = {each: each.spec.rewards.unit or reward_unit(each.rewards) for each in distinct}
        source.reward_unit.copy_(torch.tensor([[units[each]] for each in datasets]))


def _statistics(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    count, stored = len(dataset.observations), Observations([dataset], torch.device("cpu"))
    chunks = np.array_split(
        np.arange(count), count * max(1, dataset.spec.obs_dim // 256) // 2**16 + 1
    )

    def decode(rows: np.ndarray) -> np.ndarray:
        return stored.at(torch.from_numpy(rows)).numpy()

    mean = np.sum([decode(chunk).sum(0, dtype=np.float64) for chunk in chunks], 0) / count
    variance = np.sum([np.square(decode(chunk) - mean).sum(0) for chunk in chunks], 0) / count
    if dataset.spec.encoding.divisor != 1:
        # The cells of a grid share one scale. Their own would blow up those that seldom change.
        variance[:] = variance.mean()
    if dataset.spec.features:
        mean, variance = (
            np.where(stored.encoder.numbers(), *each) for each in [(mean, 0), (variance, 1)]
        )
    return mean, np.sqrt(variance)
