"""What the planner and a job ask of a stage."""

from dataclasses import dataclass, field
from typing import Any

from offrl.data.spaces import Discrete
from offrl.envs.simulators import Environment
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


def transition_bytes(env: Environment) -> int:
    spec = env.spec
    action = 1 if isinstance(spec.actions, Discrete) else 4 * spec.num_actions
    # A tenth more observations than steps allows for short episodes' final ones.
    return int(1.1 * spec.obs_dim * env.stored_type.itemsize) + action + 14
