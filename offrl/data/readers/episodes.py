"""Files that hold each episode's arrays apart, as those of d3rlpy 2 and robomimic do."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from offrl.data.readers.containers import Arrays
from offrl.errors import OffrlError

_GROUPED = re.compile(r"(?:data/)?(?:demo|episode|traj(?:ectory)?)_?(?P<number>\d+)/(?P<name>.+)")
_SUFFIXED = re.compile(r"(?P<name>[a-z]+)_(?P<number>\d+)(?P<part>_\d+)?")


def stitched(path: Path, arrays: Arrays) -> Arrays:
    """The episodes end to end, with an array `episode`. Other layouts pass unchanged."""
    form = _SUFFIXED if "num_episodes" in arrays else _GROUPED
    pieces: dict[str, dict[int, Callable[[], np.ndarray]]] = defaultdict(dict)
    for match in filter(None, map(form.fullmatch, arrays)):
        name = match["name"] + (match.groupdict().get("part") or "")
        pieces[name][int(match["number"])] = arrays[match[0]]
    if not (counted := pieces.get("actions") or pieces.get("action")):
        return arrays
    lengths = {number: len(counted[number]()) for number in sorted(counted)}
    last = np.isin(np.arange(sum(lengths.values())), np.cumsum([*lengths.values()]) - 1)

    def joined(name: str) -> np.ndarray:
        parts: list[np.ndarray] = []
        for number, length in lengths.items():
            part = pieces[name][number]() if number in pieces[name] else np.empty(0)
            parts.append(part if part.ndim else part.repeat(length))
            if parts[-1].shape != (length, *parts[0].shape[1:]):
                raise OffrlError(
                    f"{path}: '{name}' of episode {number} must have its {length} rows, as wide as "
                    "those of the others."
                )
        whole = np.concatenate(parts)
        # A flag is one for the whole episode, or stays set from the moment of success.
        return whole * last if name in ("terminated", "dones") else whole

    found: Arrays = {name: cache(partial(joined, name)) for name in pieces}
    found["episode"] = partial(np.repeat, [*lengths], [*lengths.values()])
    if form is _SUFFIXED and "terminated" in found:
        found["truncated"] = lambda: last & (found["terminated"]() == 0)
    return found
