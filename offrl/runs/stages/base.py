"""What the planner and a job ask of a stage."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from offrl.data.spaces import Discrete, Spec
from offrl.runs.tasks import Task
from offrl.runs.workbench import Workbench


@dataclass(frozen=True)
class Cost:
    """Estimates, in bytes, for one task."""

    disk: int
    device: int = 0
    host: int = 0
    shared: dict[str, int] = field(default_factory=dict)  # on the device once a pack, by name


class Stage:
    plural: str
    trains = True  # if not, the tasks of a pack run one after another, and a pack is never split

    def pack_key(self, task: Task) -> Any:
        """Tasks with equal keys can share a pack."""
        raise NotImplementedError

    def cost(self, task: Task) -> Cost:
        raise NotImplementedError

    def run(self, tasks: list[Task], bench: Workbench) -> None:
        """Leave each task's outputs, or record its failure."""
        raise NotImplementedError


def transition_bytes(spec: Spec, stored_type: np.dtype) -> int:
    action = 1 if isinstance(spec.actions, Discrete) else 4 * spec.num_actions
    # A tenth more observations than steps allows for short episodes' final ones.
    return int(1.1 * spec.obs_dim * stored_type.itemsize) + action + 14
