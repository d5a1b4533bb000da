"""Running packs on this machine: one worker process per GPU or, without any, per core."""

import os
import shutil
import signal
import tempfile
import threading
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
from offrl.runs.jobs.launcher import Launcher
from offrl.runs.jobs.packfile import Neighbours, Site
from offrl.runs.jobs.packing import GB, Capacity
from offrl.runs.jobs.stopping import exit_when_orphaned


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
        self.capacity = Capacity(memory / slots, gpu_bytes, cluster.pack_size, slots)
        self.scratch = Path(tempfile.mkdtemp(prefix="offrl-"))
        self.thread: threading.Thread | None = None
        self.crashed = False

    def site(self, jobs_at_once: int) -> Site:
        slots = self.capacity.slots
        local = Neighbours(sweep=os.getpid(), scratch=self.scratch, slots=slots)
        cores = max(1, self.cores // min(jobs_at_once, slots))
        return Site(cores=cores, report_seconds=1, local=local)

    def submit(self, jobs: list[JobFile], suspects: list[JobFile]) -> None:
        # A worker's death takes the whole pool with it, so suspects run alone.
        batches = [batch for batch in [jobs, *([job] for job in suspects)] if batch]
        self.crashed = False
        self.thread = self._in_background(lambda: self._launch(batches))

    def _launch(self, batches: list[list[JobFile]]) -> None:
        # Workers inherit this mask, so Ctrl-C reaches the sweep alone, which stops them in order.
        resource_tracker.ensure_running()  # starting it later would lift the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        # Workers are used again while these stay the same.
        watchful = {"initializer": exit_when_orphaned, "initargs": (os.getpid(), self.workers_for)}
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
                self.crashed = True
            except Exception as error:
                self.errors.append(f"A job could not run: {error!r}")

    def busy(self, jobs: list[JobFile]) -> bool:
        return bool(self.thread and self.thread.is_alive())

    def retry(self, job: JobFile) -> bool:
        return self.crashed and job.state().phase in ("waiting", "running")

    def cancel(self, jobs: list[JobFile]) -> None:
        (self.scratch / "stop").touch()

    def close(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
