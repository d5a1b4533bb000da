"""A pack's files under OUT/jobs: its frozen tasks, and the state that its job reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from offrl.files import read_json, write_json
from offrl.records.folder import OutFolder

Phase = Literal["waiting", "running", "stopped", "finished", "error"]


@dataclass(frozen=True)
class JobState:
    phase: Phase  # a job that dies stays running
    progress: float
    tasks: list[str]
    slurm: list[Any] = field(default_factory=list)  # the name of its array, and its index
    message: str | None = None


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
        with FileLock(self.pack.with_suffix(".lock")):
            yield

    def is_claimed(self) -> bool:
        """The system drops a lock when its process dies, so this cannot go stale."""
        if not (lock := self.pack.with_suffix(".lock")).exists():
            return False
        try:
            with FileLock(lock, blocking=False):
                return False
        except Timeout:
            return True

    def remove(self) -> None:
        for suffix in (".state", ".json", ".lock"):
            self.pack.with_suffix(suffix).unlink(missing_ok=True)
