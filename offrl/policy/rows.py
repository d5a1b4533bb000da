"""A user's raw rows, as the numbers that a dataset would store."""

from collections.abc import Mapping
from numbers import Real
from typing import Any
from unicodedata import normalize

import numpy as np
import torch
from torch import Tensor, nn

from offrl.data.features import ANSWERS, BLANK_NUMBERS, BLANKS, Feature, Features, split_list
from offrl.errors import OffrlError, unknown

UNKNOWN = -1.0  # the position of a word that is not among the categories


def vocabulary(column: Feature, features: Features) -> dict[str, float]:
    """Each spelling's position among the categories, or NaN for those that mean "missing"."""
    blanks = [form for each in BLANKS for form in (each, each.upper(), each.title())] + ["NaN"]
    words: dict[str, float] = dict.fromkeys([*blanks, *map(_text, features.missing)], np.nan)
    return words | {str(label): float(place) for place, label in enumerate(column.categories)}


class Codes(nn.Module):
    """[n, C] in 64 bits, with words as their positions -> shifted codes, and which are refused."""

    def __init__(self, features: Features) -> None:
        super().__init__()
        self.columns = columns = features.columns
        self.origins = torch.tensor([each.origin for each in columns], dtype=torch.float64)
        self.gaps, self.words = (
            torch.tensor([getattr(each, name) for each in columns]) for name in ("gaps", "in_words")
        )
        self.masks = torch.tensor([each.allows is not None for each in columns])
        self.fillers = [each for each in features.missing if not isinstance(each, str)]

    def forward(self, numbers: Tensor) -> tuple[Tensor, Tensor]:
        gap = numbers.isnan()
        for filler in self.fillers:
            gap = gap | (~self.words & ~self.masks & (numbers == filler))
        codes = (numbers - self.origins).float()
        refused = (
            ~codes.isfinite() | (self.words & (codes < 0)) | (self.masks & (codes * codes != codes))
        )
        for index, column in enumerate(self.columns):
            if column.categories and not column.in_words:
                same = numbers[:, index, None] == numbers.new_tensor(column.categories)
                here = torch.arange(len(self.columns)) == index
                codes = torch.where(here, same.float().argmax(-1, keepdim=True).float(), codes)
                refused = refused | (here & ~same.any(-1, keepdim=True))
        return torch.where(gap, torch.nan, codes), (gap & ~self.gaps) | (~gap & refused)


def table(obs: Any, features: Features, named: bool) -> tuple[np.ndarray, bool]:
    """The cells [n, C] of any form of observations, and whether it was a single one."""
    names = [column.name for column in features.columns]
    if getattr(getattr(obs, "dtype", None), "names", None):
        obs = {name: obs[name] for name in obs.dtype.names}
    if isinstance(obs, list | tuple) and obs and all(isinstance(row, Mapping) for row in obs):
        return np.vstack([table(row, features, named)[0] for row in obs]), False
    if hasattr(obs, "keys") and (named or isinstance(obs, Mapping)):
        found = [_column(obs, name) for name in names]
        if lacking := [name for name, each in zip(names, found, strict=True) if each is None]:
            raise OffrlError(f"The observation lacks {lacking}.")
        if len({np.shape(each) for each in found}) > 1:
            raise OffrlError("The columns of the observations differ in length.")
        obs = np.stack(found, -1)
    cells = np.array(
        obs, None if getattr(obs, "dtype", None) is not None else object, ndmin=1, copy=None
    )
    if cells.ndim > 2 or cells.shape[-1] != len(names):
        size = len(names)
        raise OffrlError(f"Observations must have shape ({size},) or (n, {size}): {cells.shape}.")
    return cells.reshape(-1, len(names)), cells.ndim == 1


def _column(obs: Any, name: str) -> Any:
    """`state[0]` and `state.speed` may also be given inside a list or a mapping `state`."""
    if name in obs:
        values = np.asarray(obs[name], None if hasattr(obs[name], "dtype") else object)
        return values if values.dtype.kind in "biuf" else values.astype(object)
    outer, mark, inner = name.rpartition("[" if name.endswith("]") else ".")
    if not mark or outer not in obs:
        return None
    key: Any = int(inner[:-1]) if mark == "[" else inner

    def part(cell: Any) -> Any:
        cell = split_list(cell) if isinstance(cell, str) else cell
        return cell.get(key) if isinstance(cell, Mapping) else cell[key]

    whole = obs[outer]
    single = isinstance(whole, str | Mapping) or isinstance(next(iter(whole)), Real)
    return np.array(part(whole) if single else [*map(part, whole)], object)


def as_numbers(cells: np.ndarray, features: Features) -> np.ndarray:
    """[n, C] for `Codes`."""
    if cells.dtype.kind in "biuf" and not any(each.in_words for each in features.columns):
        return cells.astype(float)
    found = np.empty(cells.shape)
    for index, column in enumerate(features.columns):
        given = cells[:, index].tolist()
        words = vocabulary(column, features) if column.in_words else {}
        known = {
            cell: words.get(_text(cell), UNKNOWN) if words else _number(cell, features)
            for cell in set(given)
        }
        found[:, index] = [known[cell] for cell in given]
    return found


def _text(cell: Any) -> str:
    whole = isinstance(cell, float) and cell.is_integer()
    return "" if cell is None else normalize("NFC", str(int(cell) if whole else cell).strip())


def _number(cell: Any, features: Features) -> float:
    """Infinite if it is none, which is refused."""
    text = _text(cell).casefold()
    if text in BLANK_NUMBERS or text in (str(each).casefold() for each in features.missing):
        return np.nan
    try:
        return float(ANSWERS.get(text, text))
    except ValueError:
        return np.inf


def refusal(cell: Any, column: Feature, is_gap: bool) -> OffrlError:
    if is_gap:
        return OffrlError(f"{column.name!r} is missing or NaN, and in the log it never was.")
    if column.categories:
        return unknown(f"{column.name!r} category", _text(cell), map(str, column.categories))
    rule = "a finite number" if column.allows is None else "true or false"
    return OffrlError(f"{column.name!r} is {cell!r}, but must be {rule}.")
