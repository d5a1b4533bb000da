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
_working = threading.Lock()


class StopRequests:
    """Signals, the sweep's stop file, and the death of the sweep that owns a local worker."""

    def __init__(self, stop_file: Path | None = None, sweep: int | None = None) -> None:
        self._stop_file = stop_file
        self._sweep = sweep
        self._signals: set[int] = set()
        self._previous: dict[int, Any] = {}

    def made(self) -> bool:
        orphaned = self._sweep is not None and not _alive(self._sweep)
        return bool(self._signals or orphaned or (self._stop_file and self._stop_file.exists()))

    @contextmanager
    def listening(self) -> Iterator[None]:
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                self._previous[number] = signal.signal(
                    number, lambda got, _: self._signals.add(got)
                )
        try:
            with _working:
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


def _alive(process: int) -> bool:
    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def exit_when_orphaned(parent: int, code: object) -> None:
    """A worker would otherwise outlive a killed sweep by minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        with _working:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
