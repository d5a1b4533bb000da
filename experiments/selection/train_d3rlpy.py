"""One of d3rlpy's algorithms with its defaults, for so many seconds. It runs in its own Python."""

import sys
import time

import d3rlpy
import numpy as np

name, log, saved, seed, seconds = sys.argv[1:]
d3rlpy.seed(int(seed))
obs, actions, rewards, terminated, ends = np.load(log).values()
dataset = d3rlpy.dataset.MDPDataset(obs, actions, rewards, terminated * 1.0, ends & ~terminated)
algo = getattr(d3rlpy.algos, f"{name}Config")().create()
algo.build_with_dataset(dataset)
deadline = time.perf_counter() + float(seconds)
while time.perf_counter() < deadline:
    algo.update(dataset.sample_transition_batch(algo.batch_size))
algo.save_policy(saved)
