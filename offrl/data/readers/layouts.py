"""Logs of named arrays, and the ways in which other tools mark episodes in them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from offrl.data.arrays import values
from offrl.data.arrays.steps import Declared
from offrl.data.readers.building import Found, build, spread, unused_note
from offrl.data.readers.categories import code_columns
from offrl.data.readers.containers import Arrays
from offrl.data.readers.episodes import stitched
from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.roles import FLAGS, declared_categories, find_roles
from offrl.errors import OffrlError

ByRole = dict[str, np.ndarray]


def read_arrays(
    path: Path, container: str, arrays: Arrays, options: ReadOptions, declared: Declared
) -> Log:
    arrays = stitched(path, arrays)
    names = find_roles(path, list(arrays), options.columns)
    loaded = {name: np.atleast_1d(arrays[name]()) for each in names.values() for name in each}
    count = len(loaded[names["action"][0]])
    if not count:
        raise OffrlError(f"{path} is empty. A log needs at least one step.")
    # A mapping of the episodes or their ends replaces the layout's own way to mark them.
    mapped = (options.columns or {}).keys() & {"episode", *FLAGS}
    marks = [key for key, (_, _, role) in _LAYOUTS.items() if key in arrays and role in names]
    mark = marks[0] if marks and not mapped else None
    for name, array in loaded.items():
        if len(array) != count and not (mark == "indices" and name in ("obs", "terminal")):
            raise OffrlError(
                f"{path}: '{name}' has {len(array):,} rows, but '{names['action'][0]}' has "
                f"{count:,}. Every array needs one row for each step."
            )
    found = {
        role: loaded[each[0]]
        if len(each) == 1
        else np.column_stack([loaded[name].reshape(len(loaded[name]), -1) for name in each])
        for role, each in names.items()
    }
    source = container
    if mark:
        source, adapt, _ = _LAYOUTS[mark]
        marked = np.atleast_1d(arrays[mark]())
        try:
            adapt(found, marked, count)
        except OffrlError as error:
            raise OffrlError(f"{path}, read as {source}'s layout: {error}") from None
        names["truncated" if mark == "timeouts" else "episode"] = [mark]
    notes = unused_note(list(arrays), names, "arrays")
    ends = found["terminated"].ravel() != 0 if mark == "timeouts" else np.zeros(1, bool)
    if (repeated := int((ends[1:] & ends[:-1]).sum())) > ends.sum() / 2:
        notes.append(
            f"'terminals' is set on runs of steps, as in AntMaze, which makes {repeated:,} "
            "episodes of one step."
        )
    if "discrete_action" in arrays and not (declared.space or declared.action_kind):
        discrete = arrays["discrete_action"]().all()
        declared = replace(declared, action_kind="discrete" if discrete else "continuous")
        notes = unused_note([each for each in arrays if each != "discrete_action"], names, "arrays")

    def locate(role: str, row: int, column: int, value: object) -> tuple[str, object]:
        array = values.listed(names.get(role) or names["obs" if role == "next_obs" else "done"])
        return f"array {array}, row {row}, column {column} (counted from 0)", value

    widths = {name: loaded[name][0].size for name in [*names["obs"], *names.get("allowed", [])]}
    obs_names = [each for name in names["obs"] for each in spread([name], widths[name])]
    features = code_columns(found, obs_names, declared_categories(path, obs_names, options.columns))
    extra: dict[str, Any] = {}
    if "allowed" in found:
        masks = [each for name in names["allowed"] for each in spread([name], widths[name])]
        extra["allowed"] = dict(zip(masks, found["allowed"].reshape(count, -1).T, strict=True))
    return build(
        Found(path, source, found | extra, names, locate, notes, features), options, declared
    )


def _flags(name: str, array: np.ndarray, count: int) -> np.ndarray:
    flags = values.flags(name, array, count)
    assert flags is not None
    return flags


def _episodes(name: str, stops: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """From where episodes stop to each row's episode and each episode's last row."""
    lengths = np.diff(stops, prepend=0)
    if (lengths <= 0).any() or stops[-1] != count or (stops % 1).any():
        raise OffrlError(
            f"'{name}' must hold whole numbers that rise strictly and divide the {count:,} rows "
            f"into episodes, but has {values.listed(stops.tolist())}."
        )
    return np.arange(len(stops)).repeat(lengths.astype(int)), stops.astype(int) - 1


def _d4rl(found: ByRole, timeouts: np.ndarray, count: int) -> None:
    """Its `terminals` are never set by a time limit."""
    found["terminated"] = found.pop("done")


def _d3rlpy(found: ByRole, episode_terminals: np.ndarray, count: int) -> None:
    """Its `terminals` may also be set on the row before the last."""
    last = _flags("episode_terminals", episode_terminals, count)
    terminals = _flags("terminals", found.pop("done"), count)
    found |= {"terminated": last & terminals, "truncated": last & ~terminals}


def _neorl(found: ByRole, index: np.ndarray, count: int) -> None:
    """The files hold where episodes stop, and NeoRL's loader gives where they start."""
    offsets = values.numbers("index", index, len(index)).ravel().astype(float)
    stops = offsets if offsets[0] else np.r_[offsets[1:], count]
    found["episode"], last = _episodes("index", stops, count)
    found["done"] = np.isin(np.arange(count), last)


def _imitation(found: ByRole, indices: np.ndarray, count: int) -> None:
    """Each episode has one more observation than steps, and one `terminal` flag."""
    found["episode"], last = _episodes("indices", np.r_[indices.astype(float), count], count)
    obs = values.numbers("obs", found["obs"], len(found["obs"]))
    if len(obs) != count + len(last) or len(found["done"]) != len(last):
        raise OffrlError(
            f"{count:,} steps in {len(last):,} episodes need {count + len(last):,} rows of 'obs' "
            f"and {len(last):,} of 'terminal', not {len(obs):,} and {len(found['done']):,}."
        )
    rows, done = np.arange(count) + found["episode"], np.zeros(count, bool)
    done[last] = _flags("terminal", found["done"], len(last))
    found |= {"obs": obs[rows], "next_obs": obs[rows + 1], "done": done}


def _stable_baselines(found: ByRole, episode_starts: np.ndarray, count: int) -> None:
    found["episode"] = np.cumsum(_flags("episode_starts", episode_starts, count))


# The array that gives a layout away: the tool, its adapter, and a role that it always has.
_LAYOUTS: dict[str, tuple[str, Callable[[ByRole, np.ndarray, int], None], str]] = {
    "episode_terminals": ("d3rlpy", _d3rlpy, "done"),
    "timeouts": ("d4rl", _d4rl, "done"),
    "index": ("neorl", _neorl, "next_obs"),
    "indices": ("imitation", _imitation, "done"),
    "episode_starts": ("stable-baselines", _stable_baselines, "obs"),
}
