"""Grouping the tasks of a wave into packs that fit in memory and keep the machine busy."""

import heapq
import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from offrl.runs.stages.task import Cost, Task
from offrl.training.work import CORE, V100, Processor

GB = 2**30
_CUDA_CONTEXT = GB  # kernels, cuBLAS and fragmentation
# Beyond these sizes a member trains no faster, and packs only balance worse.
_LARGEST_ON_CPU, _LARGEST_ON_GPU = 32, 128
_UNKNOWN_SECONDS = 2  # for a task whose work is not known
_WORTH_IT = 0.97  # of the wall time, below which more packs repay their cost


@dataclass(frozen=True)
class Capacity:
    """What one job has, and how many jobs run at once."""

    host_bytes: float
    gpu_bytes: float | None
    largest_pack: int | None
    slots: int = 1
    start_seconds: float = 0

    @property
    def processor(self) -> Processor:
        return CORE if self.gpu_bytes is None else V100

    def seconds(self, costs: list[Cost]) -> float:
        """Of a job, without its simulators."""
        known = [cost.work for cost in costs if cost.work]
        guessed = _UNKNOWN_SECONDS * (len(costs) - len(known))
        return self.start_seconds + guessed + (self.processor.seconds(known) if known else 0)

    def wall_seconds(self, jobs: Iterable[float]) -> float:
        """Each job, the longest first, takes the next free slot."""
        free_at = [0.0] * self.slots
        for seconds in sorted(jobs, reverse=True):
            heapq.heapreplace(free_at, free_at[0] + seconds)
        return max(free_at)

    def holds(self, costs: list[Cost]) -> bool:
        device, host = device_bytes(costs), sum(cost.host for cost in costs)
        if self.gpu_bytes is None:
            return device + host <= 0.8 * self.host_bytes
        return device <= 0.9 * self.gpu_bytes - _CUDA_CONTEXT and host <= 0.8 * self.host_bytes


def device_bytes(costs: list[Cost]) -> int:
    shared = {name: size for cost in costs for name, size in cost.shared.items()}
    return sum(cost.device for cost in costs) + sum(shared.values())


def cut(tasks: list[Task], capacity: Capacity) -> list[list[Task]]:
    """The fewest packs for tasks of one stage that finish it soon, the longest first."""
    by_key = defaultdict(list)
    for task in tasks:
        by_key[json.dumps(task.pack_key(), sort_keys=True)].append(task)
    groups = list(by_key.values())
    if not tasks or not tasks[0].trains:
        return groups
    costs = {task: task.cost() for task in tasks}
    largest = capacity.largest_pack or (_LARGEST_ON_GPU if capacity.gpu_bytes else _LARGEST_ON_CPU)

    def costs_of(pack: list[Task]) -> list[Cost]:
        return [costs[task] for task in pack]

    def fewest(group: list[Task]) -> int:
        # Members that share data go side by side, so that few packs need each dataset.
        group.sort(key=lambda task: sorted(costs[task].shared))
        counts = range(math.ceil(len(group) / largest), len(group))
        fitting = (n for n in counts if all(capacity.holds(costs_of(x)) for x in split(group, n)))
        return next(fitting, len(group))

    @cache
    def times(group: int, count: int) -> list[float]:
        return [capacity.seconds(costs_of(pack)) for pack in split(groups[group], count)]

    counts = dict(enumerate(map(fewest, groups)))
    best, least = counts, math.inf
    for _ in range(4 * capacity.slots):
        wall = capacity.wall_seconds(each for key in counts.items() for each in times(*key))
        if wall < _WORTH_IT * least:
            best, least = counts, wall
        if not (divisible := [key for key in counts.items() if key[1] < len(groups[key[0]])]):
            break
        longest, count = max(divisible, key=lambda key: max(times(*key)))
        counts = counts | {longest: count + 1}
    packs = [pack for group, count in best.items() for pack in split(groups[group], count)]
    return sorted(packs, key=lambda pack: -capacity.seconds(costs_of(pack)))


def split(tasks: list[Task], count: int) -> list[list[Task]]:
    """`count` runs of nearly equal length."""
    edges = [len(tasks) * part // count for part in range(count + 1)]
    return [tasks[start:stop] for start, stop in pairwise(edges)]
