"""A table's observations: amounts with gaps, and categories."""

import re
from collections.abc import Sequence
from operator import methodcaller

import numpy as np

from offrl.data.features import BLANK_NUMBERS, BLANKS, MOST_CATEGORIES, Feature, Label
from offrl.data.readers.categories import as_label, check_count, coded, lookalikes
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.roles import declared_categories
from offrl.data.readers.table.cells import digest
from offrl.data.readers.table.dates import are_clocks, are_dates
from offrl.data.readers.table.rows import Rows
from offrl.data.readers.table.scan import Scan
from offrl.errors import OffrlError

_FIGURE = r"[-+−$€£¥\s]*[\d.,'\u2019\s]*\d[.,]?(e[-+]?\d+)?"
NUMBER = re.compile(rf"{_FIGURE}[$€£¥\s]*|true|false|[-+]?inf", re.I)
_WITH_UNIT = re.compile(rf"\({_FIGURE}\)|{_FIGURE}\s*(%|°.?|[^\W\d][\w/]{{0,4}})", re.I)
_PACKED = re.compile(r"(?=.*\d\.\d).*\d\s*[|;,].*\d.*", re.S)  # several numbers in one cell
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")
_FEW = 8  # different values such as `1st` or `5 kg` that may well be categories
_KEPT_FIRST = 5000  # rows, in which all categories usually occur


class ObservationColumns:
    """Decides what each is from some of its cells, and then reads them all."""

    def __init__(self, scan: Scan, names: dict[str, list[str]], options: ReadOptions) -> None:
        self.scan, self.options = scan, options
        self.roles = {role: names[role] for role in ("obs", "next_obs") if role in names}
        missing = options.missing or []
        self.spelled = [each.lower() for each in missing if isinstance(each, str)]
        self.fillers = [str(as_label(each)) for each in missing if not isinstance(each, str)]
        self.declared = declared_categories(scan.path, names["obs"], options.columns)
        self.is_category = [name in self.declared or self._in_words(name) for name in names["obs"]]

    def _in_words(self, name: str) -> bool:
        if self.scan.columns[name].numeric:
            return False
        cells = self.scan.some(name, [*BLANK_NUMBERS, *self.spelled])
        if 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= len(cells):
            return False
        measured = {cell for cell in cells if _WITH_UNIT.fullmatch(cell) or _PACKED.fullmatch(cell)}
        if are_dates(cells) or are_clocks(cells) or len(measured) > min(_FEW, len({*cells}) - 1):
            raise OffrlError(
                f"{self.scan.path}: the column {name!r} holds values such as {cells[0]!r}, which "
                "are neither plain numbers nor names. Write them as numbers, or leave it out of "
                "dataset.columns.obs. If they are names, add it to dataset.columns.categories."
            )
        return True

    def numbers(self) -> list[str]:
        """The columns that a decimal mark matters for."""
        pairs = (zip(names, self.is_category, strict=False) for names in self.roles.values())
        return [name for each in pairs for name, category in each if not category]

    def _word(self, name: str) -> str:
        """SQL for a cell's digest, and for its category's name or NULL."""
        column = self.scan.columns[name]
        blank = column.is_blank([*BLANKS, *self.spelled, *self.fillers])
        return f"({digest(column.raw)}, if({blank}, NULL, {column.word}))"

    def cells(self, decimal: str) -> dict[str, list[str]]:
        """SQL by role. A missing number is NaN, and a cell that is no number infinite."""

        def cell(name: str, is_category: bool) -> str:
            column = self.scan.columns[name]
            if is_category:
                return digest(column.raw)
            blank = column.is_blank([*BLANK_NUMBERS, *self.spelled])
            return f"coalesce({column.amount.value(decimal)}, if({blank}, 'nan', 'inf')::DOUBLE)"

        if len({*map(len, self.roles.values())}) > 1:
            raise OffrlError(
                f"{self.scan.path} must have one next observation for each observation."
            )
        return {role: [*map(cell, names, self.is_category)] for role, names in self.roles.items()}

    def read(self, rows: Rows) -> tuple[dict[str, np.ndarray], list[Feature]]:
        features = list(map(Feature, self.roles["obs"]))
        for index in np.flatnonzero(self.is_category):
            digests = [rows.fetched[role][index] for role in self.roles]
            seen = np.unique(digests)
            if len(seen) > 2 * MOST_CATEGORIES:  # more than spaces and blanks would explain
                check_count(features[index].name, len(seen))
            labels = self._labels(
                rows, [names[index] for names in self.roles.values()], seen.tolist()
            )
            features[index], places = coded(features[index].name, labels)
            for role, codes in zip(self.roles, places[np.searchsorted(seen, digests)], strict=True):
                rows.fetched[role][index] = codes
        return {role: _matrix(rows.fetched.pop(role)) for role in self.roles}, features

    def _labels(self, rows: Rows, names: list[str], digests: list[int]) -> Sequence[Label | None]:
        scan, words = self.scan, ", ".join(map(self._word, names))
        for limit in (f"LIMIT {_KEPT_FIRST}", ""):
            cells = f"SELECT unnest([{words}]) AS word FROM {scan.source} WHERE {scan.kept} {limit}"
            query = f"SELECT DISTINCT word[1], word[2] FROM ({cells})"
            if (texts := dict(scan.run(query, methodcaller("fetchall")))).keys() >= {*digests}:
                break
        found = [texts[digest] for digest in digests]
        given = sorted({*filter(None, found)})
        if all(map(_PLAIN_NUMBER.fullmatch, given)):
            return [text and as_label(float(text)) for text in found]
        if not self.options.spellings and (pair := lookalikes(given)):
            for name in names:
                cells_of = rows.texts(name)
                rarer, usual = sorted(pair, key=lambda word: (cells_of == word).sum())
                rule = f"spelled as {usual!r} is (if they differ, add dataset.spellings=distinct)"
                rows.refuse(cells_of == rarer, name, rule)
            raise OffrlError(f"{scan.path} has both {pair[0]!r} and {pair[1]!r}. Spell them alike.")
        return found


def _matrix(columns: list[np.ndarray]) -> np.ndarray:
    """The columns side by side, in the first of these types that loses nothing."""
    with np.errstate(invalid="ignore", over="ignore"):
        exact = (
            dtype
            for dtype in (np.int32, np.float32)
            if all(np.array_equal(each.astype(dtype), each, equal_nan=True) for each in columns)
        )
        return np.stack(columns, axis=1, dtype=next(exact, np.float64), casting="unsafe")
