"""Whether earlier steps help to predict what a step leads to, or which action the log takes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from offrl.data import regression
from offrl.data.dataset import Dataset
from offrl.data.regression import Ridge, standard
from offrl.data.spaces import Encoding

Predicted = Literal["outcomes", "actions"]
_ROWS, _FEWEST_ROWS = 16_000, 200
_LONGEST, _WIDEST = 12, 600  # the steps and the inputs that a model can be given
_FAR = (range(13, 19), range(19, 33), range(33, 65))  # lags, of which the mean action is tried
# The past also patches the faults of a rough fit. That is put at this share of what it explains.
_MISFIT = 0.02
_CHANCE = 2.5  # standard errors, of a gain on unseen rows


@dataclass(frozen=True)
class Memory:
    steps: int  # earlier ones that matter
    usable: bool = True  # false if more of the past matters than a model can be given


def _sure_gains(fit: Ridge, errors: np.ndarray, least: np.ndarray | float = 0) -> np.ndarray:
    """How much of each column's variance the fit explains, or 0 if that may be chance."""
    # Heavy tails make chance gains larger than an F test allows for, so rows count one by one.
    gains = np.square(errors) - np.square(fit.errors(errors))
    mean = gains.mean(0)
    return mean * (mean > least + _CHANCE * gains.std(0) / len(gains) ** 0.5 + 1e-9)


class _Trial:
    """Some of a log's steps, with what the present and the accepted past leave unexplained."""

    def __init__(self, dataset: Dataset, steps: np.ndarray, predicted: Predicted) -> None:
        self.dataset, self.steps, self.rows = dataset, steps, dataset.observation_rows[steps]
        episode = np.searchsorted(dataset.episode_ends, steps, "right")
        self.age = steps - dataset.episode_starts[episode]
        now, later = self._observed(self.rows + 1)
        inputs = standard(now)
        targets = self.action = standard(regression.actions(dataset, steps))
        if predicted == "outcomes":
            ended = dataset.terminated[steps, None]
            inputs = np.hstack([inputs, self.action])
            targets = np.c_[(later - now) * ~ended, dataset.rewards[steps], ended]
        # A far value would be all of its column's variance.
        targets = standard(standard(targets).clip(-6, 6))
        self.fit, self.accepted = Ridge(regression.bent(inputs)), np.empty((len(steps), 0))
        self.errors, self.total = self.fit.left(targets), targets.var(0)
        # A faint memory counts in the reward, the end, and whatever the actions move.
        linear = Ridge(standard(now))
        self.has_clock = linear.left(standard(self.age)).var() < 1e-3
        moved = _sure_gains(Ridge(linear.left(self.action)), linear.left(targets)) > 0
        self.matters = (moved | (np.arange(len(moved)) >= now.shape[1])) & (predicted == "outcomes")

    def _observed(self, others: np.ndarray) -> list[np.ndarray]:
        """The present, and those rows in the same terms."""
        return np.split(regression.observations(self.dataset, np.r_[self.rows, others]), 2)

    def actions(self, lag: int) -> np.ndarray:
        begun = self.age >= lag
        return regression.actions(self.dataset, self.steps - lag * begun) * begun[:, None]

    def past(self, lag: int) -> np.ndarray:
        now, then = self._observed(self.rows - lag * (self.age >= lag))
        return np.hstack([then - now, self.actions(lag)])

    def gain(self, past: np.ndarray) -> float:
        """The largest share of a column that it surely explains. With any, it is accepted."""
        past = self.fit.left(standard(past))
        own = Ridge(past - self.accepted @ (self.accepted.T @ past))
        misfit = _MISFIT * (self.total - self.matters * self.errors.var(0))
        if found := float(_sure_gains(own, self.errors, misfit).max()):
            self.accepted, self.errors = (
                np.hstack([self.accepted, own.basis]),
                own.left(self.errors),
            )
        return found


def memory(dataset: Dataset, predicted: Predicted = "outcomes") -> Memory:
    """The actions are given no more of the past than the outcomes or the policies are."""
    spec, usable = dataset.spec, np.flatnonzero(dataset.has_successor)
    longest = _LONGEST if predicted == "outcomes" else max(spec.history, memory(dataset).steps)
    if len(usable) < _FEWEST_ROWS or not (
        longest := min(longest, dataset.episode_lengths.max() - 1)
    ):
        return Memory(0)
    trial = _Trial(
        dataset, np.sort(np.random.default_rng(0).permutation(usable)[:_ROWS]), predicted
    )
    gains = np.zeros(longest + 1)
    for lag in range(1, longest + 1):
        gains[lag] = trial.gain(past := trial.past(lag))
        if predicted == "outcomes" and past.shape[1] * trial.action.shape[1] <= 64:
            # The past may say which action is right now.
            gains[lag] += trial.gain(
                np.hstack([standard(past) * each[:, None] for each in trial.action.T])
            )
    # A far action is missing early in an episode, so it also tells the time, which may be no news.
    if trial.has_clock:
        trial.gain(np.transpose([trial.age.clip(lags[0] - 1, lags[-1]) for lags in _FAR]))
    far = [
        trial.gain(np.sum([*map(trial.actions, lags)], 0))
        for lags in _FAR
        if lags[0] <= trial.age.max()
    ]
    width = (spec.features.present if spec.features else spec.obs_dim) + spec.num_actions + 1
    # Cells of a grid are stored in another form than policies take them, so they have no history.
    room = max(spec.history, _WIDEST // width if spec.encoding == Encoding() else 0)
    needed = int(np.flatnonzero(gains[: room + 1]).max(initial=0))
    if 0 < gains[needed] < _MISFIT:  # a memory that fades goes on below what can be seen
        needed = min(2 * needed + 2, longest, room)
    return Memory(int(needed), bool(max([*gains[room + 1 :], *far, 0]) < _MISFIT))
