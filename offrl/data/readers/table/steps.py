"""A table with one row a step, as the arrays of its roles."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from offrl.data.arrays.steps import Declared
from offrl.data.arrays.values import counted
from offrl.data.features import BLANK_NUMBERS
from offrl.data.readers.building import Found, build, unused_note
from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.roles import FLAGS, MissingRolesError, find_roles, guess_roles
from offrl.data.readers.table.cells import Column, digest
from offrl.data.readers.table.choosing import (
    Names,
    choose_time,
    drop_empty,
    refuse_overlap,
    time_of_day,
)
from offrl.data.readers.table.dates import (
    are_clocks,
    are_dates,
    past_midnight,
    quick_times,
    read_times,
)
from offrl.data.readers.table.decimals import decimal_mark
from offrl.data.readers.table.labels import action_cells, read_actions
from offrl.data.readers.table.observations import ObservationColumns
from offrl.data.readers.table.opening import FILE, open_table
from offrl.data.readers.table.proposal import proposal
from offrl.data.readers.table.rows import Rows
from offrl.data.readers.table.scan import Scan
from offrl.data.readers.unpacking import Plain

_NAME_THE_MARK = "Name the decimal mark with dataset.decimal=comma or dataset.decimal=point."
_NAME_THE_ORDER = (
    "add dataset.dates=day_first or dataset.dates=month_first, or keep the file's order with "
    "dataset.columns.time=null"
)


def read_table(
    path: Path, parts: list[Plain], options: ReadOptions, declared: Declared, typed: list[str]
) -> Log:
    """`typed` is how the user named the log."""

    def roles(names: list[str]) -> int:
        words = [name for name in names if not re.fullmatch(r"[-+.,\deE]*", name)]
        found = guess_roles(names if options.columns else words, options.columns)
        return sum(map(bool, found.values()))

    with open_table(path, parts, roles) as scan:
        try:
            names = find_roles(scan.path, scan.names, options.columns)
        except MissingRolesError:
            raise proposal(scan, options, typed) from None
        notes = list(dict.fromkeys(note for part in parts for note in part.notes))
        return build(_read(scan, parts[0].kind, names, options, declared, notes), options, declared)


def _read(
    scan: Scan, kind: str, names: Names, options: ReadOptions, declared: Declared, notes: list[str]
) -> Found:
    drop_empty(scan, names, notes)
    guessed = choose_time(scan, names, options)
    used = [name for each in names.values() for name in each]
    notes += scan.notes([name for role in names.keys() - {*FLAGS} for name in names[role]])
    notes += unused_note(scan.names, names, "columns")
    if len(names.get("time", [])) == 2:
        day, clock = sorted(names["time"], key=lambda name: not are_dates(scan.some(name)))
        texts = f"{scan.columns[day].text}, {time_of_day(scan, clock)}"
        names["time"] = [" and ".join(names["time"])]
        scan.columns[names["time"][0]] = Column(f"concat_ws(' ', {texts})")
        del scan.sample
    if FILE in scan.columns and not names.keys() & {"episode", "time"}:
        names["episode"] = [FILE]  # nothing says that one file carries on from another

    obs = ObservationColumns(scan, names, options)
    amounts = names.keys() & {"reward", "cost", "action_prob"}
    marked = [*obs.numbers(), *(name for role in (*amounts, "action") for name in names[role])]
    decimal = options.decimal or decimal_mark(scan, marked, _NAME_THE_MARK)
    cells = obs.cells(decimal)
    cells |= {f"action {name}": action_cells(scan, name, decimal) for name in names["action"]}
    for role in amounts | (names.keys() & {*FLAGS, "allowed"}):
        values = (
            scan.columns[name].amount.value(decimal, role not in amounts) for name in names[role]
        )
        cells[role] = [f"coalesce({each}, 'nan')" for each in values]
    if "episode" in names:
        cells["episode"] = _id_cells([scan.columns[name] for name in names["episode"]])
    for name in names.get("time", []):
        cells["time"] = [*filter(None, [quick_times(scan.columns[name], scan.some(name), decimal)])]
    rows = Rows(scan, used, cells)

    observed, features = obs.read(rows)
    arrays: dict[str, Any] = dict(observed)
    if "episode" in names:
        arrays["episode"] = _ids(rows, names["episode"], options)
    if "time" in names:
        time = _times(rows, names["time"][0], options)
        if "episode" in names and are_clocks(scan.some(names["time"][0])):
            time = past_midnight(time, arrays["episode"])
        elif FILE in scan.columns and "episode" not in names:
            refuse_overlap(scan, rows.fetch(scan.columns[FILE].sql), time, options)
        arrays |= {"time": time, "time_is_guessed": guessed}
    stand_in: Any = slice(None)
    if (final := _final_rows(rows, names)) is not None:
        # Such a row borrows the cells that it lacks, which no step will use.
        arrays["final"], stand_in = final, np.where(final, final.argmin(), np.arange(len(final)))
    arrays["action"] = read_actions(rows, names["action"], declared, stand_in)
    for role, fetched in rows.fetched.items():
        if role in FLAGS and np.isnan(fetched[0]).any() and not (fetched[0] == 0).any():
            # Only the ends are marked.
            fetched = [np.where(rows.texts(names[role][0]) == "", 0, fetched[0])]
        if final is not None:
            fetched = [
                np.where(final & np.isnan(each), 0 if role in FLAGS else each[stand_in], each)
                for each in fetched
            ]
        arrays[role] = (
            dict(zip(names[role], fetched, strict=True)) if role == "allowed" else fetched[0]
        )

    if rows.skipped:
        notes.append(f"Skipped as blank or as a repeated header: {counted(rows.skipped, 'row')}.")
    if decimal == "comma" and not options.decimal:
        notes.append("Numbers are read with a decimal comma.")

    def locate(role: str, row: int, column: int, value: object) -> tuple[str, object]:
        return rows.cell(row, names[role][column])

    return Found(scan.path, kind, arrays, names, locate, notes, features)


def _id_cells(columns: list[Column]) -> list[str]:
    """An id is its text, however many digits it has."""
    key = f"concat_ws(chr(1), {', '.join(column.word for column in columns)})"
    lost = (
        f"{each.text} IS NULL" + f" OR NOT abs({each.sql}) < {2**53}" * each.rounded
        for each in columns
    )
    return [digest(key), digest(f"lower({key})"), *lost]


def _ids(rows: Rows, names: list[str], options: ReadOptions) -> np.ndarray:
    ids, folded, *lost = rows.fetched.pop("episode")
    for name, each in zip(names, lost, strict=True):
        rows.refuse(each, name, "an episode's id, stored as text if it is very long")
    runs = np.flatnonzero(np.r_[True, ids[1:] != ids[:-1]])
    seen, first = np.unique(ids[runs], return_index=True)
    alike, counts = np.unique(folded[runs[first]], return_counts=True)
    if len(alike) < len(seen) and not options.spellings:
        twins, sizes = np.unique(ids[folded == alike[counts.argmax()]], return_counts=True)
        usual = rows.cell(int((ids == twins[sizes.argsort()[-1]]).argmax()), names[0])[1]
        rule = f"spelled as {usual} is (if they differ, add dataset.spellings=distinct)"
        rows.refuse(ids == twins[sizes.argsort()[0]], names[0], rule)
    return ids


def _times(rows: Rows, name: str, options: ReadOptions) -> np.ndarray:
    fetched = rows.fetched.pop("time")
    if not fetched:
        return read_times(rows, name, options.dates, _NAME_THE_ORDER)
    if 2**53 <= np.abs(fetched[0]).max() < 2**63:  # nanoseconds have more digits than a float
        return rows.fetch(f"TRY_CAST({rows.scan.columns[name].text} AS BIGINT)")
    return fetched[0]


def _final_rows(rows: Rows, names: Names) -> np.ndarray | None:
    """Those with neither an action nor a reward, which hold only the last observation."""
    paid = names.keys() & {"reward", "cost"}
    if not paid or not np.isnan(rows.fetched[next(iter(paid))][0]).any():
        return None
    lacking = [name for role in ("action", *paid) for name in names[role]]
    final = rows.fetch(
        " AND ".join(rows.scan.columns[name].is_blank(BLANK_NUMBERS) for name in lacking)
    )
    return final if final.any() and not final.all() else None
