"""The checks of `offrl doctor` that belong on the machine that will train."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch

from offrl.algos import ALGORITHMS
from offrl.errors import OffrlError
from offrl.files import is_locked, write_json
from offrl.runs.stages.task import Cost, Task
from offrl.runs.stages.workbench import Places, Workbench
from offrl.testing.contracts import ContractError, captured_equals_eager, packs_of


class Finding(NamedTuple):
    name: str
    sound: bool
    text: str  # what was found, and for a fault what to do

    @staticmethod
    def of(name: str, check: Callable[[], str]) -> "Finding":
        try:
            return Finding(name, True, check())
        except OffrlError as error:
            return Finding(name, False, " ".join(str(error).split()))


class CheckupTask(Task):
    stage = "checkup"
    trains = False

    locks: dict[str, Path]  # held by the command while it waits
    planned_gpu_bytes: float | None

    @property
    def name(self) -> str:
        return self.stage

    def folder(self, places: Places) -> Path:
        return places.out.path

    def outputs(self) -> Sequence[str]:
        return ("findings.json",)

    def pack_key(self) -> Any:
        return self.id

    def cost(self) -> Cost:
        return Cost(0)

    @classmethod
    def run(cls, tasks: Sequence[Self], bench: Workbench) -> None:
        (task,) = tasks
        found = [Finding.of("device", lambda: task._device(bench.device))]
        if bench.device.type == "cuda":
            found.append(Finding.of("graphs", _graphs))
        found += [Finding.of(name, partial(_lock, file)) for name, file in task.locks.items()]
        write_json(bench.places.outputs(task)[0], found)

    def _device(self, device: torch.device) -> str:
        if device.type == "cpu":
            if self.planned_gpu_bytes:
                raise OffrlError(
                    f"Jobs ask for a GPU, but torch {torch.__version__} sees none there. Install a "
                    "CUDA build, or set cluster.gres=null."
                )
            return f"torch {torch.__version__} trains on the CPU"
        card = torch.cuda.get_device_properties(device)
        size = card.total_memory / 2**30
        if (self.planned_gpu_bytes or 0) > 1.05 * card.total_memory:
            raise OffrlError(
                f"Packs are cut for more memory than the {card.name} has. "
                f"Set cluster.gpu_memory_gb={size:.0f}."
            )
        return f"torch {torch.__version__} runs on {card.name} with {size:.0f} GB"


def _graphs() -> str:
    for name in ("discrete_cql", "iql"):
        try:
            captured_equals_eager(packs_of(ALGORITHMS[name])[0])
        except ContractError as error:
            raise OffrlError(
                f"For {name}, {error}. Small packs will train about three times slower. Try "
                "another version of torch, or a newer driver."
            ) from error
    return "captured updates equal eager ones"


def _lock(file: Path) -> str:
    if not file.exists():
        raise OffrlError(f"Jobs cannot see {file.parent}. Choose a folder that all nodes share.")
    if not is_locked(file):
        raise OffrlError(
            f"A lock in {file.parent} does not hold for other nodes. Choose another file system, "
            "or have this one mounted with `flock`, not `localflock` or `nolock`."
        )
    return f"locks hold in {file.parent}"
