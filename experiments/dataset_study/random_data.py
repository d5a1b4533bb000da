"""Do our random datasets have the study's returns and unique pairs (Tables A.6 and A.8)?

Run: python experiments/dataset_study/random_data.py
"""

import numpy as np

from offrl.collect.behaviours import uniform
from offrl.collect.episodes import collect, generator
from offrl.data.coverage import Axes, Grid, count_pairs
from offrl.envs.environment import Environment
from offrl.envs.simulators import InProcess

SEED = 42
SIZES = {
    "cartpole": 100_000,
    "mountaincar": 100_000,
    "lavagap": 100_000,
    "dynamic_obstacles": 100_000,
    "breakout": 2_000_000,
    "space_invaders": 2_000_000,
}
# The grid spans a replay dataset. These are the spans of one online run at the paper's budget.
REPLAY_SPANS = {
    "cartpole": ([-2.4, -2.412, -0.209, -1.946], [2.4, 2.446, 0.209, 2.455]),
    "mountaincar": ([-1.2, -0.07], [0.5, 0.062]),
}

if __name__ == "__main__":
    print("| Environment | Steps | Return | Unique pairs | By HyperLogLog |\n|---|---|---|---|---|")
    for name, size in SIZES.items():
        env = Environment(name)
        data = collect(
            InProcess(env), uniform(env.spec), generator(SEED, "random"), transitions=size
        )
        grid = Grid(
            Axes(*np.array(REPLAY_SPANS[name]), edges=100) if name in REPLAY_SPANS else None
        )
        exact, estimate = (count_pairs(data, grid, way) for way in ("exact", "hyperloglog"))
        print(
            f"| {name} | {size:,} | {data.mean_return:.3f} | {exact:,} | {estimate:,} |", flush=True
        )
