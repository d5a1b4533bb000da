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
        self.plural, self.uses_gpu = STAGES[tasks[0].stage], any(task.uses_gpu for task in tasks)
        self.waiting: list[Pack] = []  # not yet submitted
        self.jobs: dict[JobFile, int] = {}  # with how many tasks each has to do
        self.suspects: set[Task] = set()  # they were in a job that died
        self.deaths: Counter[Task] = Counter()  # of jobs that held only this task
        self.stalls: Counter[Any] = Counter()  # how often a pack has ended at each point
        self.settled = 0  # by jobs that are over
        self.cancelled, self.fault = False, ""

    def run(self) -> None:
        earlier = self.launcher.begin_wave(self.places.out, self.uses_gpu)
        adopted = {job: left for job in earlier if (left := self._unsettled(job))}
        taken = {task for left in adopted.values() for task in left}
        self.jobs = {job: len(left) for job, left in adopted.items()}
        own = [task for task in self.tasks.values() if task not in taken]
        self.waiting = cut(own, self.launcher.capacity)
        with self._progress_bar() as bar, _interrupts() as interrupted:
            told = False
            while self._go_on(bool(interrupted)):
                if interrupted and not told:
                    bar.write(
                        "Saving checkpoints. Press Ctrl-C again to leave at once.", sys.stderr
                    )
                    told = True
                if told:
                    self.launcher.cancel([*self.jobs])
                # Reading many jobs' states takes time from them where they share this machine.
                wake = time.monotonic() + max(self.launcher.poll_seconds, 0.01 * len(self.jobs))
                while time.monotonic() < wake and (told or not interrupted):
                    time.sleep(0.05)
                self._review(self.launcher.over([*self.jobs]))
                under_way = sum(size * job.state().progress for job, size in self.jobs.items())
                bar.update(max(0, min(self.settled + under_way, len(self.tasks)) - bar.n))
        if interrupted:
            raise KeyboardInterrupt
        if self.launcher.errors:
            raise OffrlError(f"{self.fault}{self.launcher.errors[0]}")
        if left_over := sum(not self.places.settled(task) for task in self.tasks.values()):
            raise OffrlError(
                f"{left_over} {self.plural} were left unfinished by jobs that were cancelled or "
                f"could not start. {self.fault}Any logs are in {self.places.out.jobs}. "
                "Repeat the command to carry on."
            )

    def _go_on(self, interrupted: bool) -> bool:
        """Submit what there is room for, and say whether anything is left to wait for."""
        if interrupted or self.cancelled or self.launcher.errors:
            self.waiting = []
        if packs := self.waiting[: self.launcher.room(len(self.jobs))]:
            del self.waiting[: len(packs)]
            fresh = {self._freeze(pack, len(packs)): pack for pack in packs}
            self.jobs |= {job: len(pack) for job, pack in fresh.items()}
            suspects = [job for job, pack in fresh.items() if pack[0] in self.suspects]
            self.launcher.submit([job for job in fresh if job not in suspects], suspects)
        return bool(self.jobs or self.waiting)

    def _unsettled(self, job: JobFile) -> Pack:
        tasks = [self.tasks[name] for name in job.state().tasks if name in self.tasks]
        return [task for task in tasks if not self.places.settled(task)]

    def _freeze(self, pack: Pack, jobs_at_once: int) -> JobFile:
        job = JobFile(self.places.out.jobs / f"{pack[0].stage}-{uuid.uuid4().hex[:8]}.json")
        # Without a GPU of its own, a job might find and take somebody else's.
        device = (
            self.launcher.options.device
            if self.launcher.capacity.gpu_bytes and self.uses_gpu
            else "cpu"
        )
        content = PackFile(
            options=self.launcher.options.model_copy(
                update={"store": self.places.store, "device": device}
            ),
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

    def _review(self, over: list[JobFile]) -> None:
        """Queue again what these jobs left: whole, or in halves if its job died."""
        endings = {job: self.launcher.ending(job) for job in over}
        # One worker's death keeps the others' packs from starting, through no fault of theirs.
        died = "death" in endings.values()
        again: list[Pack] = []
        for job, ending in endings.items():
            state, left = job.state(), self._unsettled(job)
            self.settled += self.jobs.pop(job) - len(left)
            self.launcher.errors += filter(None, [state.message])
            self.fault = f"{state.fault}. " if state.fault else self.fault
            job.remove()
            if not left:
                continue
            point = (len(left), left[0].id, self.places.position(left[0]))
            self.stalls[point] += ending == "accident" and not died
            self.cancelled |= ending == "cancelled"
            if ending == "death":
                again += self._after_death(left, state.fault)
            elif self.stalls[point] < _ATTEMPTS:
                again.append(left)
        self.waiting[:0] = again

    def _after_death(self, pack: Pack, fault: str | None) -> list[Pack]:
        self.suspects |= {*pack}
        if len(pack) > 1 and pack[0].trains:
            return split(pack, 2)
        first, *rest = pack
        self.deaths[first] += 1
        if self.deaths[first] < 2:
            return [pack]
        unexplained = (
            "Its job was killed twice without an error. Most likely memory ran out, or the "
            "simulator crashed."
        )
        self.places.out.record_failure(first.id, fault or unexplained)
        self.settled += 1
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
