"""`offrl improve` on NeoRL-2's two logs, beside d3rlpy's algorithms in the same time.

Run: python experiments/selection/peers.py .venv-d3rlpy/bin/python

Scores stay in the folder, so a repeat goes on where it stopped.
"""

import argparse
import json
import logging
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import torch
from pools import Pool
from worlds import neorl2

import offrl

SEEDS, PEERS = range(3), ("IQL", "TD3PlusBC", "CQL")


def score(world, policy):
    return 100 * (world.truth(policy).mean() - world.worst) / (world.best - world.worst)


def ours(log, world, seed, folder):
    start = time.perf_counter()
    answer = offrl.improve(
        log, f"dataset.seed={seed}", seed=seed, out=folder, store=folder / "store"
    )
    seconds = time.perf_counter() - start
    return {"score": score(world, offrl.load_policy(answer.policy)), "seconds": seconds}


def theirs(log, world, seed, folder, name, seconds, python):
    ends = np.isin(np.arange(len(log)), log.episode_ends - 1)
    np.savez(file := folder / "log.npz", log.obs, log.actions, log.rewards, log.terminated, ends)
    script, saved = Path(__file__).with_name("train_d3rlpy.py"), folder / f"{name}.pt"
    line = [python, script, name, file, saved, str(seed), str(seconds)]
    subprocess.run(line, check=True, stdout=subprocess.DEVNULL)
    network = torch.jit.load(saved)

    def act(obs):
        return network(torch.as_tensor(obs, dtype=torch.float32)).detach().numpy()

    return {"score": score(world, SimpleNamespace(start=lambda: SimpleNamespace(act=act)))}


def kept(file, measure, *arguments):
    if not file.exists():
        file.write_text(json.dumps(measure(*arguments)))
    return json.loads(file.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of an environment with d3rlpy")
    parser.add_argument("--folder", type=Path, default=Path("runs/selection/peers"))
    args, rows = parser.parse_args(), []
    logging.disable(logging.WARNING)
    for seed, world in ((seed, kind()) for seed in SEEDS for kind in neorl2.WORLDS):
        pool = Pool(world, args.folder, seed)
        pool.out.mkdir(parents=True, exist_ok=True)
        given = pool.log(), world, seed, pool.out
        own = kept(pool.out / "improve.json", ours, *given)
        rows.append((pool.name, "improve", seed, own["score"], own["seconds"]))
        for name in PEERS:
            found = kept(
                pool.out / f"{name}.json", theirs, *given, name, own["seconds"], args.python
            )
            rows.append((pool.name, name, seed, found["score"], own["seconds"]))
    table = pd.DataFrame(rows, columns=["log", "tool", "seed", "score", "seconds"])
    print(table.pivot(index=["log", "tool"], columns="seed").round(1))
