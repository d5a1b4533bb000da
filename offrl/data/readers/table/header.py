"""Finding the header of a text table: the line, and the separator, that name the most roles."""

import csv
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from offrl.errors import OffrlError

_SEPARATORS = ",;\t|"
_MOST_LINES, _MOST_CHARACTERS = 100, 2**20


@dataclass(frozen=True)
class Header:
    above: int  # lines before it
    separator: str
    names: list[str]
    encoding: str
    quotes_above: bool = False


def _open(content: Path, encoding: str) -> TextIO:
    return content.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding)


def not_text(path: Path, encoding: str) -> OffrlError:
    return OffrlError(
        f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding with "
        "dataset.encoding=utf-16 or dataset.encoding=latin-1."
    )


def find_header(
    path: Path, content: Path, encoding: str, roles: Callable[[list[str]], int]
) -> Header:
    with _open(content, encoding) as file:
        lines = file.read(_MOST_CHARACTERS).split("\n")[:_MOST_LINES]
    if "\0" in lines[0]:
        raise not_text(path, encoding)
    best, most = Header(0, ",", [], encoding), (-1, False)
    for above, line in enumerate(lines):
        for separator in _SEPARATORS:
            try:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            except csv.Error:
                continue
            names = [re.sub(r"^#\s+", "", cell.strip()) for cell in cells]  # as numpy writes it
            while names and not names[-1]:
                names.pop()
            score = roles(names) * (len(names) > 1), len(names) > 2
            if score > most:
                quotes = '"' in "".join(lines[:above])
                best, most = Header(above, separator, names, encoding, quotes), score
        if most[0] >= 4:
            break
    return best


def rewrite(content: Path, header: Header, target: Path) -> None:
    """Copy the table with one kind of line end, and with plain lines above the header."""
    with _open(content, header.encoding) as file, target.open("w", encoding=header.encoding) as to:
        to.writelines("#\n" for _ in islice(file, header.above))
        shutil.copyfileobj(file, to)


def line_of(content: Path, header: Header, record: int) -> int:
    """The line on which a record ends. Like DuckDB, this counts no empty line as a record."""
    with _open(content, header.encoding) as file:
        reader = csv.reader(islice(file, header.above + 1, None), delimiter=header.separator)
        next(islice(filter(None, reader), record, None), None)
        return header.above + 1 + reader.line_num
