"""Observations that are names or codes, and not amounts."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from offrl.data.features import MOST_CATEGORIES, Feature, Label
from offrl.errors import OffrlError


def check_count(name: str, count: int) -> None:
    if count > MOST_CATEGORIES:
        raise OffrlError(
            f"The column {name!r} has {count:,} different values, and the limit for a category is "
            f"{MOST_CATEGORIES:,}. Group them, or leave it out of dataset.columns.obs."
        )


def coded(name: str, labels: Sequence[Label | None]) -> tuple[Feature, np.ndarray]:
    """The column's categories in order, and the position of each of `labels`. None is missing."""
    categories = sorted({each for each in labels if each is not None})
    check_count(name, len(categories))
    places: dict[Label | None, int] = {label: place for place, label in enumerate(categories)}
    positions = np.array([places.get(each, np.nan) for each in labels], np.float32)
    return Feature(name, tuple(categories)), positions


def code_columns(
    arrays: dict[str, np.ndarray], names: list[str], wanted: set[str]
) -> list[Feature]:
    """Turns the `wanted` columns of numbers into positions, in place."""
    features = list(map(Feature, names))
    roles = [role for role in ("obs", "next_obs") if role in arrays]
    for index in (index for index, name in enumerate(names) if name in wanted):
        arrays |= {
            role: arrays[role].reshape(len(arrays[role]), -1).astype(float) for role in roles
        }
        seen, inverse = np.unique([arrays[role][:, index] for role in roles], return_inverse=True)
        features[index], places = coded(names[index], [*map(as_label, seen.tolist())])
        for role, codes in zip(roles, places[inverse], strict=True):
            arrays[role][:, index] = codes
    return features


def as_label(number: float) -> Any:
    return None if number != number else int(number) if number.is_integer() else number


def lookalikes(words: Iterable[str]) -> tuple[str, str] | None:
    """`Heat` beside `heat` is more often a slip than a second thing."""
    first: dict[str, str] = {}
    for word in words:
        key = unicodedata.normalize("NFKC", word).casefold().rstrip(".\t")
        if first.setdefault(key, word) != word:
            return first[key], word
    return None
