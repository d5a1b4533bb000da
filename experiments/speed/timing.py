"""What both sides of the comparison share: the cases, the stopwatch and the answer's form."""

import json
import resource
import sys
import time

import numpy as np
import torch

STEPS, EPISODE = 100_000, 100
# Observations, actions, and the packs that are timed on a CPU and on a GPU.
CASES = {
    "discrete_cql": (4, 2, 25, 125),
    "cql": (18, 6, 4, 48),
    "mopo": (18, 6, 8, 24),
    "fqe": (18, 6, 4, 48),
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
    asked = json.loads(sys.argv[1])
    torch.set_num_threads(asked["threads"])
    torch.backends.cuda.matmul.allow_tf32 = asked.get("tf32", False)
    return asked


def seconds_each(work, device, duration):
    start, count = time.perf_counter(), 0
    while not count or time.perf_counter() - start < duration:
        work()
        count += 1
    if device == "cuda":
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


def answer(rate, asked, **more):
    host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    memory = torch.cuda.max_memory_reserved() if asked["device"] == "cuda" else host
    print(json.dumps({"rate": rate, "memory": memory, **more}))
