"""The curves of trials that are still training: one file a pack, replaced as they grow."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from offrl import archive
from offrl.archive import Arrays
from offrl.errors import OffrlError
from offrl.records.folder import OutFolder

Rows = list[dict[str, float]]  # as in metrics.csv


def live_file(out: OutFolder, first_trial: str) -> Path:
    return out.jobs / f"{first_trial}.curves"


def write_live(
    out: OutFolder, trials: Sequence[str], marks: Sequence[int], history: Sequence[Arrays]
) -> None:
    """`history` has an entry for each mark so far, with arrays [M, ...]."""
    missing = np.full(len(trials), np.nan)
    curves = {  # [marks, M]
        "return" if name == "returns" else name: np.stack(
            [each.get(name, missing).reshape(len(trials), -1).mean(1) for each in history]
        )
        for name in history[-1]
    }
    info = {"trials": trials, "steps": marks[: len(history)]}
    archive.save(live_file(out, trials[0]), "curves", curves, info)


def read_live(out: OutFolder, known: dict[str, int]) -> dict[str, Rows]:
    """Each trial's rows after the number that is `known` of it."""
    found: dict[str, Rows] = {}
    for file in out.jobs.glob("*.curves"):
        with suppress(OSError, OffrlError):  # its job replaced or removed it meanwhile
            curves, info = archive.load(file, "curves")
            for member, trial in enumerate(info["trials"]):
                first = known.get(trial, 0)
                columns = [each[first:, member].tolist() for each in curves.values()]
                rows = zip(info["steps"][first:], *columns, strict=True)
                named = [dict(zip(["step", *curves], row, strict=True)) for row in rows]
                # A killed job leaves its file behind.
                found[trial] = max(named, found.get(trial, []), key=len)
    return found
