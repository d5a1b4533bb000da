"""Seeing one wave of tasks through: launch its packs, show progress, and retry those that die."""

import signal
import sys
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from offrl.errors import OffrlError
from offrl.files import write_json
from offrl.runs.jobs.jobfile import JobFile
from offrl.runs.jobs.launcher import Launcher
from offrl.runs.jobs.packfile import PackFile
from offrl.runs.jobs.packing import cut, split
from offrl.runs.stages import STAGES
from offrl.runs.stages.stored import dump_tasks
from offrl.runs.stages.task import Task
from offrl.runs.stages.workbench import Places

Pack = list[Task]
_ATTEMPTS = 3  # at a pack that gets no further


class Wave:
    def __init__(self, tasks: list[Task], launcher: Launcher, places: Places) -> None:
        self.tasks = {task.id: task for task in tasks}
        self.launcher, self.places = launcher, places
        self.plural = STAGES[tasks[0].stage]
        self.jobs: list[JobFile] = []
        self.deaths: dict[str, int] = {}  # of jobs that held only this task
        self.stalls: Counter[Any] = Counter()  # how often a pack has ended at each point
        self.abandoned = 0

    def run(self) -> None:
        adopted = [job for job in self.launcher.adopt(self.places.out) if self._unsettled(job)]
        taken = {task for job in adopted for task in self._unsettled(job)}
        packs = cut(
            [task for task in self.tasks.values() if task not in taken], self.launcher.capacity
        )
        suspects: list[Pack] = []
        with self._progress_bar() as bar, _interrupts() as interrupted:
            while packs or suspects or adopted:
                count = len(packs) + len(suspects)
                fresh = [[self._freeze(pack, count) for pack in each] for each in (packs, suspects)]
                self.jobs = [*adopted, *fresh[0], *fresh[1]]
                self.launcher.submit(*fresh)
                self._wait(bar, interrupted)
                adopted, (packs, suspects) = [], self._review()
        if self.abandoned:
            raise OffrlError(
                f"{self.abandoned} {self.plural} were left unfinished by jobs that were "
                f"cancelled or could not start. Any logs are in {self.places.out.jobs}. "
                "Repeat the command to carry on."
            )

    def _unsettled(self, job: JobFile) -> Pack:
        tasks = [self.tasks[name] for name in job.state().tasks if name in self.tasks]
        return [task for task in tasks if not self.places.settled(task)]

    def _freeze(self, pack: Pack, jobs_at_once: int) -> JobFile:
        job = JobFile(self.places.out.jobs / f"{pack[0].stage}-{uuid.uuid4().hex[:8]}.json")
        content = PackFile(
            options=self.launcher.options.model_copy(update={"store": self.places.store}),
            site=self.launcher.site(jobs_at_once),
            import_path=[str(Path(each).resolve()) for each in sys.path],
            tasks=dump_tasks(pack),
            own=[task.id for task in pack],
        )
        write_json(job.pack, content.model_dump(mode="json"))
        job.report(phase="waiting", progress=0, tasks=content.own)
        return job

    def _progress_bar(self) -> tqdm:
        return tqdm(
            total=len(self.tasks),
            desc=f"{len(self.tasks)} {self.plural}",
            bar_format="{desc:>24} {percentage:3.0f}% |{bar:24}| {elapsed}, {remaining} left",
            smoothing=0,
            miniters=0,
            mininterval=0.5 if sys.stderr.isatty() else 60,
        )

    def _wait(self, bar: tqdm, interrupted: list[int]) -> None:
        elsewhere = len(self.tasks) - sum(len(self._unsettled(job)) for job in self.jobs)
        shares = {job: len(self._unsettled(job)) for job in self.jobs}
        cancelled = False
        while True:
            busy = self.launcher.busy(self.jobs)
            done = elsewhere + sum(size * job.state().progress for job, size in shares.items())
            bar.update(max(0, min(done, len(self.tasks)) - bar.n))
            if not busy:
                break
            if interrupted and not cancelled:
                bar.write("Saving checkpoints. Press Ctrl-C again to leave at once.", sys.stderr)
                cancelled = True
            if cancelled:
                self.launcher.cancel(self.jobs)
            # Reading many jobs' states takes time from them where they share this machine.
            wake = time.monotonic() + max(self.launcher.poll_seconds, 0.01 * len(self.jobs))
            while time.monotonic() < wake and (cancelled or not interrupted):
                time.sleep(0.1)
        if interrupted:
            for job in self.jobs:
                job.remove()
            raise KeyboardInterrupt

    def _review(self) -> tuple[list[Pack], list[Pack]]:
        """The packs to run again whole, and the halves of those whose job died."""
        messages = [job.state().message for job in self.jobs]
        if errors := [*filter(None, messages), *self.launcher.errors]:
            raise OffrlError(errors[0])
        again, suspects = [], []
        # One worker's death keeps the others' packs from starting, through no fault of theirs.
        died = any(job.state().phase == "running" for job in self.jobs)
        for job in self.jobs:
            if left := self._unsettled(job):
                point = (len(left), left[0].id, self.places.position(left[0]))
                self.stalls[point] += not died
                if not self.launcher.retry(job) or self.stalls[point] >= _ATTEMPTS:
                    self.abandoned += len(left)
                    continue
                if job.state().phase == "running":
                    suspects += self._after_death(left)
                else:
                    again.append(left)
            job.remove()
        return again, suspects

    def _after_death(self, pack: Pack) -> list[Pack]:
        if len(pack) > 1 and pack[0].trains:
            return split(pack, 2)
        first, *rest = pack
        self.deaths[first.id] = self.deaths.get(first.id, 0) + 1
        if self.deaths[first.id] < 2:
            return [pack]
        self.places.out.record_failure(
            first.id,
            "Its job was killed twice without an error. Most likely memory ran out, or the "
            "simulator crashed.",
        )
        return [rest] if rest else []


@contextmanager
def _interrupts() -> Iterator[list[int]]:
    """Note the first Ctrl-C or SIGTERM rather than act on it. A second one interrupts."""
    received: list[int] = []

    def note(number: int, frame: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    main = threading.current_thread() is threading.main_thread()  # no other gets signals
    previous = {each: signal.signal(each, note) for each in (signal.SIGINT, signal.SIGTERM) if main}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
