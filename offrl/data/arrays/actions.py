"""The action space, declared or guessed, and the actions as a Dataset stores them."""

import numpy as np
from numpy.typing import ArrayLike

from offrl.data.arrays import values
from offrl.data.arrays.steps import Declared
from offrl.data.spaces import Box, Discrete, Label
from offrl.errors import OffrlError


def encode_actions(
    logged: ArrayLike, count: int, declared: Declared, notes: list[str]
) -> tuple[Discrete | Box, np.ndarray]:
    actions = values.rows("actions", logged, count)
    space = declared.space
    kind = space.kind if space else declared.action_kind
    if actions.dtype.kind in "biuf" or kind == "continuous" or actions.shape[1] > 1:
        actions = values.numbers("actions", actions, count)
    if declared.bounds:
        space = _box(declared.bounds, actions.shape[1])
    elif space is None:
        space = _guess(actions, kind)
        notes.append(_guess_note(space, declared.prefix))
    width = space.size if isinstance(space, Box) else 1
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

    positions = _positions(actions[:, 0], space.labels)
    rule = f"one of {values.listed(list(space.labels))}{_other(declared.prefix, 'action_labels')}"
    values.refuse("actions", actions[:, 0], positions < 0, rule)
    if unused := [space.labels[each] for each in np.setdiff1d(range(space.size), positions)]:
        notes.append(f"The log never takes these actions: {values.listed(unused)}.")
    return space, positions.astype(np.min_scalar_type(space.size - 1))


def _box(bounds: tuple[list[float], list[float]], width: int) -> Box:
    if any(len(bound) not in (1, width) for bound in bounds):
        raise OffrlError(
            f"The log has {values.counted(width, 'action column')}, so action_low and action_high "
            f"each need one value or {width}."
        )
    return Box(*(tuple(np.broadcast_to(bound, width)) for bound in bounds))


def _guess(actions: np.ndarray, kind: str | None) -> Discrete | Box:
    if kind == "continuous" or (kind is None and actions.shape[1] > 1):
        return Box(tuple(actions.min(0)), tuple(actions.max(0)))
    seen = np.unique(actions)
    if seen.dtype.kind != "f":
        return Discrete(tuple(seen))
    whole = bool(((seen == seen.round()) & (np.abs(seen) < 2**53)).all())
    # Many tools store the codes 0, 1, 2 as floats. Other floats are amounts.
    codes = whole and len(seen) > 1 and abs(seen[0]) <= 1 and (np.diff(seen) == 1).all()
    if kind is None and not codes:
        return _guess(actions, "continuous")
    return Discrete(tuple(int(each) if whole else float(str(each)) for each in seen))


def _positions(actions: np.ndarray, labels: tuple[Label, ...]) -> np.ndarray:
    """Each action's place among the labels, or -1. The text "1" may stand for the label 1."""
    seen, inverse = np.unique(actions, return_inverse=True)
    position: dict[object, int] = {str(label): index for index, label in enumerate(labels)}
    # A 32-bit 0.1 is the label 0.1.
    floats = [(index, label) for index, label in enumerate(labels) if isinstance(label, float)]
    position |= {float(np.float32(label)): index for index, label in floats}
    position |= {label: index for index, label in enumerate(labels)}
    found = [position.get(each, position.get(str(each), -1)) for each in seen.tolist()]
    return np.array(found)[inverse]


def _bounds(space: Box) -> str:
    low, high = (", ".join(f"{each:g}" for each in side) for side in (space.low, space.high))
    return f"[{low}] to [{high}]"


def _other(prefix: str, *options: str) -> str:
    names = " and ".join(f"{prefix}{option}=" for option in options)
    return f" (declare others with {names})" if prefix else ""


def _guess_note(space: Discrete | Box, prefix: str) -> str:
    guess = (
        f"continuous, from {_bounds(space)}"
        if isinstance(space, Box)
        else f"discrete, with the labels {values.listed(list(space.labels))}"
    )
    options = f"{prefix}action_labels=, or {prefix}action_low= and {prefix}action_high="
    return (
        f"No action space was declared. From the data it is guessed to be {guess}. "
        f"To declare it, give {options if prefix else 'action_space='}."
    )
