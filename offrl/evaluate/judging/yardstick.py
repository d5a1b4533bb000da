"""The one quantity as which the log and every policy are valued, and what the log has of it."""

from dataclasses import dataclass

import numpy as np

from offrl.data.arrays.values import counted
from offrl.data.dataset import Dataset
from offrl.data.lengths import timed_out
from offrl.evaluate.logged import logged_return, mean_reward, start_rows
from offrl.records.estimate import PER_STEP, Interval

# Where nothing ends, a policy first gets time to leave the state in which the log had put things.
_SETTLING, _COUNTED = 50, 150
_POOR = 0.05  # the quantile of the rewards that the worst play earns at every step


@dataclass(frozen=True)
class Yardstick:
    measures: str
    logged: Interval
    weights: np.ndarray  # [T] of each step's reward
    starts: np.ndarray  # the stored observations from which a rollout may begin
    limits: np.ndarray  # the lengths at which an episode's time may be up
    floor: np.ndarray  # [T + 1] the least that the log has earned from each step on
    scale: float  # the size of a value, as far as a policy could change it
    shortened: bool = False  # rollouts stop before the log's episodes do

    @property
    def steps(self) -> int:
        return len(self.weights)


def yardstick(dataset: Dataset, time_limit: int | None, horizon: int | None) -> Yardstick:
    """`horizon` caps the rollouts."""
    rewards = dataset.rewards.astype(float)
    spread = float(np.abs(rewards - rewards.mean()).mean())
    poor = float(np.quantile(rewards, _POOR))
    if dataset.spec.rewards.per_step:
        steps = min(_SETTLING + _COUNTED, horizon or _SETTLING + _COUNTED)
        weights = np.arange(steps) >= steps * _SETTLING // (_SETTLING + _COUNTED)
        stretches = np.array_split(rewards, max(1, len(rewards) // _SETTLING))
        left = np.r_[weights[::-1].cumsum()[::-1], 0] / weights.sum()
        floor, never = min(poor, *map(np.mean, stretches)) * left, np.array([steps + 1])
        rows = dataset.observation_rows
        return Yardstick(
            PER_STEP, mean_reward(dataset), weights / weights.sum(), rows, never, floor, spread
        )

    lengths, timed = dataset.episode_lengths, timed_out(dataset) & dataset.starts_at_reset
    limits = lengths[timed] if timed.any() else np.array([time_limit or lengths.max() + 1])
    full = int(limits.max() if timed.any() or time_limit else lengths.max())
    if lengths.max() > full:  # some that ended by themselves outlast all that timed out
        limits = np.append(limits, lengths[dataset.is_whole & (lengths > full)])
        full = int(limits.max())
    steps = min(full, horizon or full)
    logged, starts = logged_return(dataset, 1, steps), start_rows(dataset)
    left = np.arange(steps, -1, -1).clip(max=lengths.max())
    floor = np.minimum(_floor(dataset, steps), poor * left)
    if steps == full < limits.max():  # whoever outlasts the whole log has yet to pay for its end
        floor[-1] = min(0, floor[0])
    scale = spread * min(steps, float(lengths.mean()))
    if logged.value is not None and dataset.is_whole.any():
        returns = dataset.episode_returns[dataset.is_whole]
        scale = max(scale, float(np.abs(returns - returns.mean()).mean()))
    measures = f"return over {counted(steps, 'step')}"
    return Yardstick(measures, logged, np.ones(steps), starts, limits, floor, scale, steps < full)


def _floor(dataset: Dataset, steps: int) -> np.ndarray:
    lengths = dataset.episode_lengths
    time = np.arange(len(dataset)) - dataset.episode_starts.repeat(lengths)
    earned = np.r_[0, (dataset.rewards * (time < steps)).cumsum(dtype=float)]
    to_go = earned[dataset.episode_ends].repeat(lengths) - earned[:-1]
    whole = dataset.is_whole if dataset.is_whole.any() else np.ones(len(lengths), bool)
    used = whole.repeat(lengths) & (time < steps)
    floor = np.full(steps + 1, np.inf)
    np.minimum.at(floor, time[used], to_go[used])
    # An episode that is over earns nothing more. If some end early, one may end at any step.
    over = 0 if (whole & ~timed_out(dataset)).any() else min(steps, lengths[whole].min())
    return np.where(np.arange(steps + 1) >= over, floor.clip(max=0), floor)
