"""A table file as DuckDB sees it: named columns, from which expressions can be fetched."""

import csv
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from operator import attrgetter, methodcaller
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from offrl.data.features import LIST_ITEM, LIST_WRAPPER, MOST_COLUMNS, split_list
from offrl.data.readers.formats import check_size, damaged
from offrl.data.readers.table.cells import Column, Lists, quoted
from offrl.data.readers.table.header import Header, line_of, rewrite, too_wide
from offrl.errors import OffrlError

_NUMERIC = re.compile(r"u?(tiny|small|big|huge)?int(eger)?|float|double|decimal")
_SAMPLED_CELLS = 100_000
# One value in round brackets is no list, but an accountant's negative number.
_LIST = re.compile(
    r"(tensor\(|array\()?\[.*\](.*\))?|\((?!\d{1,3}(,\d{3})+(\.\d+)?\))\S+[\s,].*\)|\{[^:]*\}", re.S
)
_SERIAL_ONLY = re.compile("quoted new lines|single threaded")
_LONGEST_LINE = 16_000_000  # bytes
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
    # Its cost grows with the square of the number of columns, and it finds nothing to share here.
    connection.execute("SET disabled_optimizers = 'common_subexpressions'")
    return connection


class Scan:
    """Parquet and JSON, whose lists and structs are spread into one column for each value."""

    kept = "true"  # whether a record is a step
    ragged = "false"  # whether it has too few or too many cells
    separator: str | None = None  # of a text file
    ends_empty = ends_late = "false"  # whether its last cell is empty, and in its place or beyond

    def __init__(self, path: Path, content: Path, connection: Any, source: str) -> None:
        self.path, self.content, self.connection, self.source = path, content, connection, source
        self.columns: dict[str, Column] = {}
        self.names: list[str] = []

    @staticmethod
    def typed(path: Path, content: Path, connection: Any, kind: str) -> "Scan":
        # Types guessed from a sample would round the first fraction after many whole numbers.
        with content.open("rb") as file:
            if kind == "json" and file.readline(2**24).split(b"},")[0].count(b'":') > MOST_COLUMNS:
                raise too_wide(path)
        json = "read_json($path, sample_size = -1, map_inference_threshold = -1)"
        scan = Scan(path, content, connection, json if kind == "json" else "read_parquet($path)")
        if (
            kind == "parquet"
            and scan.run("SELECT count(*) FROM parquet_schema($path)")[0] > 3 * MOST_COLUMNS
        ):
            raise too_wide(path)
        described = scan.run(f"SELECT * FROM {scan.source} LIMIT 0", attrgetter("description"))
        for name, dtype, *_ in described:
            scan._spread(name, '"' + name.replace('"', '""') + '"', dtype, ())
        if kind == "parquet":
            (rows,) = scan.run(f"SELECT count(*) FROM {scan.source}")
            check_size(path, 4 * rows * len(scan.names))
        return scan

    def _spread(self, name: str, sql: str, dtype: Any, lists: Lists) -> None:
        if dtype.id == "struct":
            for key, child in dtype.children:
                self._spread(f"{name}.{key}", f"{sql}[{quoted(key)}]", child, lists)
        elif dtype.id in ("list", "array"):
            length = int(self.first(f"len({sql})", f"{sql} IS NOT NULL") or 0)
            for index in range(min(length, MOST_COLUMNS + 1)):
                inner = f"{sql}[{index + 1}]", dtype.children[0][1], (*lists, (sql, length, name))
                self._spread(f"{name}[{index}]", *inner)
        else:
            sql = f"({sql} ->> '$')" if str(dtype) == "JSON" else sql
            numeric = bool(_NUMERIC.fullmatch(dtype.id))
            self.columns[name] = Column(sql, numeric, dtype.id == "double", lists)
            self.names.append(name)
        if len(self.names) > MOST_COLUMNS:
            raise too_wide(self.path)

    @cached_property
    def sample(self) -> dict[str, tuple[str | None, ...]]:
        """The first rows' cells, as text."""
        count = max(10, min(1000, _SAMPLED_CELLS // len(self.columns)))
        cells = ", ".join(column.text for column in self.columns.values())
        query = f"SELECT {cells} FROM {self.source} WHERE {self.kept} LIMIT {count}"
        found = list(zip(*self.run(query, methodcaller("fetchall")), strict=True))
        return dict(zip(self.columns, found or [()] * len(self.columns), strict=True))

    def some(self, name: str, blanks: Sequence[str] = ("",)) -> list[str]:
        """Some cells of a column that are not blank, however far down they are."""
        if found := [cell for cell in self.sample[name] if cell and cell.lower() not in blanks]:
            return found
        column = self.columns[name]
        where = f"{self.kept} AND NOT {column.is_blank(blanks)} LIMIT 100"
        return [
            cell
            for (cell,) in self.run(
                f"SELECT {column.text} FROM {self.source} WHERE {where}", methodcaller("fetchall")
            )
        ]

    def spread_lists(self) -> None:
        """A list written into a cell of text, as `[1, 2]` or `(1 2)`, becomes columns too."""
        for name, cells in list(self.sample.items()):
            filled = list(filter(None, cells))
            if (
                filled
                and all(map(_LIST.fullmatch, filled))
                and (length := len(split_list(filled[0])))
            ):
                if length + len(self.names) > MOST_COLUMNS:
                    raise too_wide(self.path)
                text = self.columns.pop(name).text
                bare = f"regexp_replace({text}, {quoted(LIST_WRAPPER)}, '', 'g')"
                sql = f"regexp_extract_all({bare}, {quoted(LIST_ITEM)})"
                parts = {
                    f"{name}[{index}]": Column(f"{sql}[{index + 1}]", lists=((sql, length, name),))
                    for index in range(length)
                }
                place = self.names.index(name)
                self.columns = self.columns | parts
                self.names = [*self.names[:place], *parts, *self.names[place + 1 :]]
                vars(self).pop("sample", None)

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
            f"max_line_size = {_LONGEST_LINE}, buffer_size = {2 * _LONGEST_LINE}, {_PARALLEL}"
        )
        super().__init__(path, content, connection, source)
        self.header, self.names, self.separator = header, header.names, header.separator
        if header.quotes_above:  # DuckDB would skip a quoted title of several lines as one
            self._rewrite()
        self.columns = {name: Column(cell) for name, cell in zip(self.names, cells, strict=False)}
        # The first test is quick, and nearly always settles it.
        filled = f"if(cell0 BETWEEN '!' AND '~', true, trim(concat({', '.join(cells)})) <> '')"
        repeat = " AND ".join(
            f"cell{index} IS NOT DISTINCT FROM {quoted(name)}"
            for index, name in list(enumerate(self.names))[1:9]
        )
        self.kept = f"({filled} AND NOT ({repeat or 'false'}))"
        self.ragged = f"({cells[width - 1]} IS NULL OR {Column(cells[width]).text} IS NOT NULL)"
        self.ends_empty = f"coalesce({cells[width - 1]} = '' AND {cells[width]} IS NULL, false)"
        self.ends_late = f"coalesce({cells[width - 1]} <> '' AND {cells[width]} = '', false)"

    def run(self, query: str, result: Callable[[Any], Any] = methodcaller("fetchone")) -> Any:
        try:
            return super().run(query, result)
        except duckdb.Error as error:
            # DuckDB reads quoted line breaks on one thread only, and only one kind of line end.
            if _SERIAL_ONLY.search(str(error)) and self.source.endswith(_PARALLEL):
                serial = self.source.removesuffix(_PARALLEL) + "parallel = false)"
                query, self.source = query.replace(self.source, serial), serial
            elif not (isinstance(error, duckdb.InvalidInputException) and self._rewrite()):
                raise
        return self.run(query, result)

    def _rewrite(self) -> bool:
        """Read from a tidy copy from now on. False if that is so already."""
        copy = self.content.with_suffix(".copy")
        if copy.exists():
            return False
        rewrite(self.content, self.header, copy)
        self.content.unlink()  # our link, or our unpacked copy, in the scratch folder
        self.content.symlink_to(copy)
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
            file.seek(-2, 2)
            tail = file.read()
            if tail == bytes(2):
                raise damaged(self.path, "it ends in zero bytes")
            if tail[1:] not in b"\r\n\0" and self.names[-1] in used:
                notes.append(
                    "The last line has no line end. If the file was cut off there, its last "
                    f"{self.names[-1]!r} is incomplete."
                )
        return notes


def explain(path: Path, content: Path, error: duckdb.Error) -> OffrlError:
    message = str(error).replace(str(content), path.name)
    if isinstance(error, duckdb.OutOfMemoryException):
        return OffrlError(f"{path} does not fit in memory. Keep fewer episodes or columns.")
    if "Maximum line size" in message:
        return OffrlError(f"{path} has a line of over 16 MB. Look for a quote that never closes.")
    # After its first line, DuckDB's message mixes the reason with the file's own text.
    first, *rest = message.split("\n")
    reasons = [line for line in rest if line.startswith(("Expected", "Maximum", "Value with"))]
    cause = ": ".join([first.split("Error: ", 1)[-1], *reasons[:1]])
    return damaged(path, cause.strip()[:300])
