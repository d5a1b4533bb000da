"""Updates a second through `offrl train`. Two run lengths cancel all that it does only once."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

import numpy as np
import psutil
from timing import CASES, arrays

CHECKOUT = Path(__file__).parents[2]
LONGER = 3


def run(words, checkout=CHECKOUT):
    """Its seconds, and the most bytes that its processes held together."""
    line = [sys.executable, checkout / "train.py", *words]
    with TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(line, stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                process.wait(0.5)
        seconds = time.perf_counter() - start
        output.seek(0)
        if " 0 failed" not in (said := output.read()) or "offrl:" in said:
            sys.exit(said)
    return seconds, peak


def rate(name, pack, device, folder, *extra, checkout=CHECKOUT, shape=None):
    """Summed over the trials, with the peak memory. `folder` keeps the data."""
    case = CASES[name]
    shape, steps = shape or case.shape, case.steps[device == "cuda"]
    steps *= 4 if pack == 1 and name not in ("mopo", "fqe") else 1
    obs, actions, rewards, ends = arrays(*shape, case.discrete)
    log, store = Path(folder, f"{shape[0]}-{shape[1]}.npz"), Path(folder, checkout.name)
    words = [*case.words.split(), *extra, f"seed=range({pack})", f"device={device}"]
    words += ["dataset=file", f"dataset.path={log}", f"store={store}"]
    words += ["evaluation.points=1", "evaluation.snapshots=0"]
    if not log.exists():
        np.savez(log, obs=obs, action=actions, reward=rewards, terminated=ends)

    def lasting(updates):
        own = [f"steps={updates}"]
        if name == "fqe":  # 100 updates a refresh
            own = ["steps=1", "ope=[fqe]", f"estimators.fqe.refreshes={max(1, updates // 100)}"]
        return run([*words, *own, f"out={mkdtemp(dir=folder)}"], checkout)

    if not (filled := store / f"{name}-{pack}").exists():
        lasting(1)
        filled.touch()
    (short, _), (long, peak) = lasting(steps), lasting(LONGER * steps)
    return pack * (LONGER - 1) * steps / (long - short), peak
