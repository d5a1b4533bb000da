"""Ranking a sweep's policies from Python."""

import os
import sys
from pathlib import Path
from typing import Any

from offrl.records.folder import OutFolder
from offrl.records.stamp import is_judged, stamp_as_judged
from offrl.selection.ranking import Ranking, rank

Folder = str | os.PathLike[str]
_WHERE = {"store", "device", "cluster"}  # keys that change no estimate


def select(
    out: Folder, *overrides: str, config_dir: Folder | None = None, **settings: Any
) -> list[Ranking]:
    """As `offrl select`: compute the missing estimates, and rank each dataset's policies."""
    folder = OutFolder(Path(out).expanduser())
    plain = {str(each).partition("=")[0] for each in [*overrides, *settings]} <= _WHERE
    if config_dir or not plain or not is_judged(folder):
        from offrl.api.session import session  # these load torch, which ranking does not need
        from offrl.runs.sweep import estimate

        with session(overrides, settings | {"out": out}, config_dir) as app:
            estimate(app, sys.stderr)
        if plain and not config_dir:
            stamp_as_judged(folder)
    return rank(folder)
