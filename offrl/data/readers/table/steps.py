"""Tables with one row a step: CSV, TSV, Parquet and JSON Lines."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np

from offrl.data.arrays.steps import Declared
from offrl.data.arrays.values import counted
from offrl.data.readers.building import build, unused_note
from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.roles import FLAGS, find_roles, guess_roles
from offrl.data.readers.table.decimals import decimal_mark
from offrl.data.readers.table.labels import read_actions
from offrl.data.readers.table.rows import Rows
from offrl.data.readers.table.scan import Scan, connect, open_table
from offrl.errors import OffrlError

_NAME_THE_MARK = "Name the decimal mark with dataset.decimal=comma or dataset.decimal=point."


def read_table(
    path: Path, content: Path, kind: str, options: ReadOptions, declared: Declared
) -> Log:
    def roles(names: list[str]) -> int:
        words = [name for name in names if not re.fullmatch(r"[-+.,\deE]*", name)]
        return sum(
            map(bool, guess_roles(names if options.columns else words, options.columns).values())
        )

    with open_table(path, content, kind, options.encoding or "utf-8", roles) as scan:
        return _read(scan, kind, options, declared)


def read_frame(frame: Any, options: ReadOptions, declared: Declared) -> Log:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise OffrlError(f"A log is a path or a DataFrame, not a {type(frame).__name__}.")
    # An index such as (episode, step) holds columns too.
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(levels) if levels else frame).rename(columns=str)
    if twice := [*frame.columns[frame.columns.map(str.lower).duplicated()]]:
        raise OffrlError(f"The DataFrame has two columns named {twice[0]!r}. Rename or remove one.")
    with TemporaryDirectory(prefix="offrl") as scratch, connect(Path(scratch)) as connection:
        try:
            # A type guessed from a sample would round the first fraction after many whole numbers.
            connection.execute(f"SET pandas_analyze_sample = {len(frame) + 1}")
            connection.from_df(frame).write_parquet(str(content := Path(scratch, "log")))
        except duckdb.Error as error:
            raise OffrlError(f"Cannot read the DataFrame: {error}") from error
        return read_table(Path("The DataFrame"), content, "dataframe", options, declared)


def _read(scan: Scan, kind: str, options: ReadOptions, declared: Declared) -> Log:
    names = find_roles(scan.path, scan.names, options.columns)
    decimal = options.decimal or decimal_mark(
        scan, [name for role in names if role != "episode" for name in names[role]], _NAME_THE_MARK
    )
    expressions = {role: _expressions(scan, role, each, decimal) for role, each in names.items()}
    rows = Rows(scan, [name for each in names.values() for name in each], expressions)
    arrays = {role: _matrix(rows.fetched.pop(role)) for role in names.keys() & {"obs", "next_obs"}}
    arrays["action"] = read_actions(rows, names["action"], declared)
    if "episode" in names:
        ids, *lost = rows.fetched.pop("episode")
        for name, each in zip(names["episode"], lost, strict=True):
            rows.refuse(each, name, "an episode's id, stored as text if it is very long")
        arrays["episode"] = ids
    arrays |= {role: each[0] for role, each in rows.fetched.items()}
    if "time" in names and 2**53 <= np.abs(arrays["time"]).max() < 2**63:
        # A clock in nanoseconds has more digits than a float.
        arrays["time"] = rows.fetch(f"TRY_CAST({scan.columns[names['time'][0]].text} AS BIGINT)")

    used = [name for role, each in names.items() if role not in FLAGS for name in each]
    notes = scan.notes(used) + unused_note(scan.names, names, "columns")
    if rows.skipped:
        notes.append(f"Skipped as blank or as a repeated header: {counted(rows.skipped, 'row')}.")
    if decimal == "comma" and not options.decimal:
        notes.append("Numbers are read with a decimal comma.")

    def locate(role: str, row: int, column: int, value: object) -> tuple[str, object]:
        return rows.cell(row, names[role][column])

    return build(scan.path, kind, arrays, names, declared, locate, notes)


def _expressions(scan: Scan, role: str, names: list[str], decimal: str) -> list[str]:
    columns = [scan.columns[name] for name in names]
    if role == "episode":
        # An id is its text, however many digits it has. A digest spares a string for each row.
        key = f"concat_ws(chr(1), {', '.join(column.text for column in columns)})"
        lost = (
            f"{each.text} IS NULL" + f" OR NOT abs({each.sql}) < {2**53}" * each.rounded
            for each in columns
        )
        return [f"md5_number_lower({key})", *lost]
    if role == "time":
        found = [columns[0].instant(decimal)]
    elif role == "action" and len(columns) == 1:
        (column,) = columns
        code = column.matches(r"[+-]?0\d+|[+-]?\d{16,}")
        whole = column.matches(r"[+-]?\d+")
        number = f"coalesce({column.number(decimal)}, 'nan')"
        return [number, f"coalesce({code}, false)", f"coalesce({whole}, false)"]
    else:
        found = [column.value(decimal, role in FLAGS) for column in columns]
    return [f"coalesce({each}, 'nan')" for each in found]


def _matrix(columns: list[np.ndarray]) -> np.ndarray:
    """The columns side by side, in the first of these types that loses nothing."""
    with np.errstate(invalid="ignore", over="ignore"):
        exact = (
            dtype
            for dtype in (np.int32, np.float32)
            if all((each.astype(dtype) == each).all() for each in columns)
        )
        return np.stack(columns, axis=1, dtype=next(exact, np.float64), casting="unsafe")
