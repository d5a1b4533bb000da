"""Running packs as SLURM job arrays, through Hydra's submitit launcher.

The launcher gives no job ids, and may return too early or never. So each array gets a name of its
own, written down before it is submitted, and the queue says when its jobs are over.
"""

import logging
import threading
import time
import uuid
from contextlib import suppress
from functools import cache, partial

from offrl.errors import OffrlError
from offrl.records.folder import OutFolder
from offrl.runs.config.app import App
from offrl.runs.jobs import squeue
from offrl.runs.jobs.jobfile import JobFile
from offrl.runs.jobs.launcher import Launcher
from offrl.runs.jobs.packfile import Site
from offrl.runs.jobs.packing import GB, Capacity

_START_SECONDS = 60  # SLURM may send its time-limit warning this much too early


class Slurm(Launcher):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        cluster, launcher = self.options.cluster, app.config.hydra.launcher
        if 60 * launcher.timeout_min <= launcher.signal_delay_s + _START_SECONDS:
            raise OffrlError(
                f"cluster.minutes={launcher.timeout_min} leaves no time to train, since a job is "
                f"told to stop {launcher.signal_delay_s} s before its limit. Ask for more."
            )
        gpu = self.options.device != "cpu" and (launcher.gres or launcher.gpus_per_node)
        gpu_bytes = (cluster.gpu_memory_gb or 16) * GB if gpu else None
        self.capacity = Capacity((launcher.mem_gb or 4) * GB, gpu_bytes, cluster.pack_size)
        self.cores = launcher.cpus_per_task or 1
        self.started = time.monotonic()
        self._warn_once = cache(logging.getLogger(__name__).warning)
        self.queue: dict[tuple[str, int], squeue.Entry] = {}
        self.submitting: dict[str, threading.Thread] = {}  # arrays not yet seen in the queue

    @property
    def poll_seconds(self) -> float:
        """Quick at first, then gentle on the controller."""
        return min(30, 1 + (time.monotonic() - self.started) / 30)

    def site(self, jobs_at_once: int) -> Site:
        return Site(cores=self.cores, report_seconds=15, slurm=True)

    def _entry(self, job: JobFile) -> squeue.Entry | None:
        return self.queue.get(tuple(job.state().slurm))

    def _live(self, jobs: list[JobFile]) -> list[JobFile]:
        return [job for job in jobs if (entry := self._entry(job)) and entry.live]

    def adopt(self, out: OutFolder) -> list[JobFile]:
        self.queue = squeue.queue()
        return self._live(JobFile.all(out))

    def submit(self, jobs: list[JobFile], suspects: list[JobFile]) -> None:
        self.started, jobs = time.monotonic(), jobs + suspects
        limit = self.options.cluster.array_limit or squeue.array_limit()
        for first in range(0, len(jobs), limit):
            name, array = f"offrl-{uuid.uuid4().hex[:10]}", jobs[first : first + limit]
            for index, job in enumerate(array):
                job.report(slurm=[name, index])
            self.submitting[name] = self._in_background(partial(self._launch, name, array))

    def _launch(self, name: str, array: list[JobFile]) -> None:
        try:
            self.app.launch(self.options.out, [job.pack for job in array], name=name)
        except Exception as error:
            # Once the array is in the queue, its jobs' own states say what went wrong.
            if name in self.submitting and all(job.state().phase == "waiting" for job in array):
                self.errors.append(
                    f"The jobs did not start: {' '.join(str(error).split())} Check "
                    "cluster.partition, cluster.gres and cluster.account against "
                    "`sinfo -o '%P %G %f'`."
                )

    def busy(self, jobs: list[JobFile]) -> bool:
        # Read before the queue is, so that no array can slip through between the two.
        returned = {name for name, thread in self.submitting.items() if not thread.is_alive()}
        try:
            # SLURM forgets how a job ended, maybe long before the rest of its wave has.
            over = {key: entry for key, entry in self.queue.items() if not entry.live}
            self.queue = over | squeue.queue()
        except OffrlError as error:
            self._warn_once(f"{error} Trying again.")
            return True  # a busy controller times out now and then, and the jobs go on
        for name in returned | {name for name, _ in self.queue}:
            self.submitting.pop(name, None)
        for entry in filter(None, map(self._entry, jobs)):
            if entry.stuck:
                self._warn_once(f"SLURM holds jobs back: {entry.reason}. Use scontrol, or Ctrl-C.")
        return bool(self.submitting or self._live(jobs))

    def retry(self, job: JobFile) -> bool:
        entry = self._entry(job)
        return not (entry and entry.state == "CANCELLED")

    def cancel(self, jobs: list[JobFile]) -> None:
        entries = [self._entry(job) for job in self._live(jobs)]
        if ids := [entry.id for entry in entries if entry and entry.state != "COMPLETING"]:
            with suppress(OffrlError):  # some may have ended just now; the next poll tries again
                squeue.slurm("scancel", *ids)
