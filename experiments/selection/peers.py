"""`offrl improve` on NeoRL-2's two logs, beside d3rlpy's algorithms in the same time.

Run: python experiments/selection/peers.py .venv-d3rlpy/bin/python

Each peer gets the updates that it would make in `improve`'s time with the whole machine. They then
train side by side. Scores stay in the folder, so a repeat goes on where it stopped.
"""

import argparse
import json
import logging
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import torch
from pools import Pool
from worlds import neorl2

import offrl

SEEDS, PEERS = range(3), ("IQL", "TD3PlusBC", "CQL")
SCRIPT = Path(__file__).with_name("train_d3rlpy.py")


def score(world, policy):
    return 100 * (world.truth(policy).mean() - world.worst) / (world.best - world.worst)


def ours(pool):
    log, start = pool.log(), time.perf_counter()
    answer = offrl.improve(
        log, f"dataset.seed={pool.seed}", seed=pool.seed, out=pool.out, store=pool.out / "store"
    )
    seconds = time.perf_counter() - start
    ends = np.isin(np.arange(len(log)), log.episode_ends - 1)
    np.savez(pool.out / "log.npz", log.obs, log.actions, log.rewards, log.terminated, ends)
    return {"score": score(pool.world, offrl.load_policy(answer.policy)), "seconds": seconds}


def d3rlpy(python, pool, name, *words):
    line = [python, SCRIPT, name, pool.out / "log.npz", pool.seed, *words]
    return subprocess.check_output([*map(str, line)], text=True).splitlines()[-1]


def theirs(python, pool, name, updates):
    d3rlpy(python, pool, name, updates, saved := pool.out / f"{name}.pt")
    network = torch.jit.load(saved)

    def act(obs):
        return network(torch.as_tensor(obs, dtype=torch.float32)).detach().numpy()

    policy = SimpleNamespace(start=lambda: SimpleNamespace(act=act))
    return {"score": score(pool.world, policy), "updates": updates}


def kept(file, measure, *arguments):
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(measure(*arguments)))
    return json.loads(file.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of an environment with d3rlpy")
    parser.add_argument("--folder", type=Path, default=Path("runs/selection/peers"))
    args, found, work = parser.parse_args(), {}, {}
    logging.disable(logging.WARNING)
    for pool in (Pool(kind(), args.folder, seed) for seed in SEEDS for kind in neorl2.WORLDS):
        own = found[pool.name, "improve", pool.seed] = kept(pool.out / "improve.json", ours, pool)
        for name in PEERS:
            rate = kept(args.folder / f"{pool.name}-{name}.json", d3rlpy, args.python, pool, name)
            given = args.python, pool, name, round(float(rate) * own["seconds"])
            work[pool.name, name, pool.seed] = pool.out / f"{name}.json", theirs, *given
    scores = joblib.Parallel(-1, "threading")(joblib.delayed(kept)(*each) for each in work.values())
    found |= zip(work, scores, strict=True)
    print(pd.DataFrame(found).T.unstack().round(1).to_string())
