"""Running one pack. Whatever goes wrong with one task, the others finish."""

import gc
import multiprocessing
import os
import sys
import time
import traceback
from collections import defaultdict
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import torch

from offrl.checks import check
from offrl.errors import OffrlError, WriteError
from offrl.files import PARTIAL, locked, read_json, writing
from offrl.nn.products import precision
from offrl.records.folder import OutFolder
from offrl.runs.jobs.devices import (
    DeviceLost,
    check_still_sound,
    gpu_count,
    node_name,
    open_gpu,
    tune_cpu,
)
from offrl.runs.jobs.jobfile import JobFile
from offrl.runs.jobs.packfile import PackFile
from offrl.runs.jobs.packing import split
from offrl.runs.jobs.stopping import StopRequests, working
from offrl.runs.stages.stored import load_tasks
from offrl.runs.stages.task import Task
from offrl.runs.stages.workbench import Places, Stopped, Workbench

_POLL_SECONDS = 0.2


def run_pack(file: Path, by_hand: bool = False) -> str | None:
    """Returns a message if the job as a whole cannot go on, as when the disk is full."""
    if not file.is_file():
        return f"There is no pack file at {file}."
    pack = check(PackFile, read_json(file))
    sys.path += [each for each in pack.import_path if each not in sys.path]
    if by_hand:
        pack.site.local, pack.site.slurm = None, False
    local = pack.site.local
    if not local or not local.forks or local.sweep == os.getpid():
        return _run(file, pack, by_hand)
    # A CUDA context, and any lasting error in it, ends only with its process. This one has none.
    with (
        working,
        suppress(BrokenProcessPool, DeviceLost),
        ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool,
    ):
        return pool.submit(_run, file, pack, by_hand).result()
    return None


def _run(file: Path, pack: PackFile, by_hand: bool) -> str | None:
    job = _Job(JobFile(file), pack)
    try:
        with job.stop.listening(), writing(file), job.file.claimed():
            job.run()
    except Stopped:
        if pack.site.slurm:
            job.stop.leave_slurm_job()
        if by_hand:
            raise KeyboardInterrupt from None
    except DeviceLost as lost:
        # Its tasks are suspects only if they had begun.
        job.file.report(phase="running" if job.in_hand else "waiting", fault=str(lost))
        raise
    except OffrlError as error:
        with suppress(WriteError):
            job.file.report(phase="error", message=str(error))
        return str(error)
    return None


class _Job:
    def __init__(self, file: JobFile, pack: PackFile) -> None:
        self.file, self.pack, self.options, self.local = file, pack, pack.options, pack.site.local
        tasks = load_tasks(pack.tasks)
        self.tasks = [tasks[id] for id in pack.own]
        self.places = Places(OutFolder(pack.options.out), pack.options.store)
        self.stop = StopRequests()
        if self.local:
            self.stop = StopRequests(self.local.scratch / "go", self.local.sweep)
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
        if now - self.reported_at > self.pack.site.report_seconds:
            self.reported_at = now
            done = self.settled + progress * self.in_hand
            self.file.report(phase="running", progress=done / len(self.tasks))

    def run(self) -> None:
        self.file.report(node=node_name(), process=os.getpid(), fault=None)
        self.check_in()
        tune_cpu(self.options.cluster.threads)
        with ExitStack() as held:
            held.callback(torch.set_flush_denormal, False)
            held.callback(setattr, precision, "kind", torch.float32)
            precision.kind = getattr(torch, self.options.cluster.precision)
            device = self._device(held)
            seconds = 60 * self.options.cluster.checkpoint_minutes
            self.bench = Workbench(
                self.places, device, self.pack.site.cores, seconds, self.check_in
            )
            # Another sweep may be at work on the same task. A fixed order rules out deadlock.
            for folder in sorted(task.folder(self.places) for task in self.tasks):
                with writing(folder):
                    folder.mkdir(parents=True, exist_ok=True)
                    self._lock(held, [folder / ".lock"])
                    for leftover in folder.glob(PARTIAL):
                        leftover.unlink()
            self._work(self.tasks)
            self.file.report(phase="finished", progress=1)

    def _device(self, held: ExitStack) -> torch.device:
        slot = 0
        if self.local:
            slots = range(self.local.slots)
            slot = self._lock(held, [self.local.scratch / f"slot{each}" for each in slots])
        if not gpu_count(self.options.device):
            return torch.device("cpu")
        device = open_gpu(slot)
        torch.backends.cuda.matmul.allow_tf32 = self.options.cluster.tf32
        return device

    def _lock(self, held: ExitStack, paths: list[Path]) -> int:
        """Wait for any one of the locks, and say which it is."""
        while True:
            for index, path in enumerate(paths):
                with suppress(TimeoutError):
                    held.enter_context(locked(path, seconds=0))
                    return index
            time.sleep(_POLL_SECONDS)
            self.check_in()

    def _work(self, tasks: list[Task]) -> None:
        groups = defaultdict(list)
        for task in tasks:
            if self.places.settled(task):
                self.settled += 1
            else:
                groups[self.places.position(task) if task.trains else task].append(task)
        for group in groups.values():
            self._attempt(group)

    def _attempt(self, tasks: list[Task]) -> None:
        """An error, a lack of memory included, halves the pack until it has one owner."""
        self.in_hand = len(tasks)
        self.check_in()
        try:
            if len(tasks) > 1 or not self.places.inherit_failure(tasks[0]):
                type(tasks[0]).run(tasks, self.bench)
        except WriteError:
            raise
        except (Exception, SystemExit) as error:  # a simulator may call sys.exit
            name = "" if isinstance(error, OffrlError) else f"{type(error).__name__}: "
            message, trace = f"{name}{error}", traceback.format_exc()
        else:
            for task in (each for each in tasks if not self.places.out.failure(each.id).exists()):
                self.places.redo(task).unlink(missing_ok=True)
            self.settled += len(tasks)
            return
        check_still_sound(self.bench.device)
        gc.collect()  # outside the handler, where the traceback no longer holds the tensors
        if len(tasks) == 1:
            self.places.out.record_failure(tasks[0].id, message, trace)
            self.settled += 1
        else:
            for half in split(tasks, 2):
                self._work(half)
