"""What both sides of the comparison share: the cases, the stopwatch and the answer's form."""

import json
import sys
import time
from typing import NamedTuple

import numpy as np

STEPS, EPISODE = 100_000, 100


class Case(NamedTuple):
    words: str  # for offrl train
    shape: tuple[int, int]  # observations and actions
    packs: tuple[int, int]  # on a CPU and on a GPU
    steps: tuple[int, int]  # of the shorter run, likewise

    @property
    def discrete(self):
        return "discrete" in self.words


CASES = {
    "discrete_cql": Case("budget=paper algo=discrete_cql", (4, 2), (25, 125), (300, 3000)),
    "small": Case("algo=discrete_cql", (4, 2), (32, 125), (3000, 10_000)),
    "iql": Case("algo=iql", (18, 6), (16, 48), (1000, 3000)),
    "td3_bc": Case("algo=td3_bc", (18, 6), (16, 48), (1000, 3000)),
    "cql": Case("budget=paper algo=cql algo.cloning_steps=0", (18, 6), (4, 48), (40, 300)),
    "mopo": Case("budget=paper algo=mopo algo.dynamics.steps=2", (18, 6), (2, 24), (1000, 2000)),
    "fqe": Case("budget=paper algo=bc", (18, 6), (4, 48), (100, 400)),
}


def arrays(obs_dim, num_actions, discrete):
    """Noise of a task's shape. The speed of an update does not depend on the values."""
    random = np.random.default_rng(0)
    obs = random.normal(size=(STEPS, obs_dim)).astype(np.float32)
    if discrete:
        actions = random.integers(num_actions, size=STEPS)
    else:
        actions = random.uniform(-1, 1, (STEPS, num_actions)).astype(np.float32)
    ends = np.arange(STEPS) % EPISODE == EPISODE - 1
    return obs, actions, random.normal(size=STEPS).astype(np.float32), ends


def request():
    return json.loads(sys.argv[1])


def seconds_each(work, device, duration):
    start, count = time.perf_counter(), 0
    while not count or time.perf_counter() - start < duration:
        work()
        count += 1
    if device == "cuda":
        import torch

        torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


def timed(work, asked):
    """The median of five windows. Processes that run side by side begin them together."""
    for _ in range(3):
        seconds_each(work, asked["device"], asked["seconds"] / 10)
    print("ready", flush=True)
    sys.stdin.readline()
    return float(
        np.median([seconds_each(work, asked["device"], asked["seconds"] / 5) for _ in range(5)])
    )


def answer(rate):
    print(json.dumps({"rate": rate}))
