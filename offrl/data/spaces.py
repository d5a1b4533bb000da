"""What a task's observations and actions look like."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from offrl.errors import OffrlError

Label = bool | int | float | str


@dataclass(frozen=True)
class Discrete:
    """A choice among labels. Datasets and networks hold a label's position."""

    labels: tuple[Label, ...]
    kind: ClassVar[str] = "discrete"

    def __post_init__(self) -> None:
        labels = tuple(
            each.item() if isinstance(each, np.generic) else each for each in self.labels
        )
        if not labels or len(set(labels)) != len(labels):
            raise OffrlError(f"Action labels must be distinct, and at least one: got {labels}.")
        object.__setattr__(self, "labels", labels)

    @property
    def size(self) -> int:
        return len(self.labels)

    def to_user(self, action: np.ndarray) -> np.ndarray:
        mixed = len({isinstance(label, str) for label in self.labels}) > 1
        return np.array(self.labels, dtype=object if mixed else None)[action]

    def to_json(self) -> dict[str, Any]:
        return {"labels": list(self.labels)}


@dataclass(frozen=True)
class Box:
    """Real vectors within bounds. Datasets hold the user's units, and networks see [-1, 1]."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    kind: ClassVar[str] = "continuous"

    def __post_init__(self) -> None:
        low, high = np.ravel(self.low).astype(float), np.ravel(self.high).astype(float)
        if low.shape != high.shape or not (np.isfinite([low, high]).all() and (low <= high).all()):
            raise OffrlError(f"Action bounds must be finite, with low <= high: got {low}, {high}.")
        object.__setattr__(self, "low", tuple(low.tolist()))
        object.__setattr__(self, "high", tuple(high.tolist()))

    @property
    def size(self) -> int:
        return len(self.low)

    def to_unit(self, action: np.ndarray) -> np.ndarray:
        low, high = np.array(self.low), np.array(self.high)
        half = np.where(high > low, (high - low) / 2, 1)
        return ((action - (low + high) / 2) / half).astype(np.float32)

    def to_user(self, action: np.ndarray) -> np.ndarray:
        low, high = np.array(self.low), np.array(self.high)
        scaled = (low + high) / 2 + action * (high - low) / 2
        return scaled.clip(low, high).astype(np.float32)

    def to_json(self) -> dict[str, Any]:
        return {"low": list(self.low), "high": list(self.high)}


@dataclass(frozen=True)
class Encoding:
    """How stored observations become what networks see: code / divisor + shift."""

    divisor: float = 1.0
    shift: float = 0.0

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return codes.astype(np.float32) / np.float32(self.divisor) + np.float32(self.shift)


@dataclass(frozen=True)
class Spec:
    obs_dim: int
    actions: Discrete | Box
    encoding: Encoding = Encoding()
    # The shape that the flat observations were laid out from, where they show a grid.
    grid: tuple[int, ...] | None = field(default=None, compare=False, repr=False)

    @property
    def obs_shape(self) -> tuple[int, ...]:
        return self.grid or (self.obs_dim,)

    @property
    def num_actions(self) -> int:
        """The number of choices, or the length of an action vector."""
        return self.actions.size

    def to_json(self) -> dict[str, Any]:
        return {
            "obs_dim": self.obs_dim,
            "actions": self.actions.to_json(),
            "encoding": vars(self.encoding),
        } | ({"grid": list(self.grid)} if self.grid else {})

    @staticmethod
    def from_json(content: dict[str, Any]) -> "Spec":
        actions = content["actions"]
        space = Discrete(**actions) if "labels" in actions else Box(**actions)
        grid = tuple(content.get("grid", ())) or None
        return Spec(content["obs_dim"], space, Encoding(**content["encoding"]), grid)
