"""Running packs as SLURM job arrays, through Hydra's submitit launcher.

The launcher gives no job ids, and may return too early or never. So each array gets a name of its
own, written down before it is submitted, and the queue says when its jobs are over.
"""

import logging
import os
import re
import sys
import threading
import time
import uuid
from contextlib import suppress
from functools import cache, partial

from offrl.checks import Tree
from offrl.errors import OffrlError
from offrl.records.folder import OutFolder
from offrl.runs.config.app import App
from offrl.runs.jobs import squeue
from offrl.runs.jobs.jobfile import JobFile
from offrl.runs.jobs.launcher import Ending, Launcher
from offrl.runs.jobs.packfile import Site
from offrl.runs.jobs.packing import GB, Capacity

_START_SECONDS = 60  # SLURM may send its time-limit warning this much too early
_USUAL_JOBS = 16  # that packs are cut for, where cluster.max_jobs is not given
QUEUE_FULL = re.compile("MaxSubmit|GrpSubmit")
# Variables that say where the cluster is. Its others describe the job from which we were started.
_OF_THE_SITE = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")
_PLACEMENT = ("partition", "account", "qos", "constraint", "reservation")
_ENDINGS: dict[str, Ending] = {"CANCELLED": "cancelled"}
_ENDINGS |= dict.fromkeys(["PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "TIMEOUT"], "accident")
CHECK_REQUEST = (
    "Check cluster.partition, cluster.gres and cluster.account against `sinfo -o '%P %G %f'`."
)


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
        self.capacity = Capacity(
            (launcher.mem_gb or 4) * GB,
            gpu_bytes,
            cluster.pack_size,
            cluster.max_jobs or _USUAL_JOBS,
            _START_SECONDS,
        )
        self.cores = launcher.cpus_per_task or 1
        self.started = time.monotonic()
        self._warn_once = cache(logging.getLogger(__name__).warning)
        self.queue: dict[tuple[str, int], squeue.Entry] = {}
        self.submitting: dict[str, threading.Thread] = {}  # arrays not yet seen in the queue
        self.refused: set[JobFile] = set()
        self.next_array = sys.maxsize  # its size at most, which finds the site's limit
        self.with_gpu = True  # whether jobs ask for what cluster.gres names
        self.bad_nodes: set[str] = set()
        # sbatch lets a variable override the script. So only one that fills a gap is kept.
        kept = {*_OF_THE_SITE, *(f"SBATCH_{x.upper()}" for x in _PLACEMENT if not launcher.get(x))}
        inherited = re.compile("(SLURMD?|SRUN|SBATCH|SUBMITIT)_")
        names = {*filter(inherited.match, os.environ)} - kept
        self.hidden = {name: os.environ.pop(name) for name in names}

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

    def _request(self) -> list[str]:
        """What a job asks for, as options of sbatch."""
        launcher = self.app.config.hydra.launcher
        asked = {name: launcher.get(name) for name in _PLACEMENT}
        asked |= {"time": launcher.timeout_min, "cpus-per-task": self.cores}
        asked |= {"mem": launcher.mem_gb and f"{int(1024 * launcher.mem_gb)}M"}
        asked |= {"gres": launcher.gres, "gpus-per-node": launcher.gpus_per_node}
        return [f"--{name}={value}" for name, value in asked.items() if value]

    def objection(self) -> str | None:
        """Why the site would refuse a job, other than a full queue. Nothing is submitted."""
        try:
            squeue.slurm("sbatch", "--test-only", *self._request(), "--wrap=true")
        except OffrlError as error:
            return None if QUEUE_FULL.search(str(error)) else " ".join(str(error).split())
        return None

    def begin_wave(self, out: OutFolder, wants_gpu: bool) -> list[JobFile]:
        self.queue, self.started = squeue.queue(), time.monotonic()
        self.array_limit = self.options.cluster.array_limit or squeue.array_limit()
        self.with_gpu = wants_gpu
        return self._live(JobFile.all(out))

    def room(self, live: int) -> int:
        allowed = (self.options.cluster.max_jobs or sys.maxsize) - live
        return 0 if self.submitting else max(0, min(allowed, self.array_limit, self.next_array))

    def submit(self, jobs: list[JobFile], suspects: list[JobFile]) -> None:
        name, array = f"offrl-{uuid.uuid4().hex[:10]}", jobs + suspects
        for index, job in enumerate(array):
            job.report(slurm=[name, index])
        self.next_array = max(self.next_array, 2 * len(array))
        self.submitting[name] = self._in_background(partial(self._launch, name, array))

    def _launch(self, name: str, array: list[JobFile]) -> None:
        settings: Tree = {} if self.with_gpu else {"gres": None, "gpus_per_node": None}
        avoided = [self.app.config.hydra.launcher.exclude, *sorted(self.bad_nodes)]
        settings |= {"name": name, "exclude": ",".join(filter(None, avoided)) or None}
        try:
            self.app.launch(self.options.out, [job.pack for job in array], **settings)
        except Exception as error:
            # Once the array is in the queue, its jobs' own states say what went wrong.
            if name not in self.submitting or any(job.state().node for job in array):
                return
            if QUEUE_FULL.search(str(error)):
                self.refused |= {*array}
                self.next_array = max(1, len(array) // 2)
                self._warn_once("The site limits submitted jobs, so the rest follow as room frees.")
            elif not self.with_gpu:
                self._insist_on_gpus(array)
            else:
                self.errors.append(
                    f"The jobs did not start: {' '.join(str(error).split())} {CHECK_REQUEST}"
                )

    def _insist_on_gpus(self, jobs: list[JobFile]) -> None:
        """Some sites refuse a job without a GPU, and others let it wait for ever."""
        self.with_gpu = True
        self.refused |= {*jobs}
        self.cancel(jobs)

    def over(self, jobs: list[JobFile]) -> list[JobFile]:
        # Read before the queue is, so that no array can slip through between the two.
        returned = {name for name, thread in self.submitting.items() if not thread.is_alive()}
        try:
            self.queue = squeue.queue()
        except OffrlError as error:
            self._warn_once(f"{error} Trying again.")
            return []  # a busy controller times out now and then, and the jobs go on
        for name in returned | {name for name, _ in self.queue}:
            self.submitting.pop(name, None)
        for entry in filter(None, map(self._entry, jobs)):
            if "MinGRES" in entry.reason and not self.with_gpu:
                self._insist_on_gpus(jobs)
            elif entry.stuck and not self.refused.issuperset(jobs):
                self._warn_once(f"SLURM holds jobs back: {entry.reason}. Use scontrol, or Ctrl-C.")
        entering = [job for job in jobs if {*job.state().slurm} & self.submitting.keys()]
        live = {*self._live(jobs), *entering}
        return [job for job in jobs if job not in live]

    def ending(self, job: JobFile) -> Ending:
        state, entry = job.state(), self._entry(job)
        if job in self.refused:
            return "refused"
        if state.fault and state.node and state.phase == "waiting":
            self.bad_nodes.add(state.node)
            self._warn_once(f"{state.fault}. Later jobs avoid that node.")
        return _ENDINGS.get(entry.state if entry else "") or super().ending(job)

    def cancel(self, jobs: list[JobFile]) -> None:
        entries = [self._entry(job) for job in self._live(jobs)]
        if ids := [entry.id for entry in entries if entry and entry.state != "COMPLETING"]:
            with suppress(OffrlError):  # some may have ended just now; the next poll tries again
                squeue.slurm("scancel", *ids)

    def close(self) -> None:
        os.environ |= self.hidden
