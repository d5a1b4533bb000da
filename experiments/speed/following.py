"""What it costs a sweep of 128 trials to be followed in wandb, with every core training."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from command import run

SWEEP = "dataset=random behaviour.steps=1000 seed=range(128) steps=6000 evaluation.points=30"

with TemporaryDirectory() as folder:
    words = [*SWEEP.split(), f"store={folder}/store"]
    run([*words, "seed=0", "steps=1", f"out={folder}/data"])
    for mode in ("disabled", "offline"):
        start = time.time()
        whole, _ = run([*words, f"wandb.mode={mode}", f"out={folder}/{mode}"])
        last = max(each.stat().st_mtime for each in Path(folder, mode).glob("trials/*/result.json"))
        print(f"wandb.mode={mode}: trained after {last - start:.1f} s, ended after {whole:.1f} s")
