"""Finding the header of a text table, below any titles, and the separator of its cells."""

import csv
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from offrl.data.features import MOST_COLUMNS
from offrl.errors import OffrlError

_SEPARATORS = ",;\t|"
_MOST_LINES, _MOST_CHARACTERS = 200, 2**21
_FIGURE = re.compile(r"[-+−]?[\d.,]*\d[-+.,:/\deE ]*")  # a number or a date


@dataclass(frozen=True)
class Header:
    above: int  # lines before it
    separator: str
    names: list[str]
    quotes_above: bool = False


def _open(content: Path) -> TextIO:
    return content.open(encoding="utf-8-sig")


def too_wide(path: Path) -> OffrlError:
    return OffrlError(
        f"{path} has over {MOST_COLUMNS:,} values a row, which is the limit. Use npz or hdf5."
    )


def find_header(path: Path, content: Path, roles: Callable[[list[str]], int]) -> Header:
    """Of the lines down to the first row of data, the one that names the most roles."""
    with _open(content) as file:
        lines = file.read(_MOST_CHARACTERS).split("\n")[:_MOST_LINES]
    if "\0" in lines[0]:
        raise UnicodeError
    found = [
        each for separator in _SEPARATORS for each in _candidates(path, lines, separator, roles)
    ]
    if not found:
        return Header(0, ",", [lines[0].strip()[:200]])
    (_, wordy, _), header = max(found, key=lambda each: each[0])
    if not wordy:
        raise OffrlError(
            f"{path}: The file has no header, since line {header.above + 1} holds values. Add a "
            "first line that names the columns, such as obs_0,obs_1,action,reward,done."
        )
    return header


def _candidates(
    path: Path, lines: list[str], separator: str, roles: Callable[[list[str]], int]
) -> Iterator[tuple[tuple[int, bool, int], Header]]:
    rows = []
    for line in lines:
        try:
            rows.append(next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
        except csv.Error:
            rows.append([])
    widths = Counter(len(cells) for cells in rows[len(rows) // 2 :] + rows if len(cells) > 1)
    if max(widths, default=0) > MOST_COLUMNS + 1:
        raise too_wide(path)
    for above, cells in enumerate(rows):
        names = [re.sub(r"^#\s+", "", cell.strip()) for cell in cells]  # as numpy writes it
        while names and not names[-1]:
            names.pop()
        if len(names) < 2:
            continue
        filled, named = sum(map(bool, names)), roles(names)
        # A title or a line of settings has fewer cells than the table.
        full = filled >= 0.6 * widths.most_common(1)[0][0] or filled > max(3, len(cells) / 2)
        is_data = named < 2 and any(map(_FIGURE.fullmatch, names))
        if full or named >= 2:
            header = Header(above, separator, names, '"' in "".join(lines[:above]))
            yield (0 if is_data else named, not is_data, filled), header
        if named >= 4 or (full and is_data and sum(map(bool, rows[above - 1])) >= filled and above):
            return


def rewrite(content: Path, header: Header, target: Path) -> None:
    """Copy the table with one kind of line end, and with plain lines above the header."""
    with _open(content) as file, target.open("w", encoding="utf-8") as to:
        to.writelines("#\n" for _ in islice(file, header.above))
        shutil.copyfileobj(file, to)


def line_of(content: Path, header: Header, record: int) -> int:
    """The line on which a record ends. Like DuckDB, this counts no empty line as a record."""
    with _open(content) as file:
        reader = csv.reader(islice(file, header.above + 1, None), delimiter=header.separator)
        next(islice(filter(None, reader), record, None), None)
        return header.above + 1 + reader.line_num
