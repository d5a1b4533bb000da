"""The planner's forecasts of a pack's memory and time, beside what a GPU really needs.

Times are foreseen as for a V100, but at the rates that this card gives a large product and a copy.
"""

import gc
import sys

import torch
from timing import arrays, seconds_each

from offrl import Box, Dataset, Discrete
from offrl.nn import Members
from offrl.runs.config.app import App
from offrl.runs.config.grid import expand
from offrl.runs.jobs import run_job
from offrl.runs.plan import Planner
from offrl.training.fit import new_run
from offrl.training.footprint import footprint
from offrl.training.work import V100

PACKS = {
    "algo=discrete_cql": 125,
    "algo=qrdqn": 125,
    "algo=rem": 125,
    "algo=discrete_crr": 125,
    "algo=dqn": 5,
    **{f"env=halfcheetah algo={name}": 48 for name in ("bcq", "plas", "cql", "crr", "iql")},
    "env=halfcheetah algo=mopo": 24,
    "env=hopper algo=bremen": 4,
    "env=citylearn algo=bremen": 4,
}


def this_card():
    square, large = torch.rand(8192, 8192, device="cuda"), torch.rand(2**28, device="cuda")
    product, copy = (
        min(seconds_each(work, "cuda", 0.002) for _ in range(3))
        for work in (lambda: square @ square, large.clone)
    )
    rates = {"arithmetic_rate": 2 * 8192**3 / product, "traffic_rate": 2 * large.nbytes / copy}
    return V100._replace(name=torch.cuda.get_device_name(), **rates)


def row(words, size, card):
    (task,) = Planner().trials(expand(App.open(run_job, ["budget=paper", *words.split()])))
    count, discrete = task.spec.num_actions, task.spec.actions.kind == "discrete"
    space = Discrete(tuple(range(count))) if discrete else Box((-1,) * count, (1,) * count)
    data = Dataset.from_arrays(*arrays(task.spec.obs_dim, count, discrete), action_space=space)
    planned = footprint(task.kind, task.learner.values, data.spec)
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    members = Members(range(size), "cuda")
    run = new_run(task.kind, [task.learner.values] * size, [data] * size, members, [10**9])
    for _ in range(2):
        seconds_each(run.advance, "cuda", 0)
    real = seconds_each(run.advance, "cuda", 0.5)
    if period := run.learner.refresh_every:
        real += seconds_each(lambda: run.learner.refresh(run.data), "cuda", 0) / period
    peaks = torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()
    sizes = (f"{each / 2**30:.2f}" for each in (size * planned.total, *peaks))
    times = (f"{1e3 * each:,.1f}" for each in (card.seconds([planned.work] * size), real))
    graph = "yes" if run.captured else "no"
    print("", f"`{words}`", size, *sizes, *times, graph, "", sep=" | ", flush=True)


if __name__ == "__main__":
    print(card := this_card(), end="\n\n")
    header = "Pack, Members, Planned GB, Allocated, Reserved, Foreseen ms an update, Real, Graph"
    print("", *header.split(", "), "\n|---" + "|--:" * 7 + "|", sep=" | ")
    for words, size in PACKS.items():
        if not sys.argv[1:] or any(each in words for each in sys.argv[1:]):
            row(words, size, card)
