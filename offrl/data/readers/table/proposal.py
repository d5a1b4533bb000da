"""Likely roles for a table whose column names say nothing, as a command to copy."""

import re
import shlex
from typing import Any

from offrl.data.arrays.values import listed
from offrl.data.features import ANSWERS
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.roles import COSTLY, FLAGS, guess_roles, plain
from offrl.data.readers.table.dates import are_dates
from offrl.data.readers.table.observations import NUMBER
from offrl.data.readers.table.scan import Scan
from offrl.errors import OffrlError

ID = re.compile(
    r"(^|_)(id|key|no|nr|machine|device|store|site|user|patient|customer|run|batch|sku)$"
)
_GAIN = re.compile(
    r"profit|revenue|margin|gain|return|score|earn|yield|conver|click|outcome|comfort"
)
_CHANCE = re.compile(r"^p_|propensity|(^|_)prob(ability)?$")
_DECISION = re.compile(
    r"order|action|decision|dose|treat|price|bid|offer|choice|chosen|set_?p|command|variant"
)


def separating(scan: Scan, keys: list[str], among: list[str]) -> str | None:
    """A column of names that tells apart the first rows which agree in all of `keys`."""
    together = list(zip(*(scan.sample[key] for key in keys), strict=True))
    if len({*together}) > 0.7 * len(together):
        return None
    for name in among:
        cells = scan.sample[name]
        named = ID.search(plain(name)) or not any(NUMBER.fullmatch(cell or "") for cell in cells)
        if named and 2 * len({*cells}) <= len(cells) == len({*zip(together, cells, strict=True)}):
            return name
    return None


def _marks_ends(scan: Scan, name: str, episode: str) -> bool:
    """Whether it is true in some rows, and only in an episode's last."""
    last = {key: row for row, key in enumerate(scan.sample[episode])}.values()
    flags = [ANSWERS.get(text := (cell or "0").lower(), text) for cell in scan.sample[name]]
    marked = {row for row, flag in enumerate(flags) if str(flag) != "0"}
    return bool(marked) and {*map(str, flags)} <= {"0", "1"} and marked <= {*last}


def _likely(scan: Scan, options: ReadOptions) -> dict[str, list[str]]:
    roles = {role: each for role, each in guess_roles(scan.names, options.columns).items() if each}
    names = [name for name in dict.fromkeys(scan.names) if name and scan.some(name)]

    def free() -> list[str]:
        return [name for name in names if not any(name in each for each in roles.values())]

    def take(role: str, found: list[Any]) -> None:
        if role not in roles and any(found):
            roles[role] = [next(filter(None, found))]

    numbers = [name for name in names if NUMBER.fullmatch(scan.some(name)[0])]
    take("time", [name for name in free() if are_dates(scan.some(name))])
    ids = [name for name in free() if ID.search(plain(name))]
    repeated = [name for name in ids if len({*scan.sample[name]}) < len(scan.sample[name])]
    take("episode", ["time" in roles and separating(scan, roles["time"], ids + free()), *repeated])
    for role, words in [("cost", COSTLY), ("reward", _GAIN)]:
        if not roles.keys() & {"cost", "reward"}:
            take(
                role,
                [name for name in free()[::-1] if name in numbers and words.search(plain(name))],
            )
    if "cost" not in roles:
        take("reward", [name for name in free()[-1:] if name in numbers and len(free()) > 2])
    take("action_prob", [name for name in free() if _CHANCE.search(plain(name))])
    if "episode" in roles and not roles.keys() & {*FLAGS}:
        take(
            "terminated", [name for name in free() if _marks_ends(scan, name, roles["episode"][0])]
        )
    take("action", [name for name in free()[::-1] if _DECISION.search(plain(name))] + free()[-1:])
    # What stands after the action is likely its outcome, which a policy must not see.
    usable = [name for name in free() if name not in ids and not are_dates(scan.some(name))]
    place = names.index(roles["action"][0]) if "action" in roles else 0
    roles.setdefault("obs", [name for name in usable if names.index(name) < place] or usable)
    return roles


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_value, value))}]"
    if isinstance(value, str) and not re.fullmatch(r"[A-Za-z_][\w.-]*", value, re.A):
        return '"' + value.replace('"', '\\"') + '"'
    return "null" if value is None else str(value)


def proposal(scan: Scan, options: ReadOptions, typed: list[str]) -> OffrlError:
    """`typed` is how the user named the log. A DataFrame has no name."""
    known, roles = guess_roles(scan.names, None), _likely(scan, options)
    columns: dict[str, Any] = {
        role: each[0] if len(each) == 1 else each
        for role, each in roles.items()
        if known.get(role) != each
    }
    columns |= options.columns or {}  # type: ignore[arg-type]
    given = options.model_dump(exclude_none=True, exclude={"columns"})
    if not (roles.keys() & {*FLAGS} or options.ends or options.time_limit):
        given["ends"] = "continuing" if roles.keys() & {"time", "episode"} else "each_row"
    words = [f"dataset.columns.{role}={_value(each)}" for role, each in columns.items()]
    words += [f"dataset.{name}={_value(each)}" for name, each in given.items()]
    keywords = "".join(f", {name}={each!r}" for name, each in {"columns": columns, **given}.items())
    command = (
        shlex.join(["offrl", "inspect", *typed, *words])
        if typed
        else f"offrl.read_log(frame{keywords})"
    )
    lacking = [
        role for role in ("obs", "action") if not guess_roles(scan.names, options.columns).get(role)
    ]
    return OffrlError(
        f"{scan.path} has no column for {' or '.join(lacking)}. It has "
        f"{listed([name for name in scan.names if name], 60)}. These roles are likely. Check "
        "them, above all that each observation was known before the action was chosen:\n"
        f"{command}"
    )
