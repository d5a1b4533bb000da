"""What an estimator says of one candidate."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy import stats

from offrl.data.dataset import Dataset

Trust = Literal["low", "medium", "high"]


@dataclass(frozen=True)
class Interval:
    """A value, with its 95% interval where there are enough samples for one."""

    value: float | None
    low: float | None = None
    high: float | None = None

    @staticmethod
    def around(value: float, standard_error: float, samples: float) -> "Interval":
        if samples < 2:
            return Interval(value)
        half = float(stats.t.ppf(0.975, samples - 1) * standard_error)
        return Interval(value, value - half, value + half)

    @staticmethod
    def of_mean(values: np.ndarray) -> "Interval":
        error = float(stats.sem(values)) if len(values) > 1 else 0
        return Interval.around(float(values.mean()), error, len(values))


@dataclass(frozen=True)
class Estimate:
    interval: Interval
    trust: Trust
    reason: str  # for that trust, in a few words
    details: dict[str, float | bool | str | None] = field(default_factory=dict)


def logged_return(dataset: Dataset, discount: float, horizon: int | None = None) -> Interval:
    """What the log's own episodes earned from their starts, within the first `horizon` steps."""
    time = np.arange(len(dataset)) - dataset.episode_starts.repeat(dataset.episode_lengths)
    weight = float(discount) ** time * (time < (horizon or np.inf))
    returns = np.add.reduceat(dataset.rewards * weight, dataset.episode_starts)
    whole = dataset.is_whole
    return Interval.of_mean(returns[whole if whole.any() else dataset.starts_at_reset])


def start_rows(dataset: Dataset) -> np.ndarray:
    """Where the first observation of each episode is stored. One joined midway has no start."""
    return dataset.observation_rows[dataset.episode_starts[dataset.starts_at_reset]]


def poor_reward(dataset: Dataset) -> float:
    """What each step is taken to earn once a policy has left the data."""
    return min(0, float(np.quantile(dataset.rewards, 0.05)))


def leaving_rate(horizon: float) -> float:
    """The chance per step of leaving the data, for each unit by which a step looks unfamiliar."""
    return max(0.02, 5 / horizon)
