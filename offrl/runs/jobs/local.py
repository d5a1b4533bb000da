"""Running packs on this machine: one worker process per GPU or, without any, per core."""

import os
import shutil
import signal
import sys
import tempfile
import threading
import warnings
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import resource_tracker
from pathlib import Path

import joblib
import psutil
import torch

from offrl.errors import OffrlError
from offrl.runs.config.app import App
from offrl.runs.config.options import SLURM_ONLY
from offrl.runs.jobs.devices import gpu_count
from offrl.runs.jobs.jobfile import JobFile
from offrl.runs.jobs.launcher import Ending, Launcher
from offrl.runs.jobs.packfile import Neighbours, Site
from offrl.runs.jobs.packing import GB, Capacity
from offrl.runs.jobs.stopping import exit_when_orphaned, kill_tree

_START_SECONDS = 0.5  # of a pack, in a worker that is there already


class Local(Launcher):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        cluster, gpus = self.options.cluster, gpu_count(self.options.device)
        if given := sorted(cluster.model_fields_set & SLURM_ONLY):
            raise OffrlError(
                f"cluster.{given[0]} is for SLURM. Add cluster=slurm or cluster=slurm_v100."
            )
        self.cores = cluster.cores or joblib.cpu_count()
        slots = gpus or max(1, self.cores // cluster.threads)
        memory = cluster.memory_gb * GB if cluster.memory_gb else psutil.virtual_memory().available
        gpu_bytes: float | None = None
        if gpus:
            sizes = [torch.cuda.get_device_properties(index).total_memory for index in range(gpus)]
            gpu_bytes = cluster.gpu_memory_gb * GB if cluster.gpu_memory_gb else min(sizes)
        self.capacity = Capacity(
            memory / slots, gpu_bytes, cluster.pack_size, slots, _START_SECONDS
        )
        self.scratch = Path(tempfile.mkdtemp(prefix="offrl-"))
        self.thread: threading.Thread | None = None
        self.forks = bool(gpus)
        self.jobs: list[JobFile] = []
        (self.scratch / "go").touch()

    def site(self, jobs_at_once: int) -> Site:
        slots = self.capacity.slots
        local = Neighbours(sweep=os.getpid(), scratch=self.scratch, slots=slots, forks=self.forks)
        cores = max(1, self.cores // min(jobs_at_once, slots))
        return Site(cores=cores, report_seconds=1, local=local)

    def room(self, live: int) -> int:
        return 0 if live else sys.maxsize

    def submit(self, jobs: list[JobFile], suspects: list[JobFile]) -> None:
        # A worker's death takes the whole pool with it, so suspects run alone.
        batches = [batch for batch in [jobs, *([job] for job in suspects)] if batch]
        self.jobs = jobs + suspects
        self.thread = self._in_background(lambda: self._launch(batches))

    def _launch(self, batches: list[list[JobFile]]) -> None:
        # Workers inherit this mask, so Ctrl-C reaches the sweep alone, which stops them in order.
        resource_tracker.ensure_running()  # starting it later would lift the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        # joblib replaces a worker that has grown, between two packs. Nothing is lost by that.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")
        # Workers are used again while these stay the same.
        purpose = self.workers_for, self.forks
        watchful = {"initializer": exit_when_orphaned, "initargs": (os.getpid(), purpose)}
        for batch in batches:
            try:
                # With n_jobs=1 the packs would run in this process, and a crash would end it.
                files, workers = [job.pack for job in batch], max(2, self.capacity.slots)
                for result in self.app.launch(
                    self.options.out, files, n_jobs=workers, batch_size="1", **watchful
                ):
                    if message := result.return_value:  # raises what the job raised
                        self.errors.append(message)
            except BrokenProcessPool:
                pass  # the jobs' states show which was at work
            except Exception as error:
                self.errors.append(f"A job could not run: {error!r}")

    def over(self, jobs: list[JobFile]) -> list[JobFile]:
        return [] if self.thread and self.thread.is_alive() else jobs

    def ending(self, job: JobFile) -> Ending:
        return "cancelled" if job.state().phase == "stopped" else super().ending(job)

    def cancel(self, jobs: list[JobFile]) -> None:
        (self.scratch / "go").unlink(missing_ok=True)

    def close(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        # After a second Ctrl-C. Python would wait for a worker whose simulator hangs.
        for job in self.jobs:
            if job.is_claimed() and (process := job.state().process) and process != os.getpid():
                kill_tree(process)
