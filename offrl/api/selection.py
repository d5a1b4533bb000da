"""Ranking a sweep's policies from Python."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from offrl.records.folder import OutFolder
from offrl.records.stamp import is_judged, judging
from offrl.selection.ranking import Ranking, rank

Folder = str | os.PathLike[str]
_WHERE = {"store", "device", "cluster"}  # keys that change no estimate


def select(
    out: Folder, *overrides: str, config_dir: Folder | None = None, **settings: Any
) -> list[Ranking]:
    """As `offrl select`: compute the missing estimates, and rank each dataset's policies."""
    folder = OutFolder(Path(out).expanduser())
    keys = {str(each).partition("=")[0] for each in [*overrides, *settings]}
    plain = keys <= _WHERE and not config_dir
    if not plain or not is_judged(folder):
        from offrl.api.session import session  # these load torch, which ranking does not need
        from offrl.runs.sweep import estimate

        with (
            judging(folder) if plain else nullcontext(),
            session(overrides, settings | {"out": out}, config_dir) as app,
        ):
            estimate(app, sys.stderr)
    return rank(folder)
