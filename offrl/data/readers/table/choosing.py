"""What a table's cells say of its roles, beyond the names of its columns."""

import re
import shlex
from itertools import pairwise

import numpy as np

from offrl.data.arrays.values import listed
from offrl.data.features import BLANKS
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.roles import FLAGS, plain
from offrl.data.readers.table.dates import are_clocks, are_dates
from offrl.data.readers.table.proposal import ID, separating
from offrl.data.readers.table.scan import Scan
from offrl.errors import OffrlError

Names = dict[str, list[str]]
_HOUR = re.compile(r"[01]?\d|2[0-4]|([01]?\d|2[0-3])?[0-5]\d")


def drop_empty(scan: Scan, names: Names, notes: list[str]) -> None:
    """A column without a single value is absent, where the log can do without it."""
    if not any(scan.sample.values()):
        return
    optional = [
        name for role in names.keys() - {"action", "reward", "cost"} for name in names[role]
    ]
    empty = {name for name in optional if not scan.some(name, BLANKS)}
    if empty >= {*names["obs"]}:
        raise OffrlError(f"{scan.path}: every observation is empty.")
    if len(names.get("next_obs", [])) == len(names["obs"]):
        empty |= {
            later
            for now, later in zip(names["obs"], names["next_obs"], strict=True)
            if now in empty
        }
    for role in list(names):
        names[role] = [name for name in names[role] if name not in empty]
        if not names[role]:
            del names[role]
    notes += [f"These columns are wholly empty: {listed(sorted(empty))}."] * bool(empty)


def choose_time(scan: Scan, names: Names, options: ReadOptions) -> bool:
    """Finds a time by its cells where no name gives one. True if it is only a guess."""
    used = {name for each in names.values() for name in each}
    free = [
        name for name in dict.fromkeys(scan.names) if name not in used and any(scan.sample[name])
    ]
    dated = [name for name in free if are_dates(scan.some(name))]
    guessed = False
    if options.ends == "each_row":
        names.pop("time", None)
        names.pop("episode", None)
    elif "time" not in (options.columns or {}):
        time = names.get("time", [])
        if time and are_clocks(scan.some(time[0])):
            time[:0] = dated[:1]
        elif len(time) == 1 and are_dates(scan.some(time[0])) and ":" not in scan.some(time[0])[0]:
            clock = next((name for name in free if are_clocks(scan.some(name))), None)
            if clock := clock or _hours(scan, free, [*names.get("episode", []), *time], time):
                time.append(clock)
        elif hours := _hours(scan, [*time, *free], [*names.get("episode", []), *dated[:1]], dated):
            names["time"] = [dated[0], hours]
        elif (guessed := not time or plain(time[0]) == "t") and dated:
            names["time"] = dated[:1]
    keys = [*names.get("episode", []), *names.get("time", [])]
    others = [name for name in free + names["obs"] if name not in keys and name not in dated]
    if (
        "time" in names
        and are_dates(scan.some(names["time"][0]))
        and (name := separating(scan, keys, others))
    ):
        ids = [*names.get("episode", []), name]
        word = shlex.quote(
            f"dataset.columns.episode={name if len(ids) == 1 else ids}".replace(", ", ",")
        )
        raise OffrlError(
            f"{scan.path}: each time occurs more than once, with another {name!r}. If those run "
            f"side by side, add {word}. If the rows follow one another, add "
            "dataset.columns.time=null instead."
        )
    if not (names.keys() & {"episode", *FLAGS} or _ids_are_settled(options)):
        _refuse_interleaved(scan, free)
    return guessed


def _hours(scan: Scan, among: list[str], keys: list[str], dated: list[str]) -> str | None:
    """A column of numbers, as 13 or 1330, for the time of day of dates that repeat."""
    days = [*zip(*(scan.sample[key] for key in keys), strict=True)]
    if not dated or len({*days}) == len(days) or any(":" in scan.some(each)[0] for each in keys):
        return None
    for name in among:
        if plain(name) in ("time", "hour", "hr") and all(map(_HOUR.fullmatch, scan.some(name))):
            return name
    return None


def time_of_day(scan: Scan, name: str) -> str:
    """SQL for it as 13:30."""
    text, cells = scan.columns[name].text, scan.some(name)
    if not all(map(str.isdigit, cells)):
        return text
    number = f"TRY_CAST({text} AS INT) * {100 if max(map(int, cells)) <= 24 else 1}"
    return f"coalesce(printf('%02d:%02d', {number} // 100, {number} % 100), '?')"


def _ids_are_settled(options: ReadOptions) -> bool:
    return options.ends == "each_row" or "episode" in (options.columns or {})


def _refuse_interleaved(scan: Scan, free: list[str]) -> None:
    """Their clocks need not agree, so no time need occur twice."""
    for name in filter(lambda name: ID.search(plain(name)), free):
        cells = scan.sample[name]
        changes = sum(one != other for one, other in pairwise(cells))
        if 2 * changes > len(cells) >= 4 * len({*cells}):
            word = shlex.quote(f"dataset.columns.episode={name}")
            raise OffrlError(
                f"{scan.path}: the rows alternate between values of {name!r}. If those run side by "
                f"side, add {word}. If they are one process, add dataset.columns.episode=null."
            )


def refuse_overlap(scan: Scan, file: np.ndarray, time: np.ndarray, options: ReadOptions) -> None:
    """Files whose times alternate are machines side by side, or parts of a shuffled history."""
    order = np.argsort(time, kind="stable")
    changes = (np.diff(file[order]) != 0) & (np.diff(time[order]) > 0)
    tied = (np.diff(time[order]) == 0).mean() > 0.1 if len(time) > 1 else True
    if changes.sum() > max(len(time) / 4, 2 * file.max()) and not (
        tied or _ids_are_settled(options)
    ):
        raise OffrlError(
            f"{scan.path}: its files cover the same times. If they run side by side, give each a "
            "column with its id. If they are one process, add dataset.columns.episode=null."
        )
