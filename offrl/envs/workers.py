"""Spreading simulators over a job's cores. Run as a program, this module is one worker."""

import os
import signal
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from offrl.envs.environment import Environment
from offrl.envs.simulators import InProcess, Simulators, Step

_WORTH_SHARING_SECONDS = 1e-3  # a quicker step of all copies costs less than the messages would


def open_simulators(env: Environment, cores: int, copies: int) -> Simulators:
    """For about `copies` at a time. The results are the same whichever way they are stepped."""
    if batched := env.kind.batched(env, copies):
        return batched
    if cores > 1 and copies * _step_seconds(env) > _WORTH_SHARING_SECONDS:
        return AcrossProcesses(env, min(cores, copies))
    return InProcess(env)


def _step_seconds(env: Environment) -> float:
    sample = env.make().env
    times = []
    for _ in range(9):
        sample.reset()
        action = sample.action_space.sample()
        start = time.perf_counter()
        sample.step(action)
        times.append(time.perf_counter() - start)
    sample.close()
    return min(times)


class AcrossProcesses:
    """Slot s lives in process s modulo `cores`, and this process is number 0."""

    def __init__(self, env: Environment, cores: int) -> None:
        self.env = env
        self.own = InProcess(env)
        self.workers = [_start(env) for _ in range(cores - 1)]

    def reset(self, slots: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        parts, order = self._call("reset", slots, seeds)
        return np.concatenate(parts)[order]

    def step(self, slots: np.ndarray, actions: np.ndarray) -> Step:
        parts, order = self._call("step", slots, actions)
        return Step(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))

    def _call(self, method: str, slots: np.ndarray, values: np.ndarray) -> tuple[list[Any], Any]:
        cores = len(self.workers) + 1
        own, *others = shares = [np.flatnonzero(slots % cores == core) for core in range(cores)]
        asked = []
        for (_, pipe), rows in zip(self.workers, others, strict=True):
            if len(rows):
                pipe.send((method, slots[rows], values[rows]))
                asked.append(pipe)
        parts = [getattr(self.own, method)(slots[own], values[own])] if len(own) else []
        for pipe in asked:
            answer = pipe.recv()
            if isinstance(answer, str):
                raise RuntimeError(f"A simulator failed in a worker process:\n{answer}")
            parts.append(answer)
        return parts, np.concatenate(shares).argsort()

    def close(self) -> None:
        self.own.close()
        for process, pipe in self.workers:
            pipe.close()
            process.kill()
            process.wait()


def _start(env: Environment) -> tuple[subprocess.Popen[bytes], Connection]:
    # Not multiprocessing.Process: forking is unsafe beside CUDA, and spawning imports the
    # launcher's main module again.
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            start_new_session=True,
        )
    ours.send(env)
    return process, ours


def _serve(pipe: Connection) -> None:
    # SLURM signals every process of a job. The job needs its workers until it has stopped.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGUSR2, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        simulators = InProcess(pipe.recv())
        while True:
            method, slots, values = pipe.recv()
            try:
                answer = getattr(simulators, method)(slots, values)
            except (Exception, SystemExit):
                answer = traceback.format_exc()
            pipe.send(answer)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
