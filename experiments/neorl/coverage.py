"""Does coverage saturate on MuJoCo? Unique pairs of random play, by the number of steps.

Run: python experiments/neorl/coverage.py
"""

from offrl.collect.behaviours import uniform
from offrl.collect.episodes import collect, generator
from offrl.data.coverage import Axes, Grid, count_pairs
from offrl.envs.environment import Environment
from offrl.envs.simulators import InProcess

SIZES = (3_000, 10_000, 30_000)

print("| Task | " + " | ".join(f"{size:,} steps" for size in SIZES) + " | 10 edges on every axis |")
print("|---" + "|--:" * (len(SIZES) + 1) + "|")
for name in ("halfcheetah", "hopper", "walker2d"):
    env = Environment(name)
    data = collect(InProcess(env), uniform(env.spec), generator(0, "random"), transitions=SIZES[-1])
    grid = Grid.over(data)
    every_axis = Grid(*(Axes(each.min(0), each.max(0), 10) for each in (data.obs, data.actions)))
    counts = [
        *(count_pairs(data.section(0, size), grid) for size in SIZES),
        count_pairs(data, every_axis),
    ]
    print(f"| {name} | " + " | ".join(f"{count:,}" for count in counts) + " |", flush=True)
