"""A delimited text file as columns of text, in which every cell knows its row."""

import glob
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from offrl.errors import OffrlError


@dataclass(frozen=True)
class Column:
    path: Path
    name: str
    cells: list[str]
    rows: list[int]  # the number of each cell's row

    def error(self, index: int, problem: str) -> OffrlError:
        shown = repr(self.cells[index]) if self.cells[index] else "the empty cell"
        return OffrlError(
            f"{self.path}, row {self.rows[index]}, column '{self.name}': {shown} {problem}"
        )


def read_columns(path: Path, is_header: Callable[[list[str]], bool]) -> list[Column]:
    """The columns below the header, which is the first row if none passes `is_header`."""
    records = _records(path)
    filled = {row: cells for row, cells in enumerate(records, start=1) if any(cells)}
    top = next((row for row, cells in filled.items() if is_header(cells)), min(filled, default=0))
    body = {row: cells for row, cells in filled.items() if row > top}
    if not body:
        raise OffrlError(f"{path} has no rows of data. Give a header and at least two rows.")
    names = filled[top]
    width = max(index for index, name in enumerate(names, start=1) if name)
    usual = max(len(names), min(map(len, body.values())))  # all rows may end in a separator
    for row, cells in body.items():
        if not width <= len(cells) <= usual or any(cells[width:]):
            raise OffrlError(
                f"{path}, row {row}: there are {len(cells)} cells for the {width} columns up to "
                f"'{names[width - 1]}'. Complete or remove the row, and put quotes around any "
                "value that holds the separator."
            )
    return [
        Column(path, name, [cells[index] for cells in body.values()], list(body))
        for index, name in enumerate(names[:width])
    ]


def _records(path: Path) -> list[list[str]]:
    import duckdb

    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            # Left to itself, DuckDB takes all that stands above a ragged row for a title. Here it
            # keeps every row, and None marks a cell that is absent rather than empty.
            records = database.read_csv(
                glob.escape(str(path)),
                header=False,
                comment="",
                all_varchar=True,
                null_padding=True,
                na_values="\x01",
                sample_size=-1,
                parallel=False,
            ).fetchall()
    except (duckdb.Error, UnicodeDecodeError) as error:
        cause = " ".join(re.split("Possible|The search space", str(error))[0].split())[:400]
        raise OffrlError(
            f"Cannot read {path}. Save it as CSV in UTF-8, with one kind of line ending and the "
            f"same number of cells in every row. ({cause})"
        ) from error
    return [[cell.strip() for cell in record if cell is not None] for record in records]
