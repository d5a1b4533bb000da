"""A pack's files under OUT/jobs: its frozen tasks, and the state that its job reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from offrl.files import is_locked, locked, read_json, write_json
from offrl.records.folder import OutFolder

Phase = Literal["waiting", "running", "stopped", "finished", "error"]


@dataclass(frozen=True)
class JobState:
    phase: Phase  # a job that dies stays running
    progress: float
    tasks: list[str]
    slurm: list[Any] = field(default_factory=list)  # the name of its array, and its index
    message: str | None = None  # why the whole sweep cannot go on
    fault: str | None = None  # of its GPU
    node: str | None = None
    process: int | None = None


@dataclass(frozen=True)
class JobFile:
    pack: Path

    @staticmethod
    def all(out: OutFolder) -> list["JobFile"]:
        states = sorted(out.jobs.glob("*.state"))
        return [JobFile(state.with_suffix(".json")) for state in states]

    @property
    def stage(self) -> str:
        return self.pack.stem.partition("-")[0]

    def state(self) -> JobState:
        try:
            return JobState(**read_json(self.pack.with_suffix(".state")))
        except FileNotFoundError:  # another command that waited for this job has tidied up
            return JobState("finished", 1, [])

    def report(self, **changes: Any) -> None:
        write_json(self.pack.with_suffix(".state"), vars(replace(self.state(), **changes)))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        with locked(self.pack.with_suffix(".lock")):
            yield

    def is_claimed(self) -> bool:
        return is_locked(self.pack.with_suffix(".lock"))

    def remove(self) -> None:
        for suffix in (".state", ".json", ".lock"):
            self.pack.with_suffix(suffix).unlink(missing_ok=True)
