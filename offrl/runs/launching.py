"""What a sweep asks of the place where its packs run."""

import threading
from collections.abc import Callable
from typing import Any

from offrl.report.folder import OutFolder
from offrl.runs.app import App
from offrl.runs.jobfile import JobFile
from offrl.runs.options import Options
from offrl.runs.packing import Capacity


class Launcher:
    """Hydra's launchers block, so they run in threads while the sweep watches the jobs' files."""

    capacity: Capacity

    def __init__(self, app: App, options: Options) -> None:
        self.app, self.options = app, options
        self.errors: list[str] = []  # why whole jobs could not start or go on

    @property
    def poll_seconds(self) -> float:
        return 0.1

    def job_settings(self, jobs_at_once: int) -> dict[str, Any]:
        """What goes into a pack's file beside its tasks."""
        raise NotImplementedError

    def adopt(self, out: OutFolder) -> list[JobFile]:
        """Jobs of an earlier command that are still queued or running."""
        return []

    def submit(self, jobs: list[JobFile], suspects: list[JobFile]) -> None:
        """`suspects` hold tasks of a job that died."""
        raise NotImplementedError

    def busy(self, jobs: list[JobFile]) -> bool:
        raise NotImplementedError

    def retry(self, job: JobFile) -> bool:
        """Whether an unfinished job was cut short by an accident, rather than on purpose."""
        raise NotImplementedError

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
