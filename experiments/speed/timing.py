"""What both sides of the comparison share: the data, the stopwatch and the answer's form."""

import json
import resource
import sys
import time

import numpy as np
import torch

STEPS = 100_000
EPISODE = 100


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


def answer(update, trials, asked):
    """Print the median rate of five windows, after a warm-up."""
    cuda = asked["device"] == "cuda"
    rates = []
    for _ in range(6):
        start, count = time.perf_counter(), 0
        while time.perf_counter() - start < asked["seconds"] / 5:
            update()
            count += 1
        if cuda:
            torch.cuda.synchronize()
        rates.append(count * trials / (time.perf_counter() - start))
    host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    memory = torch.cuda.max_memory_reserved() if cuda else host
    print(json.dumps({"rate": float(np.median(rates[1:])), "memory": memory}))
