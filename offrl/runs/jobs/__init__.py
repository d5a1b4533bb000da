"""Cutting tasks into packs, and seeing each pack's job through."""

from pathlib import Path
from typing import Any


def run_job(config: Any) -> str | None:
    """What Hydra's launchers run. It reads only the pack's file, whose settings are frozen."""
    from offrl.runs.jobs.job import run_pack  # loads torch, which `--help` can do without

    return run_pack(Path(config.pack))
