"""How long planning, `offrl status` and `offrl report` take on the dataset study, and on ten.

The results are made up, with curves of the paper's length: only their number matters here.
Run: python experiments/speed/large_sweeps.py
"""

import resource
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from offrl.files import write_json
from offrl.records.folder import RESULTS_VERSION, OutFolder
from offrl.records.plan import record_plan
from offrl.report.tables import PUBLISHED

OFFRL = Path(sys.executable).with_name("offrl")


def show(name, *words):
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([OFFRL, *words], check=True, capture_output=True)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(f"| {name} | {time.perf_counter() - start:.2f} | {cpu:.2f} |", flush=True)


def made_up(out, seeds):
    random, configs, steps = np.random.default_rng(0), {}, list(range(1000, 500_001, 1000))
    cells = pd.read_csv(PUBLISHED / "dataset_study.csv").itertuples()
    for cell, dataset_seed, seed in product(cells, range(5), range(seeds)):
        name, data = f"{cell.algo}-{len(configs)}", f"{cell.env}-{cell.dataset}-{dataset_seed}"
        configs[name] = {
            "env": cell.env,
            "dataset": cell.dataset,
            "algo": cell.algo,
            "budget": "paper",
        }
        configs[name] |= {"steps": steps[-1], "seed": seed, "dataset.seed": dataset_seed}
        returns = random.uniform(0, 500, len(steps)).round(1).tolist()
        measures = dict(zip(["tq", "saco", "log_saco", "dataset_return"], returns, strict=False))
        result = {
            "version": RESULTS_VERSION,
            "dataset_id": data,
            "unique_state_actions": 9,
            **measures,
        }
        result |= {"random_return": 0, "online_return": 500, "final_return": returns[-1]}
        write_json(
            out.trial(name) / "result.json",
            result | {"curve": {"steps": steps, "returns": returns}},
        )
        if not out.dataset(data).exists():
            write_json(out.dataset(data), {})
    record_plan(out, configs)
    return len(configs)


print("| Command | Wall, s | CPU, s |\n|---|--:|--:|")
show("`offrl --help`", "--help")
show(
    "Planning `sweep=dataset_study`",
    "train",
    "sweep=dataset_study",
    "dry_run=true",
    "cluster=slurm_v100",
)
for seeds in (5, 50):
    with tempfile.TemporaryDirectory() as folder:
        count = made_up(OutFolder(Path(folder)), seeds)
        for command in ("status", "report"):
            show(f"`offrl {command}`, {count:,} trials", command, folder)
