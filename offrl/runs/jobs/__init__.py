"""Cutting tasks into packs, and seeing each pack's job through."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from offrl.errors import OffrlError
from offrl.runs.config.app import OTHER_SWEEPER
from offrl.startup import importing


def run_job(config: Any) -> str | None:
    """What Hydra's launchers run. It reads only the pack's file, whose settings are frozen."""
    if config.pack is None:
        raise OffrlError(OTHER_SWEEPER)
    return _run_pack()(Path(config.pack))


@cache
def _run_pack() -> Callable[[Path], str | None]:
    """It loads torch, which `--help` can do without."""
    with importing():
        from offrl.runs.jobs.job import run_pack
    return run_pack
