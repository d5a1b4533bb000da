"""What the simulators share: a row of state for each copy, and the episode's clock."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, TypeGuard

import numpy as np

from offrl.errors import OffrlError, unknown

_STREAM = 0x0FF71  # keeps an episode's draws apart from those of a policy with the same seed


def generator(seed: int) -> np.random.Generator:
    return np.random.default_rng([_STREAM, seed])


def is_whole(value: Any) -> TypeGuard[int]:
    return isinstance(value, Integral) and not isinstance(value, bool)


class Batched(ABC):
    """Copies of a task with actions in [-1, 1], of which any subset can be reset or stepped.

    An episode depends on its seed and actions alone. It never terminates, and is truncated after
    `time_limit` steps. `fingerprint` names the content of the data that the task runs on.
    """

    obs_dim: int
    num_actions: int
    fingerprint: str = ""
    reset_options: tuple[str, ...] = ()

    def __init__(
        self, full_length: int, max_episode_steps: int | None, **blank: np.ndarray
    ) -> None:
        """`blank` gives the shape and type of each state variable of one copy."""
        if max_episode_steps is None:
            max_episode_steps = full_length
        if not is_whole(max_episode_steps) or max_episode_steps < 1:
            raise OffrlError(
                f"max_episode_steps must be a whole number from 1, not {max_episode_steps!r}."
            )
        self.time_limit = min(full_length, int(max_episode_steps))
        self.state = {name: np.zeros((0, *row.shape), row.dtype) for name, row in blank.items()}
        self._steps_left = np.zeros(0, np.int64)

    def reset(
        self, slots: np.ndarray, seeds: np.ndarray, options: dict[str, Any] | None = None
    ) -> np.ndarray:
        """Start an episode in each slot. Returns observations [n, D]."""
        slots, seeds = np.asarray(slots, np.intp), np.asarray(seeds)
        if seeds.shape != slots.shape or (seeds < 0).any() or (slots < 0).any():
            raise OffrlError("A reset takes one seed for each slot, and neither may be negative.")
        for name in options or {}:
            if not self.reset_options:
                raise OffrlError(f"This simulator takes no reset options. Leave out '{name}'.")
            if name not in self.reset_options:
                raise unknown("reset option", name, self.reset_options)
        self._make_room(int(slots.max(initial=-1)) + 1)
        observations = self._reset(slots, seeds.tolist(), options or {})
        self._steps_left[slots] = self.time_limit
        return observations

    def step(
        self, slots: np.ndarray, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Apply actions [n, A]. Returns observations [n, D], rewards [n] and truncated [n]."""
        slots, actions = np.asarray(slots, np.intp), np.asarray(actions, np.float64)
        if actions.shape != (len(slots), self.num_actions):
            raise OffrlError(
                f"Expected actions of shape {(len(slots), self.num_actions)}, not {actions.shape}."
            )
        if slots.max(initial=-1) >= len(self._steps_left) or not self._steps_left[slots].all():
            raise OffrlError("The episode has ended or was never started. Call reset before step.")
        left = self._steps_left[slots]
        observations, rewards = self._step(slots, actions, self.time_limit - left)
        self._steps_left[slots] = left - 1
        return observations, rewards, left == 1

    def _make_room(self, count: int) -> None:
        held = len(self._steps_left)
        if count <= held:
            return

        def grown(rows: np.ndarray) -> np.ndarray:
            extra = np.zeros((max(count - held, held), *rows.shape[1:]), rows.dtype)
            return np.concatenate([rows, extra])

        self.state = {name: grown(rows) for name, rows in self.state.items()}
        self._steps_left = grown(self._steps_left)

    @abstractmethod
    def _reset(self, slots: np.ndarray, seeds: list[int], options: dict[str, Any]) -> np.ndarray:
        """Write the slots' first state and return its observations."""

    @abstractmethod
    def _step(
        self, slots: np.ndarray, actions: np.ndarray, elapsed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Observations and rewards. `elapsed` counts each episode's earlier steps."""
