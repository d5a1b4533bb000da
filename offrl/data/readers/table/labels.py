"""Whether each of a table's action columns holds numbers or words."""

import re

import numpy as np

from offrl.data.arrays.steps import Declared
from offrl.data.readers.categories import lookalikes
from offrl.data.readers.table.rows import Rows
from offrl.data.readers.table.scan import Scan
from offrl.data.spaces import Discrete
from offrl.errors import OffrlError

_MISSING = ["nan", "inf", "-inf", "null", "na", "n/a", "#n/a"]
_CHOICES = 12  # a column with more different numbers is an amount


def action_cells(scan: Scan, name: str, decimal: str) -> list[str]:
    """SQL for its numbers and, unless fractions show already, for how they are written."""
    column = scan.columns[name]
    number = f"coalesce({column.number(decimal)}, 'nan')"
    if any(re.fullmatch(r"-?\d*\.\d{4,}", cell) for cell in scan.some(name)):
        return [number]
    code, whole = column.matches(r"[+-]?0\d+|[+-]?\d{16,}"), column.matches(r"[+-]?\d+")
    return [number, f"coalesce({code}, false)", f"coalesce({whole}, false)"]


def read_actions(
    rows: Rows, names: list[str], declared: Declared, stand_in: np.ndarray | slice
) -> np.ndarray:
    """`stand_in` picks for each row the one whose action it takes."""
    columns = [_column(rows, name, declared, stand_in) for name in names]
    if all(each.dtype != object for each in columns):
        return np.stack(columns, axis=1)
    for name, column in zip(names, columns, strict=True):
        if (
            column.dtype.kind == "f"
            and declared.action_kind is None
            and len(np.unique(column)) > _CHOICES
        ):
            raise OffrlError(
                f"{rows.scan.path}: {name!r} is an amount, and other action columns hold words. "
                "Write those as numbers, or keep to one kind with dataset.columns.action=."
            )
    return np.stack([each.astype(object) for each in columns], axis=1)


def _column(rows: Rows, name: str, declared: Declared, stand_in: np.ndarray | slice) -> np.ndarray:
    numbers, *written = (each[stand_in] for each in rows.fetched.pop(f"action {name}"))
    # A code, such as 007, would not survive as a number.
    is_code, is_whole = written or np.zeros((2, 1), bool)
    space, is_number = declared.space, np.isfinite(numbers)
    kind = space.kind if space else declared.action_kind
    labels = np.array(space.labels, object).flat if isinstance(space, Discrete) else ()
    words = [label for label in labels if isinstance(label, str)]
    if kind in ("continuous", "whole"):
        return numbers
    if is_number.all() and not is_code.any() and not (words and np.size(space.labels[0]) == 1):  # type: ignore[union-attr]
        return numbers.astype(np.int64) if is_whole.all() else numbers

    cells = rows.texts(name)[stand_in].tolist()
    place = {text: index for index, text in enumerate(dict.fromkeys(cells))}
    seen, inverse = np.array(list(place), object), np.array([place[text] for text in cells])
    folded = np.array([text.casefold() for text in seen], object)
    missing = np.isin(folded, ["", *_MISSING]) & np.array([text not in words for text in seen])
    rows.refuse(missing[inverse], name, "an action (declare labels with dataset.action_labels=)")
    if kind is None and is_number.any() and not is_number.all():
        rule = "a number like the others (if they are labels, add dataset.action_kind=discrete)"
        rows.refuse(~is_number, name, rule)
    if not words and set(folded) <= {"true", "false"}:
        return (folded == "true")[inverse]
    if kind is None and (pair := lookalikes(seen)):
        rarer, usual = sorted(pair, key=lambda word: (cells.count(word), -place[word]))
        rule = f"spelled as {usual!r} is (if they differ, add dataset.action_kind=discrete)"
        rows.refuse(inverse == place[rarer], name, rule)
    if not words and is_whole.all() and all(str(int(text)) == text for text in seen):
        seen = np.array([int(text) for text in seen], object)
    return seen[inverse]
