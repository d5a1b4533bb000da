"""A sweep's whole time, at the paper's rate of evaluation, against that of its updates alone.

The time includes start-up, evaluation, files and the report. The data is made beforehand, from a
short online run. `make bench-gpu` runs this with its defaults, which are meant for a GPU.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from command import rate
from compare import arguments

TRAIN = Path(__file__).parents[2] / "train.py"
# The algorithm, the task's shape, updates between evaluations, the evaluations to run, the pack.
TASKS = {
    "cartpole": ("discrete_cql", (4, 2), 1000, 50, 125),
    "mountaincar": ("discrete_cql", (2, 3), 1000, 50, 125),
    "lavagap": ("discrete_cql", (98, 3), 1000, 10, 125),
    "breakout": ("discrete_cql", (100, 6), 20_000, 2, 125),
    "hopper": ("cql", (12, 3), 15_000, 1, 48),
}

parser = arguments(__doc__)
parser.add_argument("--trials", type=int, help="in place of the GPU's pack sizes")
parser.add_argument("--points", type=int, help="in place of the numbers of evaluations")
parser.add_argument("tasks", nargs="*", default=list(TASKS))
args = parser.parse_args()
print("| Task | Trials | Updates each | Whole, s | Updates alone, s | Ratio |")
print("|---" + "|--:" * 5 + "|")
for env in args.tasks:
    algo, shape, period, points, trials = TASKS[env]
    points, trials = args.points or points, args.trials or trials
    with tempfile.TemporaryDirectory() as folder:
        line = [
            sys.executable,
            TRAIN,
            f"env={env}",
            f"algo={algo}",
            "budget=paper",
            f"device={args.device}",
        ]
        line += [
            "dataset.transitions=5000",
            "behaviour.points=2",
            "evaluation.snapshots=0",
            f"store={folder}/store",
        ]
        subprocess.run([*line, "steps=2", f"out={folder}/data"], check=True, capture_output=True)
        line += [f"seed=range({trials})", f"steps={period * points}", f"evaluation.points={points}"]
        start = time.perf_counter()
        subprocess.run([*line, f"out={folder}/out"], check=True, capture_output=True)
        whole = time.perf_counter() - start
        alone = trials * period * points / rate(algo, trials, args.device, folder, shape=shape)[0]
    cells = [
        env,
        trials,
        f"{period * points:,}",
        round(whole),
        round(alone),
        f"{whole / alone:.2f}",
    ]
    print("", *cells, "", sep=" | ", flush=True)
