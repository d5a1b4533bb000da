"""One table from a log's files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from offrl.data.arrays.values import listed
from offrl.data.readers.table.cells import Column, quoted
from offrl.data.readers.table.header import find_header
from offrl.data.readers.table.rows import Rows
from offrl.data.readers.table.scan import Scan, TextScan, connect, explain
from offrl.data.readers.unpacking import Plain, not_text
from offrl.errors import OffrlError

FILE = "file of the log"  # the column that numbers them, where there are several


@contextmanager
def _explained(path: Path, content: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise explain(path, content, error) from error
    except UnicodeError as error:
        raise not_text(path, "utf-8") from error


@contextmanager
def open_table(path: Path, parts: list[Plain], roles: Callable[[list[str]], int]) -> Iterator[Scan]:
    """`roles` counts what a line would name if it were the header."""

    def scan(part: Plain) -> Scan:
        if part.kind == "csv":
            header = find_header(part.path, part.content, roles)
            return TextScan(part.path, part.content, connection, header)
        return Scan.typed(part.path, part.content, connection, part.kind)

    with _explained(path, parts[0].content), connect(parts[0].content.parent) as connection:
        table = scan(parts[0]) if len(parts) == 1 else _Joined(path, parts, connection, scan)
        table.spread_lists()
        yield table


class _Joined(Scan):
    """Each file is read by itself, with its own header, and copied into one table."""

    def __init__(
        self, path: Path, parts: list[Plain], connection: Any, scan: Callable[[Plain], Scan]
    ) -> None:
        (folder := parts[0].content.with_name("joined")).mkdir()
        source = "read_parquet($path || '/*', union_by_name = true)"
        super().__init__(path, folder, connection, source)
        self.files: list[tuple[Scan, np.ndarray]] = []
        for part in parts:
            with _explained(part.path, part.content):
                self._add(scan(part))
        if not self.files:
            raise OffrlError(f"{path} is empty: its files have no rows.")
        self.counts = np.cumsum([len(records) for _, records in self.files])
        for index, name in enumerate(self.names):
            own = [each.columns[name] for each, _ in self.files]
            numeric, rounded = all(each.numeric for each in own), any(each.rounded for each in own)
            self.columns[name] = Column(f"cell{index}", numeric, numeric and rounded)
        self.columns[FILE] = Column("number", numeric=True)

    def _add(self, own: Scan) -> None:
        if own.first("1", own.kept) is None:
            return  # a day on which nothing was logged
        self.names, self.separator = self.names or own.names, self.separator or own.separator
        if odd := {*own.names} ^ {*self.names}:
            raise OffrlError(
                f"{own.path} and {self.files[0][0].path} differ in the columns "
                f"{listed(sorted(odd))}. The files of one log must have the same."
            )
        records, number = Rows(own, own.names, {}).records, len(self.files)
        cells = ", ".join(
            f"{own.columns[name].sql} AS cell{index}" for index, name in enumerate(self.names)
        )
        target = quoted(str(self.content / f"{number:09}"))
        query = f"SELECT {cells}, {number} AS number FROM {own.source} WHERE {own.kept}"
        own.run(f"COPY ({query}) TO {target} (FORMAT parquet)")
        self.files.append((own, records))

    def place(self, row: int, record: int) -> str:
        own, records = self.files[number := int(np.searchsorted(self.counts, row, side="right"))]
        row -= self.counts[number] - len(records)
        return f"in {own.path.name}, {own.place(row, int(records[row]))}"

    def notes(self, used: list[str]) -> list[str]:
        return [f"{len(self.files):,} files are read as one log, in the order of their names."]
