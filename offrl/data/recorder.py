"""Recording simulator steps into a dataset, without ever holding it twice."""

from typing import NamedTuple

import numpy as np

from offrl.data.dataset import Dataset
from offrl.data.spaces import Discrete, Spec


class Episode(NamedTuple):
    observations: np.ndarray  # [T + 1, D]
    actions: np.ndarray
    rewards: np.ndarray
    action_probs: np.ndarray
    terminated: bool
    truncated: bool


def _empty_actions(spec: Spec, *shape: int) -> np.ndarray:
    if isinstance(spec.actions, Discrete):
        return np.empty(shape, np.min_scalar_type(spec.num_actions - 1))
    return np.empty((*shape, spec.num_actions), np.float32)


class RunningEpisodes:
    """The unfinished episode of each of several simulators."""

    def __init__(self, spec: Spec, stored_type: np.dtype, count: int, time_limit: int) -> None:
        self.lengths = np.zeros(count, int)
        self.observations = np.zeros((count, time_limit + 1, spec.obs_dim), stored_type)
        self.actions = _empty_actions(spec, count, time_limit)
        self.rewards = np.empty((count, time_limit), np.float32)
        self.action_probs = np.empty((count, time_limit), np.float32)

    @property
    def latest(self) -> np.ndarray:
        """[count, D] the observation that each simulator shows now."""
        return self.observations[np.arange(len(self.lengths)), self.lengths]

    def begin(self, slots: np.ndarray, observations: np.ndarray) -> None:
        self.lengths[slots] = 0
        self.observations[slots, 0] = observations

    def extend(
        self,
        slots: np.ndarray,
        actions: np.ndarray,
        action_probs: np.ndarray,
        rewards: np.ndarray,
        observations: np.ndarray,
    ) -> None:
        now = self.lengths[slots]
        self.actions[slots, now] = actions
        self.action_probs[slots, now] = action_probs
        self.rewards[slots, now] = rewards
        self.observations[slots, now + 1] = observations
        self.lengths[slots] += 1

    def episode(self, slot: int, terminated: bool = False, truncated: bool = False) -> Episode:
        length = self.lengths[slot]
        return Episode(
            self.observations[slot, : length + 1].copy(),
            self.actions[slot, :length].copy(),
            self.rewards[slot, :length].copy(),
            self.action_probs[slot, :length].copy(),
            terminated,
            truncated,
        )


class Recorder:
    """Appends episodes until `capacity` transitions are stored, and cuts the one that overflows."""

    def __init__(self, spec: Spec, stored_type: np.dtype, capacity: int, episodes: int) -> None:
        self.spec = spec
        self.size = 0
        self.ends: list[int] = []
        # Room that is never written costs no memory.
        self.observations = np.empty((capacity + episodes, spec.obs_dim), stored_type)
        self.actions = _empty_actions(spec, capacity)
        self.rewards = np.empty(capacity, np.float32)
        self.action_probs = np.empty(capacity, np.float32)
        self.terminated = np.zeros(capacity, bool)
        self.truncated = np.zeros(capacity, bool)

    def append(self, episode: Episode) -> None:
        length = min(len(episode.rewards), len(self.rewards) - self.size)
        if not length:
            return
        row, steps = self.size + len(self.ends), slice(self.size, self.size + length)
        self.observations[row : row + length + 1] = episode.observations[: length + 1]
        self.actions[steps] = episode.actions[:length]
        self.rewards[steps] = episode.rewards[:length]
        self.action_probs[steps] = episode.action_probs[:length]
        self.size += length
        self.ends.append(self.size)
        if length == len(episode.rewards):
            self.terminated[self.size - 1] = episode.terminated
            self.truncated[self.size - 1] = episode.truncated

    def state(self) -> dict[str, np.ndarray]:
        names = ("actions", "rewards", "action_probs", "terminated", "truncated")
        return {
            "observations": self.observations[: self.size + len(self.ends)],
            "episode_ends": np.array(self.ends, np.int64),
            **{name: getattr(self, name)[: self.size] for name in names},
        }

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.ends, self.size = state["episode_ends"].tolist(), len(state["rewards"])
        for name in state.keys() - {"episode_ends"}:
            getattr(self, name)[: len(state[name])] = state[name]

    def dataset(self) -> Dataset:
        """What was recorded. Probabilities that were given as NaN are left out."""
        arrays = self.state()
        if np.isnan(arrays["action_probs"]).any():
            del arrays["action_probs"]
        whole = np.ones(len(self.ends), bool)
        arrays |= {"starts_at_reset": whole, "has_final_observation": whole}
        return Dataset(self.spec, **arrays)  # type: ignore[arg-type]
