"""The action space, declared or guessed, and the actions as a Dataset stores them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from offrl.data.arrays import values
from offrl.data.arrays.steps import Declared
from offrl.data.spaces import Box, Discrete
from offrl.errors import OffrlError

_FEW = 12  # values of one of several columns that make it a choice
_MANY = 24  # whole numbers in one column that may be amounts
MOST_LABELS = 10_000


def encode_actions(
    logged: ArrayLike,
    count: int,
    declared: Declared,
    notes: list[str],
    outcomes: Iterable[np.ndarray] = (),
) -> tuple[Discrete | Box, np.ndarray]:
    """`outcomes` [N] are values that might follow the action's size, if it has one."""
    actions = values.rows("actions", logged, count)
    space = declared.space
    kind = space.kind if space else declared.action_kind
    if actions.dtype.kind in "biuf" or kind in ("continuous", "whole"):
        actions = values.numbers("actions", actions, count)
    if kind == "whole":
        values.refuse("actions", actions, actions % 1 != 0, "a whole number")
    if declared.bounds:
        space = _box(declared.bounds, actions.shape[1], kind == "whole")
    elif space is None:
        space = _guess(actions, kind, outcomes)
        notes.append(_guess_note(space, declared.prefix, kind))
    width = space.size if isinstance(space, Box) else np.size(space.labels[0])
    if actions.shape[1] != width:
        raise OffrlError(
            f"The log has {values.counted(actions.shape[1], 'action column')}, but its "
            f"{space.kind} action space needs {width}."
        )
    if isinstance(space, Box):
        slack = 1e-6 * np.maximum(np.abs(space.low), np.abs(space.high))  # 32-bit rounding
        outside = (actions < space.low - slack) | (actions > space.high + slack)
        rule = f"within {_bounds(space)}{_other(declared.prefix, 'action_low', 'action_high')}"
        values.refuse("actions", actions, outside, rule)
        return space, values.real(actions)

    positions = _positions(actions, space.labels)
    rule = f"one of {values.listed(list(space.labels))}{_other(declared.prefix, 'action_labels')}"
    values.refuse("actions", actions[:, 0], positions < 0, rule)
    if unused := [space.labels[each] for each in np.setdiff1d(range(space.size), positions)]:
        notes.append(f"The log never takes these actions: {values.listed(unused)}.")
    return space, positions.astype(np.min_scalar_type(space.size - 1))


def _box(bounds: tuple[list[float], list[float]], width: int, whole: bool) -> Box:
    if any(len(bound) not in (1, width) for bound in bounds):
        raise OffrlError(
            f"The log has {values.counted(width, 'action column')}, so action_low and action_high "
            f"each need one value or {width}."
        )
    low, high = (np.broadcast_to(bound, width) for bound in bounds)
    if whole:
        low, high = np.ceil(low), np.floor(high)
    return Box(tuple(low), tuple(high), (whole,) * width)


def _guess(actions: np.ndarray, kind: str | None, outcomes: Iterable[np.ndarray]) -> Discrete | Box:
    words = actions.dtype.kind not in "iuf"
    if kind == "discrete" or words:
        return _choices(actions)
    integers = (actions % 1 == 0).all(0) & (np.abs(actions).max(0) < 2**53)
    if kind is None and actions.shape[1] == 1 and (integers.all() or actions.dtype.kind != "f"):
        # Many tools store the codes 0, 1, 2 as floats. Other floats are amounts.
        labelled = actions.dtype.kind != "f" or _counts_up(actions[:, 0], MOST_LABELS)
        if labelled and not _behaves_as_an_amount(actions[:, 0], outcomes):
            return _choices(actions)
    elif kind is None and integers.all() and all(_counts_up(each, _FEW) for each in actions.T):
        return _choices(actions)
    # A few rows of round numbers prove nothing.
    whole = integers & (kind == "whole" or (kind is None and len(actions) >= _MANY))
    return Box(tuple(actions.min(0)), tuple(actions.max(0)), tuple(whole))


def _counts_up(column: np.ndarray, most: int) -> bool:
    seen = np.unique(column)
    return 1 < len(seen) <= most and abs(seen[0]) <= 1 and bool((np.diff(seen) == 1).all())


def _behaves_as_an_amount(column: np.ndarray, outcomes: Iterable[np.ndarray]) -> bool:
    """Whether neighbouring values go with like outcomes, which the ids of things do not.

    It is the F statistic of the values' mean outcomes, in ten groups by their order.
    """
    seen, counts = np.unique(column, return_counts=True)
    if len(seen) < _MANY or len(seen) > MOST_LABELS:
        return len(seen) > MOST_LABELS
    inverse = np.searchsorted(seen, column)
    group = 10 * np.arange(len(seen)) // len(seen)
    for outcome in outcomes:
        sums = np.bincount(inverse, np.nan_to_num(outcome))
        grouped = (np.bincount(group, sums) / np.bincount(group, counts))[group]
        between = counts @ np.square(grouped - sums.sum() / len(column)) / 9
        within = counts @ np.square(sums / counts - grouped) / (len(seen) - 10)
        if between > 8 * within + 1e-9 * (counts @ np.square(grouped)):
            return True
    return False


def _distinct(actions: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """The labels that occur, in order, and each row's place among them."""
    place = _ranks(actions[:, 0])
    for column in actions.T[1:]:
        place = _ranks(place * len(actions) + _ranks(column))
    example = np.zeros(place.max() + 1, int)
    example[place] = np.arange(len(place))
    rows = actions[example].tolist()
    return [row[0] if len(row) == 1 else tuple(row) for row in rows], place


def _ranks(column: np.ndarray) -> np.ndarray:
    if column.dtype != object:
        return np.searchsorted(np.unique(column), column)
    seen = sorted(set(column), key=lambda each: (isinstance(each, str), each))
    return np.fromiter(map({each: rank for rank, each in enumerate(seen)}.get, column), int)


def _choices(actions: np.ndarray) -> Discrete:
    if actions.dtype.kind == "f":
        whole = (actions % 1 == 0).all() and np.abs(actions).max() < 2**53
        actions = actions.astype(np.int64) if whole else actions.astype(str).astype(float)
    if len(labels := _distinct(actions)[0]) > MOST_LABELS:
        raise OffrlError(
            f"The log has {len(labels):,} different actions, and the limit is {MOST_LABELS:,}. "
            "Check the action's column, or group its rare values."
        )
    return Discrete(tuple(labels))


def _positions(actions: np.ndarray, labels: tuple[Any, ...]) -> np.ndarray:
    """Each action's place among the labels, or -1. The text "1" may stand for the label 1."""
    seen, inverse = _distinct(actions)
    position: dict[object, int] = {str(label): index for index, label in enumerate(labels)}
    # A 32-bit 0.1 is the label 0.1.
    floats = [(index, label) for index, label in enumerate(labels) if isinstance(label, float)]
    position |= {float(np.float32(label)): index for index, label in floats}
    position |= {label: index for index, label in enumerate(labels)}
    return np.array([position.get(each, position.get(str(each), -1)) for each in seen])[inverse]


def _bounds(space: Box) -> str:
    low, high = (", ".join(f"{each:g}" for each in side) for side in (space.low, space.high))
    return f"[{low}] to [{high}]"


def _other(prefix: str, *options: str) -> str:
    names = " and ".join(f"{prefix}{option}=" for option in options)
    return f" (declare others with {names})" if prefix else ""


def _guess_note(space: Discrete | Box, prefix: str, kind: str | None) -> str:
    if isinstance(space, Discrete):
        guess = f"discrete, with the labels {values.listed(list(space.labels))}"
    else:
        guess = f"{'whole amounts' if space.whole else 'continuous'}, from {_bounds(space)}"
    options = "{0}action_kind=, {0}action_labels=, or {0}action_low= and {0}action_high="
    if kind:
        others = ["action_labels"] if kind == "discrete" else ["action_low", "action_high"]
        return f"From the data, the actions are guessed to be {guess}{_other(prefix, *others)}."
    return (
        f"No action space was declared. From the data it is guessed to be {guess}. "
        f"To declare it, give {options.format(prefix) if prefix else 'action_space='}."
    )
