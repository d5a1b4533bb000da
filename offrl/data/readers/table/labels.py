"""Whether a table's action column holds numbers or words."""

import unicodedata

import numpy as np

from offrl.data.arrays.steps import Declared
from offrl.data.readers.table.rows import Rows
from offrl.data.spaces import Discrete

_MISSING = ["nan", "inf", "-inf", "null", "na", "n/a", "#n/a"]


def read_actions(rows: Rows, names: list[str], declared: Declared) -> np.ndarray:
    fetched = rows.fetched.pop("action")
    if len(names) > 1:
        return np.stack(fetched, axis=1)
    (name,), space = names, declared.space
    numbers, is_code, is_whole = fetched  # a code, such as 007, would not survive as a number
    kind = space.kind if space else declared.action_kind
    labels = space.labels if isinstance(space, Discrete) else ()
    words = [label for label in labels if isinstance(label, str)]
    is_number = np.isfinite(numbers)
    if kind == "continuous":
        return numbers
    if is_number.all() and not is_code.any() and not words:
        return numbers.astype(np.int64) if is_whole.all() else numbers

    cells = rows.texts(name).tolist()
    place = {text: index for index, text in enumerate(dict.fromkeys(cells))}
    seen, inverse = np.array(list(place), object), np.array([place[text] for text in cells])
    folded = np.array([text.casefold() for text in seen], object)
    missing = np.isin(folded, ["", *_MISSING]) & np.array([text not in words for text in seen])
    rows.refuse(missing[inverse], name, "an action (declare labels with dataset.action_labels=)")
    if kind is None and is_number.any():
        rule = "a number like the others (if they are labels, add dataset.action_kind=discrete)"
        rows.refuse(~is_number, name, rule)
    if not words and set(folded) <= {"true", "false"}:
        return (folded == "true")[inverse]
    if kind is None:
        _refuse_lookalikes(rows, name, seen.tolist(), inverse)
    if not words and is_whole.all() and all(str(int(text)) == text for text in seen):
        seen = np.array([int(text) for text in seen], object)
    return seen[inverse]


def _refuse_lookalikes(rows: Rows, name: str, seen: list[str], inverse: np.ndarray) -> None:
    """`Heat` beside `heat` is more often a slip than a second action."""
    first: dict[str, str] = {}
    for index, text in enumerate(seen):
        key = unicodedata.normalize("NFKC", text).casefold().rstrip(".\t")
        if (other := first.setdefault(key, text)) != text:
            rule = f"spelled as {other!r} is (if they differ, add dataset.action_kind=discrete)"
            rows.refuse(inverse == index, name, rule)
