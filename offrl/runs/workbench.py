"""What a job lends to a stage: a device, cores, checkpoints, and a way to be stopped."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import torch

from offrl import archive
from offrl.runs.tasks import Places, Task
from offrl.training.loop import Run


class Stopped(BaseException):
    """The job was told to stop. Not an Exception, so that nothing records it as a failure."""


def position(task: Task, places: Places) -> tuple[int, int]:
    """Where a task's checkpoint stands. Only tasks at the same point can train together."""
    if not (file := places.checkpoint(task)).exists():
        return 0, 0
    info = archive.read_info(file, "checkpoint")
    return info["step"], info["recorded"]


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
        self._training: tuple[Run, list[Task]] | None = None
        self._saved_at = 0.0

    def watch(self) -> None:
        """To be called often, at moments when the run in hand could be saved."""
        self._check_in(self._training[0].progress if self._training else 0)
        if self._training and time.monotonic() - self._saved_at > self._checkpoint_seconds:
            self._save(*self._training)

    def train(self, run: Run, tasks: list[Task]) -> Iterator[tuple[int, Task]]:
        """Train from the tasks' checkpoints to the end, then yield the healthy members."""
        files = [self.places.checkpoint(task) for task in tasks]
        if all(file.exists() for file in files):
            run.restore([archive.load(file, "checkpoint") for file in files])
        self._training, self._saved_at = (run, tasks), time.monotonic()
        try:
            run.train(self.watch)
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
            with suppress(FileNotFoundError):
                files[member].unlink()

    def _save(self, run: Run, tasks: list[Task]) -> None:
        # One file a member, so that any later pack, however it is cut, can take them up.
        for member, task in enumerate(tasks):
            archive.save(self.places.checkpoint(task), "checkpoint", *run.state(member))
        self._saved_at = time.monotonic()
