"""What a sweep asks of the place where its packs run."""

import threading
from collections.abc import Callable
from typing import Literal

from offrl.records.folder import OutFolder
from offrl.runs.config.app import App
from offrl.runs.jobs.jobfile import JobFile
from offrl.runs.jobs.packfile import Site
from offrl.runs.jobs.packing import Capacity

# Why a job left tasks unfinished: it was not let in, it was ended on purpose, something outside
# it got in the way, or its own tasks may have killed it.
Ending = Literal["refused", "cancelled", "accident", "death"]


class Launcher:
    """Hydra's launchers block, so they run in threads while the sweep watches the jobs' files."""

    capacity: Capacity

    def __init__(self, app: App) -> None:
        self.app, self.options = app, app.options
        self.workers_for: list[str] = []  # the code from outside, of which a worker keeps its copy
        self.errors: list[str] = []  # why whole jobs could not start or go on

    @property
    def poll_seconds(self) -> float:
        return 0.1

    def begin_wave(self, out: OutFolder, wants_gpu: bool) -> list[JobFile]:
        """Gives the jobs of an earlier command that are still queued or running."""
        return []

    def site(self, jobs_at_once: int) -> Site:
        raise NotImplementedError

    def room(self, live: int) -> int:
        """How many jobs may be submitted now, beside so many."""
        raise NotImplementedError

    def submit(self, jobs: list[JobFile], suspects: list[JobFile]) -> None:
        """`suspects` hold tasks of a job that died."""
        raise NotImplementedError

    def over(self, jobs: list[JobFile]) -> list[JobFile]:
        raise NotImplementedError

    def ending(self, job: JobFile) -> Ending:
        return "death" if job.state().phase == "running" else "accident"

    def cancel(self, jobs: list[JobFile]) -> None:
        """Tell the jobs to checkpoint and stop."""
        raise NotImplementedError

    def close(self) -> None:
        pass

    @staticmethod
    def _in_background(work: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread
