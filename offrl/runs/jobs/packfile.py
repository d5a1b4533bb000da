"""All that a job needs, frozen when it is submitted."""

from pathlib import Path

from pydantic import BaseModel

from offrl.checks import Tree
from offrl.runs.config.options import Options


class Neighbours(BaseModel):
    """How the jobs on one machine share it."""

    sweep: int  # the process that waits for them
    scratch: Path
    slots: int
    forks: bool = False  # whether each pack gets a new process


class Site(BaseModel):
    cores: int
    report_seconds: float
    local: Neighbours | None = None
    slurm: bool = False


class PackFile(BaseModel):
    options: Options
    site: Site
    import_path: list[str]  # where the sweep found any classes from outside
    tasks: dict[str, Tree]  # with their inputs
    own: list[str]
