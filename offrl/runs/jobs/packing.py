"""Grouping the tasks of a wave into packs that fit in memory and keep the machine busy."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from offrl.runs.stages.task import Cost, Task

GB = 2**30
_CUDA_CONTEXT = GB  # kernels, cuBLAS and fragmentation
# Beyond these sizes a member trains no faster, and packs only balance worse.
_LARGEST_ON_CPU, _LARGEST_ON_GPU = 32, 128


@dataclass(frozen=True)
class Capacity:
    """What one job has, and how many jobs run at once."""

    host_bytes: float
    gpu_bytes: float | None
    largest_pack: int | None
    slots: int = 1

    def holds(self, costs: list[Cost]) -> bool:
        device, host = device_bytes(costs), sum(cost.host for cost in costs)
        if self.gpu_bytes is None:
            return device + host <= 0.8 * self.host_bytes
        return device <= 0.9 * self.gpu_bytes - _CUDA_CONTEXT and host <= 0.8 * self.host_bytes


def device_bytes(costs: list[Cost]) -> int:
    shared = {name: size for cost in costs for name, size in cost.shared.items()}
    return sum(cost.device for cost in costs) + sum(shared.values())


def cut(tasks: list[Task], capacity: Capacity) -> list[list[Task]]:
    """The packs for tasks of one stage, the heaviest first."""
    groups = defaultdict(list)
    for task in tasks:
        groups[json.dumps(task.pack_key(), sort_keys=True)].append(task)
    if not tasks or not tasks[0].trains:
        return list(groups.values())
    costs = {task: task.cost() for task in tasks}

    def weight(pack: list[Task]) -> float:
        return sum(costs[task].device * costs[task].steps for task in pack)

    packs = []
    largest = capacity.largest_pack or (_LARGEST_ON_GPU if capacity.gpu_bytes else _LARGEST_ON_CPU)
    # With about two packs a slot, no slot idles for long while another finishes.
    share = weight(tasks) / (2 * capacity.slots - 1)
    for group in groups.values():
        # Members that share data go side by side, so that few packs need each dataset.
        group.sort(key=lambda task: sorted(costs[task].shared))
        count = min(len(group), math.ceil(max(len(group) / largest, weight(group) / share)))
        while count < len(group) and not all(
            capacity.holds([costs[task] for task in pack]) for pack in split(group, count)
        ):
            count += 1
        packs += split(group, count)
    return sorted(packs, key=weight, reverse=True)


def split(tasks: list[Task], count: int) -> list[list[Task]]:
    """`count` runs of nearly equal length."""
    edges = [len(tasks) * part // count for part in range(count + 1)]
    return [tasks[start:stop] for start, stop in pairwise(edges)]
