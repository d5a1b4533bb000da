"""Updates per second, summed over trials, of offrl and d3rlpy on this machine: `make bench`."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import joblib
import torch
from timing import CASES

CORES = joblib.cpu_count()


def measure(python, script, requests):
    """Run one process a request, all at once, and add up their figures."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    script = Path(__file__).with_name(script)
    running = [subprocess.Popen([python, script, json.dumps(each)], **pipes) for each in requests]
    if not all("ready\n" in process.stdout for process in running):
        sys.exit(f"{script.name} failed.")
    for process in running:
        print(file=process.stdin, flush=True)
    answers = [json.loads(process.communicate()[0].splitlines()[-1]) for process in running]
    return {key: sum(each[key] for each in answers) for key in answers[0]}


def packed(asked, pack):
    """As a sweep runs it: whole on a GPU, and on a CPU shared among one process a core."""
    count = 1 if asked["device"] == "cuda" else min(CORES, pack)
    shares = [len(range(first, pack, count)) for first in range(count)]
    return measure(
        sys.executable, "time_offrl.py", [asked | {"pack": each, "threads": 1} for each in shares]
    )


def compare(asked, d3rlpy):
    cuda = asked["device"] == "cuda"
    pack = CASES[asked["case"]][3 if cuda else 2]
    rows = {"d3rlpy": measure(d3rlpy, "time_d3rlpy.py", [asked | {"threads": CORES}])}
    if cuda:
        rows["d3rlpy, compile_graph"] = measure(
            d3rlpy, "time_d3rlpy.py", [asked | {"threads": CORES, "compile": True}]
        )
    else:
        rows["d3rlpy, a process a core"] = measure(
            d3rlpy, "time_d3rlpy.py", [asked | {"threads": 1}] * CORES
        )
    rows["offrl, pack of 1"] = packed(asked, 1)
    ours = rows[f"offrl, pack of {pack}"] = packed(asked, pack)
    if cuda and torch.cuda.get_device_capability() >= (8, 0):
        rows[f"offrl, pack of {pack}, TF32"] = packed(asked | {"tf32": True}, pack)
    rows["limit"] = {"rate": ours["limit"]}
    for name, row in rows.items():
        ratio, memory = (
            row["rate"] / rows["d3rlpy"]["rate"],
            f"{row['memory'] / 1e6:,.0f}" if "memory" in row else "",
        )
        print(
            f"| {asked['case']} | {name} | {row['rate']:,.1f} | {ratio:.2f}× | {memory} |",
            flush=True,
        )


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--seconds", type=float, default=5)
    return parser


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--d3rlpy", required=True, help="the Python of an environment with d3rlpy")
    parser.add_argument("cases", nargs="*", default=list(CASES))
    args = parser.parse_args()
    machine = torch.cuda.get_device_name() if args.device == "cuda" else f"{CORES} cores"
    print(f"torch {torch.__version__} on {machine}\n")
    print("| Case | | Updates/s | Against d3rlpy | Peak memory, MB |\n|---|---|--:|--:|--:|")
    for case in args.cases:
        compare({"case": case, "device": args.device, "seconds": args.seconds}, args.d3rlpy)
