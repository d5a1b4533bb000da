"""Steps a second of the industrial simulators on one core, over whole episodes with resets.

python experiments/speed/simulators.py [--finance PATH] [--citylearn PATH] [--zones 1 2 3 4]
"""

import argparse
import time

import numpy as np

from offrl.envs.industrial import SIMULATORS
from offrl.envs.industrial.district import ZONES


def episode(simulator, batch):
    """The rate in CPU time, and the returns of uniformly random actions."""
    slots, random = np.arange(batch), np.random.default_rng(0)
    start = time.process_time()
    simulator.reset(slots, slots)
    seconds, returns = time.process_time() - start, np.zeros(batch)
    for _ in range(simulator.time_limit):
        actions = random.uniform(-1, 1, (batch, simulator.num_actions))
        start = time.process_time()
        returns += simulator.step(slots, actions)[1]
        seconds += time.process_time() - start
    return batch * simulator.time_limit / seconds, returns


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--finance", help="a table of prices, instead of the download")
    parser.add_argument("--citylearn", help="a folder of climate zones, instead of the download")
    parser.add_argument("--zones", type=int, nargs="+", default=ZONES)
    asked = parser.parse_args()
    city = {"data": asked.citylearn, "zones": asked.zones}
    options = {
        "ib": {},
        "finance": {"data": asked.finance},
        "citylearn": city,
        "citylearn_neorl": city,
    }
    print("| Simulator | Batch 1 | Batch 100 | Batch 1,000 | Random return |")
    print("|---|--:|--:|--:|--:|")
    for name, make in SIMULATORS.items():
        simulator, cells = make(**options[name]), [f"`{name}`"]
        for batch in (1, 100, 1000):
            rates, returns = zip(*(episode(simulator, batch) for _ in range(3)), strict=True)
            cells.append(f"{np.median(rates):,.0f}")
        error = returns[0].std(ddof=1) / np.sqrt(batch)
        print("|", " | ".join([*cells, f"{returns[0].mean():,.0f} ± {error:,.0f}"]), "|")


if __name__ == "__main__":
    main()
