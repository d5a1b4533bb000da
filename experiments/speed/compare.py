"""Updates a second, summed over trials, of offrl and its peers on this machine: `make bench`."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import torch
from command import rate
from timing import CASES

CORES = joblib.cpu_count()
WIDE = ("discrete_cql", "cql", "mopo", "fqe")


def measure(python, script, requests):
    """Run one process a request, all at once, and add up their rates."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    script = Path(__file__).with_name(script)
    running = [subprocess.Popen([python, script, json.dumps(each)], **pipes) for each in requests]
    if not all("ready\n" in process.stdout for process in running):
        sys.exit(f"{script.name} failed.")
    for process in running:
        print(file=process.stdin, flush=True)
    return sum(json.loads(each.communicate()[0].splitlines()[-1])["rate"] for each in running), 0


def rows(case, args, folder):
    """Each with its rate and memory. The first is d3rlpy's default."""
    cuda, asked = args.device == "cuda", {"case": case, "device": args.device, "seconds": 5}
    pack = CASES[case].packs[cuda]

    def d3rlpy(count=1, **own):
        return measure(args.peers, "time_d3rlpy.py", [asked | {"threads": CORES} | own] * count)

    yield "d3rlpy", d3rlpy()
    if not cuda:
        yield "d3rlpy, a process a core", d3rlpy(CORES, threads=1)
    elif case != "fqe":
        yield "d3rlpy, `compile_graph`", d3rlpy(compile=True)
    for size in [pack] if case in WIDE else [1, pack]:
        if case == "small" and not cuda:
            cores = min(size, CORES)
            shares = [asked | {"core": core, "pack": size // cores} for core in range(cores)]
            yield f"JAX, {size}", measure(args.peers, "time_jax.py", shares)
        if args.earlier:
            yield f"earlier, {size}", rate(case, size, args.device, folder, checkout=args.earlier)
        yield f"offrl, {size}", rate(case, size, args.device, folder)
    for option in args.options if case in WIDE else ():
        yield f"offrl, {pack}, `{option}`", rate(case, pack, args.device, folder, option)


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    return parser


def coarser():
    """The options that this machine has the hardware for."""
    if torch.cuda.is_available():
        recent = torch.cuda.get_device_capability() >= (8, 0)
        return ["cluster.tf32=true"] * recent + ["cluster.precision=float16"]
    return ["cluster.precision=bfloat16"] * torch.cpu._is_avx512_bf16_supported()


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--peers", required=True, help="a Python that has d3rlpy and JAX")
    parser.add_argument("--earlier", type=Path, help="another checkout of offrl, to time as well")
    parser.add_argument("--options", nargs="*", default=coarser(), help="for the wide networks")
    parser.add_argument("cases", nargs="*", default=list(CASES))
    args = parser.parse_args()
    machine = torch.cuda.get_device_name() if args.device == "cuda" else f"{CORES} cores"
    print(f"torch {torch.__version__} on {machine}\n")
    print("| Case | Tool, trials | Updates/s | Against d3rlpy | Host memory, MB |")
    print("|---|---|--:|--:|--:|")
    for case in args.cases:
        with TemporaryDirectory() as folder:
            first = None
            for name, (found, memory) in rows(case, args, folder):
                first, size = first or found, f"{memory / 1e6:,.0f}" if memory else ""
                print(
                    f"| {case} | {name} | {found:,.0f} | {found / first:.2f}× | {size} |",
                    flush=True,
                )
