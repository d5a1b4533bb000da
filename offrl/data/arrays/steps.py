"""A log as arrays with one row a step, and what is known about it from outside."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from offrl.data.spaces import Box, Discrete

TerminalRule = Callable[[np.ndarray], np.ndarray]  # next observations [N, D] -> terminal [N]


@dataclass(frozen=True)
class Steps:
    observations: ArrayLike
    actions: ArrayLike
    rewards: ArrayLike
    terminated: ArrayLike | None = None
    truncated: ArrayLike | None = None
    done: ArrayLike | None = None  # the episode ended, for either reason
    next_observations: ArrayLike | None = None
    action_probs: ArrayLike | None = None
    episode: ArrayLike | None = None
    time: ArrayLike | None = None


@dataclass(frozen=True)
class Declared:
    space: Discrete | Box | None = None
    action_kind: Literal["discrete", "continuous"] | None = None
    bounds: tuple[list[float], list[float]] | None = None  # a single value serves every column
    time_limit: int | None = None
    ends: Literal["terminated", "truncated"] | None = None
    terminal_rule: TerminalRule | None = None
    prefix: str = ""  # what stands before an option's name where the user writes it
