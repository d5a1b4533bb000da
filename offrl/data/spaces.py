"""What a task's observations and actions look like."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import TypeAdapter

from offrl.data.features import Feature, Features, Label
from offrl.errors import OffrlError


def _plain(label: Any) -> Any:
    if isinstance(label, list | tuple | np.ndarray):
        return tuple(map(_plain, label))
    return label.item() if isinstance(label, np.generic) else label


@dataclass(frozen=True)
class Discrete:
    """A choice among labels. Datasets and networks hold a label's position.

    Where several choices are made at once, each label is a tuple of them.
    """

    labels: tuple[Label | tuple[Label, ...], ...]
    kind: ClassVar[str] = "discrete"

    def __post_init__(self) -> None:
        labels = tuple(map(_plain, self.labels))
        if not labels or len(set(labels)) != len(labels):
            raise OffrlError(f"Action labels must be distinct, and at least one: got {labels}.")
        object.__setattr__(self, "labels", labels)

    @property
    def size(self) -> int:
        return len(self.labels)

    def to_user(self, action: np.ndarray) -> np.ndarray:
        return self._table[action]

    @cached_property
    def _table(self) -> np.ndarray:
        table = np.array(self.labels, object)
        mixed = len({isinstance(label, str) for label in table.flat}) > 1
        return table if mixed else np.array(self.labels)

    def to_json(self) -> dict[str, Any]:
        return {"labels": list(self.labels)}


@dataclass(frozen=True)
class Box:
    """Real vectors within bounds. Datasets hold the user's units, and networks see [-1, 1]."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    whole: tuple[bool, ...] = ()  # for each dimension, whether it is answered in whole numbers
    kind: ClassVar[str] = "continuous"

    def __post_init__(self) -> None:
        low, high = np.ravel(self.low).astype(float), np.ravel(self.high).astype(float)
        if low.shape != high.shape or not (np.isfinite([low, high]).all() and (low <= high).all()):
            raise OffrlError(f"Action bounds must be finite, with low <= high: got {low}, {high}.")
        object.__setattr__(self, "low", tuple(low.tolist()))
        object.__setattr__(self, "high", tuple(high.tolist()))
        object.__setattr__(self, "whole", _plain(self.whole) if any(self.whole) else ())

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
        if not self.whole:
            return scaled.clip(low, high).astype(np.float32)
        scaled = np.where(self.whole, scaled.round(), scaled).clip(low, high)
        return scaled.astype(np.int64 if all(self.whole) else np.float32)

    def to_json(self) -> dict[str, Any]:
        whole = {"whole": list(self.whole)} if self.whole else {}
        return {"low": list(self.low), "high": list(self.high), **whole}


@dataclass(frozen=True)
class Encoding:
    """How stored observations become what networks see: code / divisor + shift."""

    divisor: float = 1.0
    shift: float = 0.0

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return codes.astype(np.float32) / np.float32(self.divisor) + np.float32(self.shift)


@dataclass(frozen=True)
class Rewards:
    """What a log's rewards are. Learners see (reward - shift) / unit."""

    kind: Literal["reward", "cost", "none"] = "reward"  # a cost is stored negated
    per_step: bool = False  # nothing ends, so values are means a step
    shift: float = 0
    unit: float | None = None  # by default, `reward_unit` of the training data


@dataclass(frozen=True)
class Spec:
    obs_dim: int  # as networks see it
    actions: Discrete | Box
    encoding: Encoding = Encoding()
    # The shape that the flat observations were laid out from, where they show a grid.
    grid: tuple[int, ...] | None = field(default=None, compare=False, repr=False)
    features: Features | None = field(default=None, repr=False)  # None for plain numbers
    rewards: Rewards = field(default=Rewards(), compare=False, repr=False)

    @property
    def obs_shape(self) -> tuple[int, ...]:
        return self.grid or (self.obs_dim,)

    @property
    def stored_dim(self) -> int:
        """The columns of an observation, as datasets store it and users give it."""
        return len(self.features.columns) if self.features else self.obs_dim

    @property
    def history(self) -> int:
        return self.features.history if self.features else 0

    @property
    def masked(self) -> bool:
        return bool(self.features and self.features.masked)

    @property
    def num_actions(self) -> int:
        """The number of choices, or the length of an action vector."""
        return self.actions.size

    def features_named(self, names: list[str] | None) -> Features:
        """Its own, or those of plain numbers with these names."""
        numbered = (f"observation_{index}" for index in range(self.obs_dim))
        return self.features or Features(tuple(map(Feature, names or numbered)))

    def with_features(self, features: Features) -> "Spec":
        plain = features == Features(tuple(Feature(each.name) for each in features.columns))
        width = features.width(self.num_actions)
        return replace(self, obs_dim=width, features=None if plain else features)

    def to_json(self) -> dict[str, Any]:
        optional = _adapter().dump_python(
            self, mode="json", include=_OPTIONAL, exclude_defaults=True
        )
        actions, encoding = self.actions.to_json(), vars(self.encoding)
        return {"obs_dim": self.obs_dim, "actions": actions, "encoding": encoding, **optional}

    @staticmethod
    def from_json(content: dict[str, Any]) -> "Spec":
        actions = content["actions"]
        space = Discrete(**actions) if "labels" in actions else Box(**actions)
        typed = {"actions": space, "encoding": Encoding(**content["encoding"])}
        return _adapter().validate_python(content | typed)


_OPTIONAL = {"grid", "features", "rewards"}


@cache
def _adapter() -> TypeAdapter[Spec]:
    return TypeAdapter(Spec)
