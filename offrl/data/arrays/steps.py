"""A log as arrays with one row a step, and what is known about it from outside."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from offrl.data.spaces import Box, Discrete

TerminalRule = Callable[[np.ndarray], np.ndarray]  # next observations [N, D] -> terminal [N]


@dataclass(frozen=True)
class Steps:
    observations: ArrayLike
    actions: ArrayLike
    rewards: ArrayLike | None
    terminated: ArrayLike | None = None
    truncated: ArrayLike | None = None
    done: ArrayLike | None = None  # the episode ended, for either reason
    next_observations: ArrayLike | None = None
    action_probs: ArrayLike | None = None
    episode: ArrayLike | None = None
    time: ArrayLike | None = None
    time_is_guessed: bool = False  # if so, it counts only where it behaves like a clock
    final: np.ndarray | None = None  # [N] rows that hold only an episode's last observation
    allowed: dict[str, ArrayLike] = field(default_factory=dict)  # by the names of the columns


@dataclass(frozen=True)
class Declared:
    space: Discrete | Box | None = None
    action_kind: Literal["discrete", "continuous", "whole"] | None = None
    bounds: tuple[list[float], list[float]] | None = None  # a single value serves every column
    time_limit: int | None = None
    ends: Literal["terminated", "truncated", "continuing", "each_row"] | None = None
    terminal_rule: TerminalRule | None = None
    missing: tuple[float | str, ...] | None = None  # None: no observation may be missing
    prefix: str = ""  # what stands before an option's name where the user writes it

    @property
    def fillers(self) -> list[float]:
        return [each for each in self.missing or () if not isinstance(each, str)]
