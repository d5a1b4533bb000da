"""How a job learns that it should checkpoint and stop."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR2)
_GRACE_SECONDS = 10  # for an orphan to save
working = threading.RLock()


class StopRequests:
    """Signals, the removal of the sweep's `go_file`, and the death of that sweep."""

    def __init__(self, go_file: Path | None = None, sweep: int | None = None) -> None:
        self._go_file = go_file
        self._sweep = sweep
        self._signals: set[int] = set()
        self._previous: dict[int, Any] = {}

    def made(self) -> bool:
        orphaned = self._sweep is not None and not is_alive(self._sweep)
        return bool(self._signals or orphaned or (self._go_file and not self._go_file.exists()))

    @contextmanager
    def listening(self) -> Iterator[None]:
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                self._previous[number] = signal.signal(
                    number, lambda got, _: self._signals.add(got)
                )
        try:
            with working:
                yield
        finally:
            for each, handler in self._previous.items():
                signal.signal(each, handler)

    def leave_slurm_job(self) -> None:
        """After a time-limit warning, let submitit requeue the job. Then exit without a result."""
        requeue = self._previous.get(signal.SIGUSR2)
        # With SIGTERM the job was cancelled, or SLURM is requeueing it already.
        if callable(requeue) and self._signals == {signal.SIGUSR2}:
            with suppress(subprocess.CalledProcessError):
                requeue(signal.SIGUSR2, None)
        raise SystemExit(143)


def is_alive(process: int) -> bool:
    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill_tree(process: int) -> None:
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(process)
        for each in [*root.children(recursive=True), root]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


def exit_when_orphaned(parent: int, purpose: object) -> None:
    """A worker would otherwise outlive a killed sweep by minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        working.acquire(timeout=_GRACE_SECONDS)  # its simulator may hang
        kill_tree(os.getpid())

    threading.Thread(target=watch, daemon=True).start()
