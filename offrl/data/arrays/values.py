"""Checks of single arrays, which say where the first bad value is."""

import numpy as np
from numpy.typing import ArrayLike

from offrl.errors import OffrlError


class BadValueError(OffrlError):
    """A reader catches this to give the place in the file's own terms."""

    def __init__(self, field: str, index: tuple[int, ...], value: object, rule: str) -> None:
        super().__init__(f"{field}{list(index)} is {value}, but must be {rule}.")
        self.field, self.index, self.value, self.rule = field, index, value, rule

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.field, self.index, self.value, self.rule)


def refuse(name: str, values: np.ndarray, bad: np.ndarray, rule: str) -> None:
    if bad.any():
        index = tuple(int(each) for each in np.unravel_index(bad.argmax(), bad.shape))
        raise BadValueError(name, index, values[index], rule)


def rows(name: str, values: ArrayLike, count: int) -> np.ndarray:
    """[count, width]"""
    try:
        array = np.atleast_1d(values)
    except ValueError as error:
        raise OffrlError(f"The rows of {name} differ in length. They must not.") from error
    if len(array) != count:
        raise OffrlError(f"{name} has {len(array)} rows, but observations has {count}.")
    if not array.size:
        raise OffrlError(f"The rows of {name} are empty. Each needs at least one value.")
    return array.reshape(count, -1).astype(array.dtype.newbyteorder("="), copy=False)


def numbers(
    name: str,
    values: ArrayLike,
    count: int,
    rule: str = "a finite 32-bit number",
    gaps: bool = False,
) -> np.ndarray:
    array = rows(name, values, count)
    if array.dtype.kind not in "biuf":
        raise OffrlError(f"{name} must hold numbers, but its type is {array.dtype}.")
    if array.dtype.kind == "f":
        largest = np.finfo(np.float32).max
        beyond = (array > largest) | (array < -largest)
        refuse(name, array, beyond if gaps else beyond | np.isnan(array), rule)
    return array


def column(name: str, array: np.ndarray) -> np.ndarray:
    if array.shape[1] != 1:
        raise OffrlError(f"{name} must have one value a row, but has {array.shape[1]}.")
    return array[:, 0]


def flags(name: str, values: ArrayLike | None, count: int) -> np.ndarray | None:
    if values is None:
        return None
    array = column(name, numbers(name, values, count, "true or false"))
    refuse(name, array, (array != 0) & (array != 1), "true or false")
    return array.astype(bool)


def probabilities(values: ArrayLike, count: int, discrete: bool) -> np.ndarray:
    array = column("action_probs", numbers("action_probs", values, count))
    refuse("action_probs", array, array <= 0, "above 0, since the action was taken")
    if discrete:
        refuse("action_probs", array, array > 1 + 1e-6, "at most 1")
    return real(array)


def real(array: np.ndarray) -> np.ndarray:
    return array.astype(np.result_type(array, np.float32), copy=False)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: list, most: int = 12) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(repr, items[:most])) + rest
