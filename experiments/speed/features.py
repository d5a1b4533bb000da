"""Seconds that each feature takes through the command and through Python, small and large.

Run: python experiments/speed/features.py [logs] [schemes] [simulators]
"""

import logging
import os
import subprocess
import sys
import time
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import offrl
from offrl.api.export import export_policy
from offrl.records.folder import OutFolder
from offrl.report.page import write_report

OFFRL = Path(sys.executable).with_name("offrl")
SCHEMES = ("random", "expert", "noisy", "mixed", "medium")
SIMULATORS = (
    *("cartpole", "mountaincar", "lavagap", "dynamic_obstacles", "breakout", "space_invaders"),
    *("pendulum", "hopper", "halfcheetah", "walker2d", "ib"),
)


def show(name, size, words, function):
    """The command pays for its imports. The function finds them done."""
    start = time.perf_counter()
    subprocess.run([OFFRL, *words.split()], check=True, capture_output=True)
    command = time.perf_counter() - start
    print(f"| {name} | {size:,} | {command:.1f} | {timeit.timeit(function, number=1):.2f} |")


def shops(rows, days=50):
    """A log of orders, which top a stock up to about 8."""
    random, parts = np.random.default_rng(0), []
    stock, town = random.integers(10, size=rows // days), random.choice([*"ABC"], rows // days)
    for day in range(days):
        heat = random.normal(size=len(stock)).round(2)
        order = (8 - stock + random.integers(-2, 3, len(stock))).clip(0, 5)
        sold = np.minimum(stock, random.poisson(np.exp(0.7 + 0.3 * heat)))
        row = {"episode": range(len(stock)), "step": day, "obs_town": town, "obs_stock": stock}
        row |= {"obs_heat": heat, "action": order, "reward": 2 * sold - order - 0.2 * stock}
        parts.append(pd.DataFrame(row | {"truncated": day == days - 1}))
        stock = stock - sold + order
    return pd.concat(parts)


def logs(rows):
    (table := shops(rows)).to_csv("log.csv", index=False)
    policy, out = "own/policy.safetensors", OutFolder(Path("own"))
    show("`inspect`", rows, "inspect log.csv", lambda: offrl.inspect("log.csv"))
    show(
        "`improve`",
        rows,
        "improve log.csv out=own",
        lambda: offrl.improve("log.csv", out="other", store="other"),
    )
    show("`score`", rows, f"score {policy} log=log.csv", lambda: offrl.score(policy, "log.csv"))
    show(
        "`export`", rows, "export own --to a.onnx", lambda: export_policy(out, None, Path("b.onnx"))
    )
    show("`report`", rows, "report own", lambda: write_report(out))
    act, row = offrl.load_policy(policy).act, table.filter(like="obs_").iloc[0].to_dict()
    print(f"| `act` | 1 | | {timeit.timeit(lambda: act(row), number=1000) / 1000:.5f} |")


def schemes(steps):
    """With the online run in the store, and one update."""
    words = "algo=discrete_bc steps=1 behaviour.steps=3000 evaluation.episodes=1"
    for store in "ab":
        offrl.train(*words.split(), "dataset=replay", "dataset.transitions=3000", store=store)
    for scheme in SCHEMES:
        size = f"dataset.transitions={steps}"
        size += f" dataset.trajectories={steps // 300}" * (scheme == "medium")
        line = f"{words} dataset={scheme} {size}"
        show(
            f"`dataset={scheme}`",
            steps,
            f"train {line} store=a out=a-{scheme}",
            lambda line=line: offrl.train(*line.split(), store="b", out=f"b-{time.time()}"),
        )


def simulators(episodes):
    Path("idle.py").write_text("def rule(rows):\n    return 0\n")
    for env in SIMULATORS:
        show(
            f"`score env={env}`",
            episodes,
            f"score idle:rule env={env} episodes={episodes}",
            lambda env=env: offrl.score(lambda _: 0, env=env, episodes=episodes),
        )


if __name__ == "__main__":
    sizes = {logs: (5000, 1_000_000), schemes: (3000, 300_000), simulators: (10, 100)}
    logging.disable(logging.WARNING)
    print("| Feature | Rows, steps or episodes | Command, s | Python, s |\n|---|--:|--:|--:|")
    for group, both in sizes.items():
        for size in both if group.__name__ in (sys.argv[1:] or [group.__name__]) else ():
            with TemporaryDirectory() as folder:
                os.chdir(folder)
                group(size)
