"""Updates per second, summed over trials, of offrl and d3rlpy on this machine: `make bench`."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import joblib
import torch

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--d3rlpy", required=True, help="the Python of an environment with d3rlpy")
parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
parser.add_argument("--seconds", type=float, default=5)
args = parser.parse_args()


def measure(python, script, **asked):
    asked = {"device": args.device, "seconds": args.seconds, "threads": joblib.cpu_count()} | asked
    line = [python, Path(__file__).with_name(script), json.dumps(asked)]
    output = subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


rows = {"d3rlpy 2.8.1": measure(args.d3rlpy, "time_d3rlpy.py")}
for pack in (1, 125 if args.device == "cuda" else 25):
    rows[f"offrl, pack of {pack}"] = measure(sys.executable, "time_offrl.py", pack=pack)
print(f"Discrete CQL, 3×256, batch 128, on {args.device} with {joblib.cpu_count()} cores\n")
print("| | Updates/s | Against d3rlpy | Peak memory, MB |\n|---|---|---|---|")
for name, row in rows.items():
    ratio = row["rate"] / rows["d3rlpy 2.8.1"]["rate"]
    print(f"| {name} | {row['rate']:,.0f} | {ratio:.1f}× | {row['memory'] / 1e6:,.0f} |")
