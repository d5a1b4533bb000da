"""One of d3rlpy's algorithms with its defaults. It runs in its own Python.

Given a number of updates and a file, it trains on one thread. Otherwise it prints its updates a
second on all of them.
"""

import sys
import timeit

import d3rlpy
import numpy as np
import torch

name, log, seed, *job = sys.argv[1:]
d3rlpy.seed(int(seed))
obs, actions, rewards, terminated, ends = np.load(log).values()
dataset = d3rlpy.dataset.MDPDataset(obs, actions, rewards, terminated * 1.0, ends & ~terminated)
algo = getattr(d3rlpy.algos, f"{name}Config")().create()
algo.build_with_dataset(dataset)
timer = timeit.Timer(lambda: algo.update(dataset.sample_transition_batch(algo.batch_size)))
if job:
    torch.set_num_threads(1)
    timer.timeit(int(job[0]))
    algo.save_policy(job[1])
else:
    print(50 / min(timer.repeat(5, 50)))
