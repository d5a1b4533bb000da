"""What a table's cells say of its roles, beyond the names of its columns."""

import shlex

from offrl.data.arrays.values import listed
from offrl.data.features import BLANK_NUMBERS
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.roles import plain
from offrl.data.readers.table.dates import are_clocks, are_dates
from offrl.data.readers.table.proposal import separating
from offrl.data.readers.table.scan import Scan
from offrl.errors import OffrlError

Names = dict[str, list[str]]


def drop_empty(scan: Scan, names: Names, notes: list[str]) -> None:
    """A column without a single value is absent, where the log can do without it."""
    if not any(scan.sample.values()):
        return
    optional = [
        name for role in names.keys() - {"action", "reward", "cost"} for name in names[role]
    ]
    empty = {name for name in optional if not scan.some(name, BLANK_NUMBERS[:-2])}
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
            time += [name for name in free if are_clocks(scan.some(name))][:1]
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
    return guessed
