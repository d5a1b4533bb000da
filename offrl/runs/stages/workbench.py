"""What a job lends to its tasks: their folders, a device, cores, checkpoints and a way to stop."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch

from offrl import archive
from offrl.records.folder import REDO, OutFolder
from offrl.records.live import live_file, write_live
from offrl.runs.stages.task import Task
from offrl.training.loop import Run

T = TypeVar("T", bound=Task)
_LIVE_SECONDS = 10


class Stopped(BaseException):
    """The job was told to stop. Not an Exception, so that nothing records it as a failure."""


@dataclass(frozen=True)
class Places:
    """Trials and estimates belong to a sweep's folder. All else is in the shared store."""

    out: OutFolder
    store: Path

    def outputs(self, task: Task) -> list[Path]:
        return [task.folder(self) / name for name in task.outputs()]

    def checkpoint(self, task: Task) -> Path:
        return task.folder(self) / "checkpoint.safetensors"

    def position(self, task: Task) -> tuple[int, int]:
        """Where its checkpoint stands. Only tasks at the same point can train together."""
        if not (file := self.checkpoint(task)).exists():
            return 0, 0
        info = archive.read_info(file, "checkpoint")
        return info["step"], info["recorded"]

    def redo(self, task: Task) -> Path:
        return task.folder(self) / REDO

    def done(self, task: Task) -> bool:
        return all(path.exists() for path in self.outputs(task)) and not self.redo(task).exists()

    def settled(self, task: Task) -> bool:
        return self.done(task) or self.out.failure(task.id).exists()

    def inherit_failure(self, task: Task) -> bool:
        """Record the task as failed if one of its inputs is."""
        for each in task.inputs.values():
            if self.out.failure(each.id).exists() and not self.done(each):
                cause, _, trace = self.out.failure(each.id).read_text("utf-8").partition("\n")
                origin = "" if cause.startswith("Its input ") else f"Its input {each.id} failed: "
                self.out.record_failure(task.id, origin + cause, trace.strip())
                return True
        return False


class Workbench:
    def __init__(
        self,
        places: Places,
        device: torch.device,
        cores: int,
        checkpoint_seconds: float,
        check_in: Callable[[float], None],
    ) -> None:
        """`check_in` takes the progress of the work in hand, and may raise Stopped."""
        self.places, self.device, self.cores = places, device, cores
        self._checkpoint_seconds, self._check_in = checkpoint_seconds, check_in
        self._training: tuple[Run, Sequence[Task]] | None = None
        self._saved_at = 0.0

    def watch(self) -> None:
        """To be called often, at moments when the run in hand could be saved."""
        self._check_in(self._training[0].progress if self._training else 0)
        if self._training and time.monotonic() - self._saved_at > self._checkpoint_seconds:
            self._save(*self._training)

    def train(self, run: Run, tasks: Sequence[T], shown: bool = False) -> Iterator[tuple[int, T]]:
        """Train from the tasks' checkpoints to the end, then yield the healthy members.

        Curves that are `shown` can be read while they grow.
        """
        written, written_at = 0, time.monotonic()

        def watch() -> None:
            nonlocal written, written_at
            self.watch()
            if len(run.history) > written and time.monotonic() - written_at > _LIVE_SECONDS:
                write_live(self.places.out, [task.id for task in tasks], run.marks, run.history)
                written, written_at = len(run.history), time.monotonic()

        files = [self.places.checkpoint(task) for task in tasks]
        if all(file.exists() for file in files):
            states = [archive.load(file, "checkpoint") for file in files]
            # Another version's may lack a part, and then the training starts anew.
            if all(run.tensors().keys() <= arrays.keys() for arrays, _ in states):
                run.restore(states)
            del states
        self._training, self._saved_at = (run, tasks), time.monotonic()
        try:
            run.train(watch if shown else self.watch)
        except Stopped:
            self._save(run, tasks)
            raise
        finally:
            self._training = None
        for member, task in enumerate(tasks):
            if step := run.diverged_by[member]:
                self.places.out.record_failure(
                    task.id,
                    f"Training diverged by step {step}: a loss or a weight is no longer finite. "
                    "Try a lower learning rate.",
                )
            else:
                yield member, task
            files[member].unlink(missing_ok=True)
            live_file(self.places.out, task.id).unlink(missing_ok=True)

    def _save(self, run: Run, tasks: Sequence[Task]) -> None:
        # One file a member, so that any later pack, however it is cut, can take them up.
        for member, task in enumerate(tasks):
            archive.save(self.places.checkpoint(task), "checkpoint", *run.state(member))
        self._saved_at = time.monotonic()
