"""Running one pack. Whatever goes wrong with one task, the others finish."""

import gc
import time
import traceback
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from offrl.errors import OffrlError, WriteError
from offrl.files import PARTIAL, read_json, writing
from offrl.report.folder import OutFolder
from offrl.runs.devices import gpu_count, open_gpu, tune_cpu
from offrl.runs.jobfile import JobFile
from offrl.runs.options import Wandb
from offrl.runs.packing import split
from offrl.runs.stages import STAGES
from offrl.runs.stopping import StopRequests
from offrl.runs.tasks import Places, Task
from offrl.runs.tracking import try_upload
from offrl.runs.workbench import Stopped, Workbench, position

_POLL_SECONDS = 0.2


def run_pack(file: Path, by_hand: bool = False) -> str | None:
    """Returns a message if the job as a whole cannot go on, as when the disk is full."""
    pack = read_json(file)
    if by_hand:
        pack |= {"local": None, "slurm": False}
    job = _Job(JobFile(file), pack)
    try:
        with job.stop.listening(), writing(file), job.file.claimed():
            job.run()
    except Stopped:
        if pack.get("slurm"):
            job.stop.leave_slurm_job()
        if by_hand:
            raise KeyboardInterrupt from None
    except OffrlError as error:
        with suppress(WriteError):
            job.file.report(phase="error", message=str(error))
        return str(error)
    return None


class _Job:
    def __init__(self, file: JobFile, pack: dict[str, Any]) -> None:
        self.file, self.pack = file, pack
        self.tasks = [Task.from_json(each) for each in pack["tasks"]]
        self.stage = STAGES[self.tasks[0].stage]
        self.places = Places(OutFolder(Path(pack["out"])), Path(pack["store"]))
        self.local = pack.get("local")
        self.stop = StopRequests()
        if self.local:
            self.stop = StopRequests(Path(self.local["scratch"]) / "stop", self.local["sweep"])
        self.settled = self.in_hand = 0  # counts of tasks
        self.polled_at = self.reported_at = -float("inf")

    def check_in(self, progress: float = 0) -> None:
        now = time.monotonic()
        if now - self.polled_at < _POLL_SECONDS:
            return
        self.polled_at = now
        if self.stop.made():
            self.file.report(phase="stopped")
            raise Stopped
        if now - self.reported_at > self.pack["report_seconds"]:
            self.reported_at = now
            done = self.settled + progress * self.in_hand
            self.file.report(phase="running", progress=done / len(self.tasks))

    def run(self) -> None:
        self.check_in()
        tune_cpu(self.pack["threads"])
        with ExitStack() as held:
            held.callback(torch.set_flush_denormal, False)
            device = self._device(held)
            seconds = 60 * self.pack["checkpoint_minutes"]
            self.bench = Workbench(self.places, device, self.pack["cores"], seconds, self.check_in)
            # Another sweep may be at work on the same task. A fixed order rules out deadlock.
            for folder in sorted(self.places.folder(task) for task in self.tasks):
                with writing(folder):
                    folder.mkdir(parents=True, exist_ok=True)
                    self._lock(held, [folder / ".lock"])
                    for leftover in folder.glob(PARTIAL):
                        leftover.unlink()
            self._work(self.tasks)
            self.file.report(phase="finished", progress=1)
            if self.tasks[0].stage == "trial":
                names = [task.id for task in self.tasks]
                try_upload(self.places.out, Wandb(**self.pack["wandb"]), names)

    def _device(self, held: ExitStack) -> torch.device:
        slot = 0
        if self.local:
            slots = range(self.local["slots"])
            slot = self._lock(held, [Path(self.local["scratch"]) / f"slot{each}" for each in slots])
        if not gpu_count(self.pack["device"]):
            return torch.device("cpu")
        device = open_gpu(slot)
        torch.backends.cuda.matmul.allow_tf32 = self.pack["tf32"]
        held.callback(torch.cuda.empty_cache)
        held.callback(gc.collect)
        return device

    def _lock(self, held: ExitStack, paths: list[Path]) -> int:
        """Wait for any one of the locks, and say which it is."""
        while True:
            for index, path in enumerate(paths):
                with suppress(Timeout):
                    held.enter_context(FileLock(path, blocking=False))
                    return index
            time.sleep(_POLL_SECONDS)
            self.check_in()

    def _work(self, tasks: list[Task]) -> None:
        groups = defaultdict(list)
        for task in tasks:
            if self.places.settled(task):
                self.settled += 1
            else:
                groups[position(task, self.places) if self.stage.trains else task].append(task)
        for group in groups.values():
            self._attempt(group)

    def _attempt(self, tasks: list[Task]) -> None:
        """An error, a lack of memory included, halves the pack until it has one owner."""
        self.in_hand = len(tasks)
        self.check_in()
        try:
            if len(tasks) > 1 or not self.places.inherit_failure(tasks[0]):
                self.stage.run(tasks, self.bench)
        except WriteError:
            raise
        except Exception as error:
            name = "" if isinstance(error, OffrlError) else f"{type(error).__name__}: "
            message, trace = f"{name}{error}", traceback.format_exc()
        else:
            self.settled += len(tasks)
            return
        gc.collect()  # outside the handler, where the traceback no longer holds the tensors
        if len(tasks) == 1:
            self.places.out.record_failure(tasks[0].id, message, trace)
            self.settled += 1
        else:
            for half in split(tasks, 2):
                self._work(half)
