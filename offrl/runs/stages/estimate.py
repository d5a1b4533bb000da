"""An estimate of one policy from the data alone. No simulator is involved."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from offrl.algos.policy import load_agents
from offrl.data.dataset import Dataset
from offrl.data.spaces import Discrete, Spec
from offrl.evaluate import wis
from offrl.evaluate.answers import Answered, answers
from offrl.evaluate.counted import CountedWorld
from offrl.evaluate.distance import action_distance
from offrl.evaluate.estimate import Estimate, logged_return
from offrl.evaluate.fqe import FQE, effective_horizon, fqe_estimate, fqe_run
from offrl.evaluate.imagined import FITS_BELOW, World, model_estimate
from offrl.evaluate.support import Support
from offrl.files import write_json
from offrl.models.density import Density, DensityLearner
from offrl.models.dynamics import Dynamics, DynamicsConfig
from offrl.nn import Members
from offrl.report.folder import RESULTS_VERSION
from offrl.runs.stages.base import Cost, Stage
from offrl.runs.stages.dataset import open_parts
from offrl.runs.stages.model import load_models, source_options
from offrl.runs.tasks import Task
from offrl.runs.workbench import Workbench
from offrl.training import Agent
from offrl.training.footprint import footprint
from offrl.training.loop import Run
from offrl.training.settings import stack

Found = Iterator[tuple[Task, Estimate]]
_PLAYED = ("model", "selector")


class EstimateStage(Stage):
    plural = "estimates"

    def pack_key(self, task: Task) -> Any:
        # Candidates of any algorithm share a pack, since they are only asked for their actions.
        played = task.name in _PLAYED  # these share one model
        inputs = {
            role: each.id
            for role, each in task.inputs.items()
            if role == "dataset" or (played and role != "trial")
        }
        return {**task.settings, "seed": played and task.settings["seed"], "step": None, **inputs}

    def cost(self, task: Task) -> Cost:
        dataset, spec = task.inputs["dataset"], Spec.from_json(task.settings["spec"])
        size = dataset.notes["bytes"]
        network = 2**20
        if "values" in task.settings:
            learner = DensityLearner if task.name == "wis" else FQE
            network = footprint(learner, task.settings["values"], spec).total
        answered = size * spec.num_actions // (spec.obs_dim + spec.num_actions)
        answered //= 1 if task.name in _PLAYED else 10
        return Cost(4096, network + answered, 2 * answered, shared={dataset.id: size})

    def run(self, tasks: list[Task], bench: Workbench) -> None:
        pack = _Pack(tasks, bench)
        for task, estimate in getattr(pack, tasks[0].name)():
            content = {"version": RESULTS_VERSION, **pack.context, **asdict(estimate)}
            write_json(bench.places.outputs(task)[0], content)


class _Pack:
    """Has a method for each estimator."""

    def __init__(self, tasks: list[Task], bench: Workbench) -> None:
        self.tasks, self.bench, self.settings = tasks, bench, tasks[0].settings
        self.parts = open_parts(tasks[:1], bench.places)[0]
        self.discount = self.settings["discount"]
        self.test = self.parts.named("test")
        self.members = Members([task.settings["seed"] for task in tasks], bench.device)
        logged = asdict(logged_return(self.parts.whole, self.discount))
        self.context: dict[str, Any] = {
            "measures": "discounted return",
            "discount": self.discount,
            "logged": logged,
            "logged_discounted": logged,
            "held_out": self.parts.test is not None,
        }

    def _candidate(self, task: Task) -> Agent:
        self.bench.watch()
        file = self.bench.places.out.policy(task.inputs["trial"].id, task.settings["step"])
        return load_agents([file], Members([0], self.bench.device))

    def _answers(self, dataset: Dataset) -> list[np.ndarray]:
        return [answers(self._candidate(task), dataset) for task in self.tasks]

    def distance(self) -> Found:
        self.context |= {"measures": "action distance", "logged": None}
        for task in self.tasks:
            yield task, action_distance(answers(self._candidate(task), self.test), self.test)

    def fqe(self, dataset: Dataset | None = None) -> Found:
        dataset = dataset or self.test
        given, values = self._answers(dataset), self.settings["values"]
        run = fqe_run(
            dataset, given, self.members, values, self.discount, **source_options(self.settings)
        )
        for member, task in self.bench.train(run, self.tasks):
            yield task, fqe_estimate(run, member, dataset)

    def wis(self) -> Found:
        values, logged = self.settings["values"], self.test.action_probs is not None
        if logged:
            behaviour = [wis.logged_log_probs(self.test)] * len(self.tasks)
        else:
            density = Density(self.members, self.test.spec, values["hidden"])
            load_models(density, [task.inputs["density"] for task in self.tasks], self.bench.places)
            behaviour = list(wis.cloned_log_probs(density, self.test))
        for member, log_probs in self._candidates_log_probs():
            estimate = wis.weighted_importance_sampling(
                self.test, log_probs - behaviour[member], self.discount
            )
            source = "logged" if logged else "estimated"
            details = estimate.details | {"behaviour_probabilities": source}
            reason = f"{estimate.reason}; {source} probabilities"
            yield self.tasks[member], replace(estimate, details=details, reason=reason)

    def _candidates_log_probs(self) -> Iterator[tuple[int, np.ndarray]]:
        given, values = self._answers(self.test), self.settings["values"]
        if isinstance(self.test.spec.actions, Discrete):
            yield from enumerate(wis.discrete_log_probs(each, self.test) for each in given)
            return
        # A policy with one real-valued action has no density, so one is cloned from its answers.
        data = Answered(
            self.test, given, self.members, relabel=True, **source_options(self.settings)
        )
        learner = DensityLearner.build([values] * len(given), self.test.spec, self.members)
        cloned = None
        for member, _ in self.bench.train(Run(learner, data, [values["steps"]]), self.tasks):
            if cloned is None:
                cloned = wis.cloned_log_probs(learner.best.network, self.test)
            yield member, cloned[member]

    def _world(self) -> World | CountedWorld:
        if counted := CountedWorld.if_it_fits(self.parts.whole, self.settings["seed"]):
            return counted
        stored, dataset = self.tasks[0].inputs["dynamics"], self.parts.named("all")
        members = Members([self.settings["seed"]], self.bench.device)
        config = stack(DynamicsConfig, [stored.settings["values"]], members.device)
        model = Dynamics(members, dataset.spec, config)
        load_models(model, [stored], self.bench.places)
        return World(model, dataset, members, self.settings["termination"])

    def model(self, world: World | CountedWorld | None = None) -> Found:
        world, whole = world or self._world(), self.parts.whole
        limit = self.settings["time_limit"] or int(whole.episode_lengths.max())
        horizon = min(limit, self.settings["horizon"])
        self.context |= {
            "measures": f"return over {horizon} steps",
            "logged": asdict(logged_return(whole, 1, horizon)),
        }
        for task in self.tasks:
            count = self.settings["rollouts"]
            rollouts = world.play(
                self._candidate(task), count, horizon, self.discount, self.bench.watch
            )
            yield task, model_estimate(rollouts, world.unexplained)

    def selector(self) -> Found:
        """The best model that the data allows or, failing any, FQE on all of it."""
        world, dataset = self._world(), self.parts.named("all")
        if isinstance(world, CountedWorld):
            yield from self.model(world)
            return
        stored = self.tasks[0].inputs["density"]
        density = Density(world.members, dataset.spec, stored.settings["values"]["hidden"])
        load_models(density, [stored], self.bench.places)
        world.support = Support(density, dataset, world.members)
        if world.unexplained < FITS_BELOW:
            yield from self.model(world)
            return
        horizon = effective_horizon(self.discount, dataset)
        for task, estimate in self.fqe(dataset):
            candidate = self._candidate(task)
            yield task, world.support.penalised(estimate, candidate, self.discount, horizon)
