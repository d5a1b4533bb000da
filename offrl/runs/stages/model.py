"""Networks that are trained once and shared by many trials: dynamics, VAEs and clones."""

from typing import Any

import numpy as np
import torch
from torch import nn

from offrl import archive
from offrl.algos.continuous.bc import BC
from offrl.data.dataset import Dataset
from offrl.data.spaces import Spec
from offrl.models.density import DensityLearner
from offrl.models.dynamics import DynamicsLearner
from offrl.models.vae import VAELearner
from offrl.nn import Members
from offrl.runs.stages.base import Cost, Stage
from offrl.runs.stages.dataset import Parts, open_parts
from offrl.runs.tasks import Places, Task
from offrl.runs.workbench import Workbench
from offrl.training import Learner
from offrl.training.footprint import footprint
from offrl.training.logged import LoggedData
from offrl.training.loop import Run
from offrl.training.settings import static_part

# Each learner, and the submodule of it that is stored.
MODELS: dict[str, tuple[type[Learner], str]] = {
    "dynamics": (DynamicsLearner, "product"),
    "density": (DensityLearner, "best.network"),
    "vae": (VAELearner, "product"),
    "cloning": (BC, "best.network"),
}


class LearningStage(Stage):
    """A stage whose tasks each train one learner on one dataset."""

    def learner(self, task: Task) -> type[Learner]:
        raise NotImplementedError

    def pack_key(self, task: Task) -> Any:
        static = static_part(self.learner(task).config(), task.settings["values"])
        return {**task.settings, "values": static, "seed": None, "held_out": None}

    def cost(self, task: Task) -> Cost:
        settings, dataset = task.settings, task.inputs["dataset"]
        network = footprint(
            self.learner(task), settings["values"], Spec.from_json(settings["spec"])
        )
        return Cost(network.product, network.total, shared={dataset.id: dataset.notes["bytes"]})

    def prepare(
        self, tasks: list[Task], train: list[Dataset], parts: list[Parts], bench: Workbench
    ) -> tuple[Any, LoggedData]:
        """The pack's learner, and its data."""
        settings, values = tasks[0].settings, [task.settings["values"] for task in tasks]
        members = Members([task.settings["seed"] for task in tasks], bench.device)
        learner = self.learner(tasks[0]).build(values, train[0].spec, members)
        data = LoggedData(
            train,
            members,
            needs=learner.needs,
            discounts=[each.get("discount", 0) for each in values],
            **source_options(settings),
        )
        if isinstance(learner, BC):
            data.attach_held_out([each.test or each.train for each in parts], members)
        return learner, data


class ModelStage(LearningStage):
    plural = "models"

    def learner(self, task: Task) -> type[Learner]:
        return MODELS[task.settings["model"]][0]

    def run(self, tasks: list[Task], bench: Workbench) -> None:
        settings, parts = tasks[0].settings, open_parts(tasks, bench.places)
        learner, data = self.prepare(
            tasks, [each.named(settings["part"]) for each in parts], parts, bench
        )
        product = learner.get_submodule(MODELS[settings["model"]][1])
        for member, task in bench.train(Run(learner, data, [settings["steps"]]), tasks):
            arrays = {
                name: each[member].cpu().numpy() for name, each in product.state_dict().items()
            }
            archive.save(bench.places.outputs(task)[0], "model", arrays, task.settings)


def source_options(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        "time_limits_end": settings["time_limits"] == "terminal",
        "normalize": settings["normalize_observations"],
        "rescale_rewards": settings["rescale_rewards"],
    }


def load_models(module: nn.Module, tasks: list[Task], places: Places) -> None:
    """Fill each member of `module` with the model that its task stored."""
    stored = {task.id: archive.load(places.outputs(task)[0], "model")[0] for task in tasks}
    for name, tensor in module.state_dict().items():
        tensor.copy_(torch.from_numpy(np.stack([stored[task.id][name] for task in tasks])))
