"""Networks that are trained once and shared by many trials: dynamics, VAEs and clones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from offrl import archive
from offrl.checks import Tree
from offrl.data.memory import Predicted, memory
from offrl.data.spaces import Spec
from offrl.data.split import Part, Parts, hold_out
from offrl.evaluate.base import ModelRequest
from offrl.nn import Members
from offrl.plugins import Registry
from offrl.runs.stages.dataset import DatasetTask
from offrl.runs.stages.task import Cost, Input, Named, Note, Shapes, Task
from offrl.runs.stages.workbench import Places, Workbench
from offrl.training import Learner
from offrl.training.fit import new_run
from offrl.training.footprint import footprint
from offrl.training.logged import Protocol
from offrl.training.settings import static_part

_FULL_SIZE, _LEAST_SHARE = 100_000, 0.3  # a smaller log gets fewer updates
MODELS = Registry(
    "model",
    Learner,
    {
        "dynamics": "offrl.models.dynamics:DynamicsLearner",
        "density": "offrl.models.density:DensityLearner",
        "vae": "offrl.models.vae:VAELearner",
        "world": "offrl.models.world:WorldLearner",
        "clone": "offrl.models.clone:Clone",
        "cloning": "offrl.algos.continuous.bc:BC",
    },
)


@dataclass(frozen=True)
class HeldOut:
    share: float
    seed: int


class OnDataset(Task):
    """A task that works on the parts of one dataset."""

    dataset: Input[DatasetTask]
    spec: Shapes
    held_out: HeldOut | None  # None where the dataset has a test set
    protocol: Note[Protocol]
    seed: int

    @property
    def view(self) -> Tree:
        """The fields above, for another task on the same data."""
        return {name: getattr(self, name) for name in OnDataset.model_fields}

    def identity(self) -> Tree:
        return super().identity() | vars(self.protocol)


def transitions(view: Tree) -> int:
    """Roughly, of a dataset that may not be made yet."""
    return view["dataset"].bytes // (4 * view["spec"].stored_dim + 20)


def steps_on_log(kind: type[Learner], steps: int, view: Tree) -> int:
    share = min(1, max(_LEAST_SHARE, (transitions(view) / _FULL_SIZE) ** 0.5))
    return max(1, round(share * steps)) if kind.grows_with_log else steps


def open_parts(tasks: Sequence[OnDataset], places: Places) -> list[Parts]:
    """The data of each task of a pack. Tasks that share a dataset get the same objects."""

    @cache
    def parts(dataset: DatasetTask, held_out: HeldOut | None) -> Parts:
        whole, *test = dataset.open(places)
        if held_out is None:
            return Parts(whole, whole, test[0])
        return Parts(whole, *hold_out(whole, held_out.share, held_out.seed))

    return [parts(task.dataset, task.held_out) for task in tasks]


class LearningTask(OnDataset):
    """A task that trains one learner."""

    learner: Note[Named]
    steps: int

    @property
    def name(self) -> str:
        return self.learner.name

    @property
    def kind(self) -> type[Learner]:
        raise NotImplementedError

    def identity(self) -> Tree:
        values = self.learner.essential(self.kind.config())
        return super().identity() | {"values": values} | self.learner.origin

    def pack_key(self) -> Any:
        static = static_part(self.kind.config(), self.learner.values)
        return self.identity() | {"values": static, "seed": None, "held_out": None}

    def cost(self) -> Cost:
        network = footprint(self.kind, self.learner.values, self.spec)
        shared = {self.dataset.id: self.dataset.bytes}
        work = network.work.times(self.steps)
        return Cost(network.product, network.total, shared=shared, work=work)


class ModelTask(LearningTask):
    stage = "model"

    part: Part
    remembers: Predicted | None = None

    @classmethod
    def plan(cls, request: ModelRequest, view: Tree) -> Self:
        steps = steps_on_log(request.learner, request.values["steps"], view)
        learner = Named.of(MODELS, request.learner, request.values | {"steps": steps})
        own: Tree = {"seed": view["seed"] + request.seed, "steps": steps}
        return cls(**view | own, learner=learner, part=request.part, remembers=request.remembers)

    @property
    def kind(self) -> type[Learner]:
        return MODELS.find(self.learner.name, self.learner.target)

    def identity(self) -> Tree:
        return super().identity() | {"model": self.name}

    def pack_key(self) -> Any:
        # The memory, and so the networks' width, is known only once the dataset has been made.
        return super().pack_key(), self.remembers and self.dataset.id

    def outputs(self) -> Sequence[str]:
        return ("model.safetensors",)

    @classmethod
    def run(cls, tasks: Sequence[Self], bench: Workbench) -> None:
        first, parts = tasks[0], open_parts(tasks, bench.places)
        if first.remembers:
            steps = memory(parts[0].whole, first.remembers).steps
            # A judge must see all that a policy does. A clone would only be blurred by more.
            exactly = first.remembers == "actions"
            parts = [*map(cache(lambda each: each.with_history(steps, exactly)), parts)]
        run = new_run(
            first.kind,
            [task.learner.values for task in tasks],
            [each.named(first.part) for each in parts],
            Members([task.seed for task in tasks], bench.device),
            [first.steps],
            first.protocol,
            [each.named("test") for each in parts],
        )
        kept = run.learner.get_submodule(first.kind.keeps)
        for member, task in bench.train(run, tasks):
            arrays = {name: each[member].cpu().numpy() for name, each in kept.state_dict().items()}
            info = task.identity() | {"spec": run.learner.spec.to_json()}
            archive.save(bench.places.outputs(task)[0], "model", arrays, info)

    def load(self, bench: Workbench) -> nn.Module:
        """What its learner keeps, with one member."""
        spec = self.spec
        if self.remembers:
            spec = Spec.from_json(archive.read_info(bench.places.outputs(self)[0], "model")["spec"])
        learner = self.kind.build([self.learner.values], spec, Members([0], bench.device))
        return load_models(learner.get_submodule(learner.keeps), [self], bench.places)


def load_models(module: nn.Module, tasks: Sequence[ModelTask], places: Places) -> nn.Module:
    """Fill each member of `module` with the model that its task stored."""
    stored = {task: archive.load(places.outputs(task)[0], "model")[0] for task in tasks}
    for name, tensor in module.state_dict().items():
        tensor.copy_(torch.from_numpy(np.stack([stored[task][name] for task in tasks])))
    return module
