"""Running packs on this machine: one worker process per GPU or, without any, per core."""

import os
import shutil
import signal
import tempfile
import threading
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

import joblib
import psutil
import torch

from offrl.errors import OffrlError
from offrl.runs.app import App
from offrl.runs.devices import gpu_count
from offrl.runs.jobfile import JobFile
from offrl.runs.launching import Launcher
from offrl.runs.options import SLURM_ONLY, Options
from offrl.runs.packing import GB, Capacity
from offrl.runs.stopping import exit_when_orphaned


class Local(Launcher):
    def __init__(self, app: App, options: Options) -> None:
        super().__init__(app, options)
        cluster, gpus = options.cluster, gpu_count(options.device)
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

    def job_settings(self, jobs_at_once: int) -> dict[str, Any]:
        slots = self.capacity.slots
        return {
            "cores": max(1, self.cores // min(jobs_at_once, slots)),
            "report_seconds": 1,
            "local": {"sweep": os.getpid(), "scratch": str(self.scratch), "slots": slots},
        }

    def submit(self, jobs: list[JobFile], suspects: list[JobFile]) -> None:
        # A worker's death takes the whole pool with it, so suspects run alone.
        batches = [batch for batch in [jobs, *([job] for job in suspects)] if batch]
        self.crashed = False
        self.thread = self._in_background(lambda: self._launch(batches))

    def _launch(self, batches: list[list[JobFile]]) -> None:
        # Workers inherit this mask, so Ctrl-C reaches the sweep alone, which stops them in order.
        resource_tracker.ensure_running()  # starting it later would lift the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        watchful = {"initializer": exit_when_orphaned, "initargs": (os.getpid(),)}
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
        return self.crashed and job.state()["phase"] in ("waiting", "running")

    def cancel(self, jobs: list[JobFile]) -> None:
        (self.scratch / "stop").touch()

    def close(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
