"""What the log itself says, which several estimators build on."""

from dataclasses import replace

import numpy as np

from offrl.data.dataset import Dataset
from offrl.records.estimate import PER_STEP, Estimate, Interval

_STRETCHES = 20


def logged_return(dataset: Dataset, discount: float, horizon: int | None = None) -> Interval:
    """What the log's own episodes earned from their starts, within the first `horizon` steps."""
    time = np.arange(len(dataset)) - dataset.episode_starts.repeat(dataset.episode_lengths)
    weight = float(discount) ** time * (time < (horizon or np.inf))
    returns = np.add.reduceat(dataset.rewards * weight, dataset.episode_starts)
    whole = dataset.is_whole
    known = returns[whole if whole.any() else dataset.starts_at_reset]
    return Interval.of_mean(known) if len(known) else Interval(None)


def start_rows(dataset: Dataset) -> np.ndarray:
    """Where the first observation of each episode is stored. One joined midway has no start.

    If none is known, any observation may be one.
    """
    if not dataset.starts_at_reset.any():
        return dataset.observation_rows
    return dataset.observation_rows[dataset.episode_starts[dataset.starts_at_reset]]


def poor_reward(dataset: Dataset) -> float:
    """What each step is taken to earn once a policy has left the data."""
    return min(0, float(np.quantile(dataset.rewards, 0.05)))


def leaving_rate(horizon: float) -> float:
    """The chance per step of leaving the data, for each unit by which a step looks unfamiliar."""
    return max(0.02, 5 / horizon)


def per_step(estimate: Estimate, steps: float, dataset: Dataset) -> Estimate:
    """Where nothing ends, a sum over so many `steps` becomes a mean for one."""
    if not dataset.spec.rewards.per_step:
        return estimate
    ends = (None if each is None else each / steps for each in vars(estimate.interval).values())
    return replace(
        estimate, interval=Interval(*ends), measures=PER_STEP, logged=mean_reward(dataset)
    )


def mean_reward(dataset: Dataset) -> Interval:
    """Steps of one history are not independent, so the interval is over long stretches."""
    stretches = np.array_split(dataset.rewards, min(len(dataset), _STRETCHES))
    return Interval.of_mean(np.array([each.mean(dtype=float) for each in stretches]))
