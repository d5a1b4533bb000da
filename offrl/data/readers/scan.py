"""A table file as DuckDB sees it: named columns, from which expressions can be fetched."""

import csv
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter, methodcaller
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from offrl.data.readers.cells import Column, quoted
from offrl.data.readers.formats import check_size, damaged
from offrl.data.readers.header import Header, line_of
from offrl.errors import OffrlError

_NUMERIC = re.compile(r"u?(tiny|small|big|huge)?int(eger)?|float|double|decimal")
_MOST_COLUMNS = 20_000
_PARALLEL = "parallel = true)"


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(scratch),
        }
    )
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return connection


class Scan:
    """Parquet and JSON, whose lists and structs are spread into one column for each value."""

    kept = "true"  # whether a record is a step
    ragged = "false"  # whether it has too few or too many cells

    def __init__(self, path: Path, content: Path, connection: Any, source: str) -> None:
        self.path, self.content, self.connection, self.source = path, content, connection, source
        self.columns: dict[str, Column] = {}
        self.names: list[str] = []

    @staticmethod
    def typed(path: Path, content: Path, connection: Any, kind: str) -> "Scan":
        # Types guessed from a sample would round the first fraction after many whole numbers.
        json = "read_json($path, sample_size = -1, map_inference_threshold = -1)"
        scan = Scan(path, content, connection, json if kind == "json" else "read_parquet($path)")
        described = scan.run(f"SELECT * FROM {scan.source} LIMIT 0", attrgetter("description"))
        for name, dtype, *_ in described:
            scan._spread(name, '"' + name.replace('"', '""') + '"', dtype, ())
        if kind == "parquet":
            (rows,) = scan.run(f"SELECT count(*) FROM {scan.source}")
            check_size(path, 4 * rows * len(scan.names))
        return scan

    def _spread(self, name: str, sql: str, dtype: Any, lists: tuple[tuple[str, int], ...]) -> None:
        if dtype.id == "struct":
            for key, child in dtype.children:
                self._spread(f"{name}.{key}", f"{sql}[{quoted(key)}]", child, lists)
        elif dtype.id in ("list", "array"):
            length = int(self.first(f"len({sql})", f"{sql} IS NOT NULL") or 0)
            for index in range(min(length, _MOST_COLUMNS + 1)):
                inner = f"{sql}[{index + 1}]", dtype.children[0][1], (*lists, (sql, length))
                self._spread(f"{name}[{index}]", *inner)
        else:
            sql = f"({sql} ->> '$')" if str(dtype) == "JSON" else sql
            self.columns[name] = Column(sql, bool(_NUMERIC.fullmatch(dtype.id)), lists)
            self.names.append(name)
        if len(self.names) > _MOST_COLUMNS:
            raise OffrlError(
                f"{self.path} has over {_MOST_COLUMNS:,} values a row. Use npz or hdf5."
            )

    def run(self, query: str, result: Callable[[Any], Any] = methodcaller("fetchone")) -> Any:
        return result(self.connection.execute(query, {"path": str(self.content)}))

    def first(self, expression: str, where: str = "true", skip: int = 0) -> Any:
        query = f"SELECT {expression} FROM {self.source} WHERE {where} LIMIT 1 OFFSET {skip}"
        return (self.run(query) or [None])[0]

    def fetch(self, expressions: list[str]) -> list[np.ndarray]:
        """One array for each expression, with an entry for each record."""
        selected = ", ".join(f"{each} AS result{index}" for index, each in enumerate(expressions))
        arrays = self.run(f"SELECT {selected} FROM {self.source}", methodcaller("fetchnumpy"))
        return list(arrays.values())

    def place(self, row: int, record: int) -> str:
        return f"row {row + 1}"

    def notes(self, used: list[str]) -> list[str]:
        return []


class TextScan(Scan):
    """CSV and its kin. Every cell is taken as text, so that nothing is rounded or merged."""

    def __init__(self, path: Path, content: Path, connection: Any, header: Header) -> None:
        width = len(header.names)
        cells = [f"cell{index}" for index in range(width + 1)]  # one spare, to notice a long row
        types = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
        # An empty cell is '' and a missing one NULL, since no real cell is this `nullstr`.
        source = (
            f"read_csv($path, auto_detect = false, header = false, skip = {header.above + 1}, "
            f"delim = {quoted(header.separator)}, quote = '\"', escape = '\"', "
            f"columns = {{{types}}}, null_padding = true, nullstr = {quoted(chr(1))}, "
            f"encoding = {quoted(header.encoding)}, {_PARALLEL}"
        )
        super().__init__(path, content, connection, source)
        self.header, self.names = header, header.names
        self.columns = {name: Column(cell) for name, cell in zip(self.names, cells, strict=False)}
        filled = f"coalesce({', '.join(Column(cell).text for cell in cells)}) IS NOT NULL"
        repeat = " AND ".join(
            f"cell{index} IS NOT DISTINCT FROM {quoted(name)}"
            for index, name in list(enumerate(self.names))[1:]
        )
        self.kept = f"({filled} AND NOT ({repeat or 'false'}))"
        self.ragged = f"({cells[width - 1]} IS NULL OR {Column(cells[width]).text} IS NOT NULL)"

    def run(self, query: str, result: Callable[[Any], Any] = methodcaller("fetchone")) -> Any:
        try:
            return super().run(query, result)
        except duckdb.Error as error:
            # DuckDB reads quoted line breaks on one thread only, and only one kind of line end.
            if "quoted new lines" in str(error) and self.source.endswith(_PARALLEL):
                serial = self.source.removesuffix(_PARALLEL) + "parallel = false)"
                query, self.source = query.replace(self.source, serial), serial
            elif not (isinstance(error, duckdb.InvalidInputException) and self._even_line_ends()):
                raise
        return self.run(query, result)

    def _even_line_ends(self) -> bool:
        even, encoding = self.content.with_name("even"), self.header.encoding
        if even.exists():
            return False
        with self.content.open(encoding=encoding) as mixed, even.open("w", encoding=encoding) as to:
            shutil.copyfileobj(mixed, to)
        self.content.unlink()  # a link or a copy in the scratch folder
        self.content.symlink_to(even)
        return True

    def place(self, row: int, record: int) -> str:
        with suppress(csv.Error, UnicodeError):
            return f"row {row + 1} (line {line_of(self.content, self.header, record)})"
        return f"row {row + 1}"

    def notes(self, used: list[str]) -> list[str]:
        notes = []
        if self.header.above:
            notes.append(f"The header is line {self.header.above + 1}. What is above is skipped.")
        with self.content.open("rb") as file:
            file.seek(-1, 2)
            if file.read() not in b"\r\n\0" and self.names[-1] in used:
                notes.append(
                    "The last line has no line end. If the file was cut off there, its last "
                    f"{self.names[-1]!r} is incomplete."
                )
        return notes


def explain(path: Path, content: Path, error: duckdb.Error) -> OffrlError:
    message = str(error).replace(str(content), path.name)
    if isinstance(error, duckdb.OutOfMemoryException):
        return OffrlError(f"{path} does not fit in memory. Keep fewer episodes or columns.")
    lines = [line for line in message.split("\n")[:4] if not line.startswith("Original Line")]
    cause = " ".join(lines).split("Possible ")[0].split("LINE ")[0].split("Error: ", 1)[-1]
    return damaged(path, cause.strip()[:300])
