"""Logged experience: episodes laid end to end, with each observation stored once."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from offrl.data.arrays import assemble
from offrl.data.arrays.steps import Declared, Steps
from offrl.data.arrays.values import counted
from offrl.data.measures import Measures
from offrl.data.spaces import Box, Discrete, Spec
from offrl.errors import OffrlError

log = logging.getLogger(__name__)

_PER_TRANSITION = ("actions", "rewards", "terminated", "truncated", "action_probs")
_PER_EPISODE = ("starts_at_reset", "has_final_observation")
ARRAYS = ("observations", "episode_ends", *_PER_TRANSITION, *_PER_EPISODE)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """N transitions in E episodes.

    An episode whose last step is neither terminated nor truncated was cut: the log stops, though
    the episode did not.
    """

    spec: Spec
    observations: np.ndarray  # [N + E, D] in the stored type; an episode of T steps has T + 1
    actions: np.ndarray  # [N] positions among the labels, or [N, A] in the user's units
    rewards: np.ndarray  # [N]
    terminated: np.ndarray  # [N] the task ended, and nothing more can be earned
    truncated: np.ndarray  # [N] a time limit ended the episode
    episode_ends: np.ndarray  # [E] one past each episode's last transition
    starts_at_reset: np.ndarray  # [E] false where the log joins an episode midway
    has_final_observation: np.ndarray  # [E] false where the last row only repeats the one before
    action_probs: np.ndarray | None = None  # [N] the behaviour's probability of each action
    provenance: dict[str, Any] = field(default_factory=dict)
    measures: Measures = field(default_factory=lambda: Measures())

    @staticmethod
    def from_arrays(
        observations: ArrayLike,
        actions: ArrayLike,
        rewards: ArrayLike,
        terminated: ArrayLike,
        truncated: ArrayLike | None = None,
        next_observations: ArrayLike | None = None,
        *,
        action_space: Discrete | Box | None = None,
        action_probs: ArrayLike | None = None,
        episode: ArrayLike | None = None,
        time: ArrayLike | None = None,
        time_limit: int | None = None,
    ) -> "Dataset":
        """Build a dataset from one row per step.

        Rows are in the order of time, unless `episode` ids and `time` say otherwise. Without
        `truncated`, an end that comes at `time_limit` steps is taken to be a time limit.
        """
        steps = Steps(
            observations,
            actions,
            rewards,
            terminated,
            truncated,
            next_observations=next_observations,
            action_probs=action_probs,
            episode=episode,
            time=time,
        )
        fields, notes, unsettled, _ = assemble(steps, Declared(action_space, time_limit=time_limit))
        if unsettled:
            raise OffrlError("terminated is None. Give a flag for each row, or a time_limit.")
        dataset = Dataset(**fields)
        for note in notes + dataset.remarks():
            log.warning("%s", note)
        return dataset

    def __len__(self) -> int:
        return len(self.rewards)

    def __repr__(self) -> str:
        return f"Dataset({len(self)} transitions, {self.num_episodes} episodes, {self.spec})"

    @property
    def num_episodes(self) -> int:
        return len(self.episode_ends)

    @cached_property
    def episode_lengths(self) -> np.ndarray:
        return np.diff(self.episode_ends, prepend=0)

    @property
    def episode_starts(self) -> np.ndarray:
        return self.episode_ends - self.episode_lengths

    @property
    def observation_rows(self) -> np.ndarray:
        """[N] where each transition's observation is stored. Its successor is in the next row."""
        return np.arange(len(self)) + np.arange(self.num_episodes).repeat(self.episode_lengths)

    @property
    def obs(self) -> np.ndarray:
        """[N, D] the observation before each step, as a policy takes it."""
        return self._as_given(self.observations[self.observation_rows])

    @property
    def next_obs(self) -> np.ndarray:
        return self._as_given(self.observations[self.observation_rows + 1])

    def _as_given(self, stored: np.ndarray) -> np.ndarray:
        if not (features := self.spec.features):
            return self.spec.encoding.decode(stored)
        given = stored.astype(object if any(each.in_words for each in features.columns) else float)
        for index, column in enumerate(features.columns):
            if column.categories:
                places = np.nan_to_num(stored[:, index], nan=-1).astype(int)
                given[:, index] = np.array([*column.categories, np.nan], object)[places]
        return given

    @property
    def finished(self) -> np.ndarray:
        """[E] whether the log holds the episode's end."""
        last = self.episode_ends - 1
        return self.terminated[last] | self.truncated[last]

    @property
    def has_successor(self) -> np.ndarray:
        """[N] false where the task went on after a step, in a state that the log does not hold."""
        known, last = np.ones(len(self), bool), self.episode_ends - 1
        known[last] = self.terminated[last] | self.has_final_observation
        return known

    @property
    def steps_without_successor(self) -> int:
        return int((~self.has_successor).sum())

    @property
    def is_whole(self) -> np.ndarray:
        """[E] whether the log holds the episode from its beginning to its end."""
        return self.finished & self.starts_at_reset

    @property
    def episode_returns(self) -> np.ndarray:
        """[E] undiscounted, partial episodes included."""
        return np.add.reduceat(self.rewards, self.episode_starts, dtype=np.float64)

    @property
    def mean_return(self) -> float | None:
        """The mean over whole episodes, or None if there is none."""
        returns = self.episode_returns[self.is_whole]
        return float(returns.mean()) if len(returns) else None

    def returns_to_go(self, discount: float) -> np.ndarray:
        """[N] the discounted reward from each step to the end of its episode."""
        from scipy.signal import lfilter  # takes seconds to import, and most commands never need it

        episodes = np.split(self.rewards.astype(np.float64), self.episode_ends[:-1])
        return np.concatenate([lfilter([1], [1, -discount], each[::-1])[::-1] for each in episodes])

    def remarks(self) -> list[str]:
        """What a user should know before learning from it."""
        notes = []
        if unknown := self.steps_without_successor:
            notes.append(
                f"{counted(unknown, 'row')} {'has' if unknown == 1 else 'have'} no successor. "
                "Such a row counts in the returns, but no value is learned from it. To use it, "
                "log the next observations."
            )
        if partial := int((~self.is_whole).sum()):
            notes.append(
                f"The log lacks the beginning or the end of {counted(partial, 'episode')}. Those "
                "rows are learned from, but left out of the mean return."
            )
        if self.spec.rewards.kind == "none":
            notes.append(
                "No column is a reward or a cost, so only behaviour cloning can learn from this "
                "log. Name one with dataset.columns.reward= or dataset.columns.cost=."
            )
        elif not self.rewards.any():
            notes.append("Every reward is zero, so only behaviour cloning can learn from this log.")
        return notes

    def with_history(self, steps: int, exactly: bool = False) -> "Dataset":
        """The same data, seen with at least so many earlier steps, or `exactly` so many."""
        if steps == self.spec.history or (steps < self.spec.history and not exactly):
            return self
        features = self.spec.features_named(self.provenance.get("observation_names"))
        return replace(self, spec=self.spec.with_features(replace(features, history=steps)))

    def section(self, start: int, stop: int) -> "Dataset":
        """Transitions start .. stop - 1, without copying. Episodes cut at an edge say so."""
        first, last = np.searchsorted(self.episode_ends, [start, stop - 1], side="right")
        episodes = slice(first, last + 1)
        starts_at_reset = self.starts_at_reset[episodes].copy()
        starts_at_reset[0] &= self.episode_starts[first] == start
        has_final_observation = self.has_final_observation[episodes].copy()
        has_final_observation[-1] |= self.episode_ends[last] > stop
        columns = {name: getattr(self, name) for name in _PER_TRANSITION}
        return replace(
            self,
            observations=self.observations[start + first : stop + last + 1],
            episode_ends=np.minimum(self.episode_ends[episodes], stop) - start,
            starts_at_reset=starts_at_reset,
            has_final_observation=has_final_observation,
            measures={},
            **{name: each[start:stop] for name, each in columns.items() if each is not None},
        )


def concatenate(parts: list[Dataset]) -> Dataset:
    """One dataset after another. No episode runs across a seam."""
    offsets = np.cumsum([0, *map(len, parts)])
    ends = [part.episode_ends + offset for part, offset in zip(parts, offsets, strict=False)]
    arrays = {"episode_ends": np.concatenate(ends)}
    for name in ("observations", *_PER_TRANSITION, *_PER_EPISODE):
        columns = [getattr(part, name) for part in parts]
        if all(column is not None for column in columns):
            arrays[name] = np.concatenate(columns)
    return Dataset(parts[0].spec, **arrays)  # type: ignore[arg-type]
