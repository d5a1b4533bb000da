"""A trial: train an algorithm on a dataset, and play it where there is a simulator."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from offrl import archive
from offrl.algos import ALGORITHMS
from offrl.archive import Arrays
from offrl.checks import Tree
from offrl.envs.environment import Environment
from offrl.envs.rollouts import ROUND
from offrl.envs.simulators import Simulators
from offrl.envs.workers import open_simulators
from offrl.evaluate.base import Episodes
from offrl.evaluate.online import online_returns
from offrl.files import digest, write_json
from offrl.nn import Members
from offrl.policy.file import load_agent, save_policy
from offrl.records.folder import RESULTS_VERSION
from offrl.records.plan import Flat
from offrl.records.trial import TrialResult, read_result
from offrl.runs.config.trial import EvaluationConfig
from offrl.runs.stages.model import LearningTask, ModelTask, load_models, open_parts
from offrl.runs.stages.result import describe, read_curves, write_result
from offrl.runs.stages.task import Cost, Env, Input, Note
from offrl.runs.stages.workbench import Places, Workbench
from offrl.training import Agent
from offrl.training.bounds import out_of_bounds
from offrl.training.fit import new_run
from offrl.training.loop import evaluation_marks


class TrialTask(LearningTask):
    stage = "trial"

    others: Note[dict[str, Input[ModelTask]]]
    budget: str
    env: Env | None
    evaluation: EvaluationConfig
    config: Note[Flat]  # as the user would write it
    estimators: Note[Tree]  # their settings, unless a later command gives others
    episodes: Note[Episodes]

    @property
    def kind(self) -> type[Agent]:
        return ALGORITHMS.find(self.learner.name, self.learner.target)

    @property
    def marks(self) -> list[int]:
        return evaluation_marks(self.steps, self.evaluation.points)

    @property
    def snapshots(self) -> list[int]:
        """The marks nearest to a half, a quarter, ... of training. Learners often peak early."""
        wanted = (self.steps / 2 ** (halved + 1) for halved in range(self.evaluation.snapshots))
        nearest = {min(self.marks, key=lambda mark: abs(mark - step)) for step in wanted}
        return sorted(nearest - {self.steps})

    def identity(self) -> Tree:
        return super().identity() | {"algo": self.name}

    def training(self) -> str:
        """The same for trials that differ only in how their final policy is scored."""
        curve = self.evaluation.model_dump(exclude={"final_episodes"})
        inputs = [task.id for task in self.inputs.values()]
        return digest([self.recipe, self.identity() | {"evaluation": curve}, inputs])

    def simulator(self) -> Environment | None:
        return self.env

    def folder(self, places: Places) -> Path:
        return places.out.trial(self.id)

    def outputs(self) -> Sequence[str]:
        return ("result.json",)

    def files(self, places: Places) -> list[Path]:
        policies = (places.out.policy(self.id, step) for step in [None, *self.snapshots])
        tables = ["config.yaml", "metrics.csv", *["returns.csv"] * bool(self.env)]
        return [*places.outputs(self), *policies, *(self.folder(places) / each for each in tables)]

    def describe_dataset(self, places: Places) -> None:
        if not (file := places.out.dataset(self.dataset.id)).exists():
            write_json(file, describe(self.dataset.open(places)[0], self.env))

    def cost(self) -> Cost:
        cost, evaluation = super().cost(), self.evaluation
        curves = evaluation.points * (150 + 25 * evaluation.episodes)
        return replace(cost, disk=cost.disk * (1 + evaluation.snapshots) + curves)

    def _open(self, count: int, bench: Workbench) -> AbstractContextManager[Simulators | None]:
        copies = count * min(ROUND, self.evaluation.final_episodes)
        return (
            closing(open_simulators(self.env, bench.cores, copies)) if self.env else nullcontext()
        )

    @classmethod
    def run(cls, tasks: Sequence[Self], bench: Workbench) -> None:
        first, parts, out = tasks[0], open_parts(tasks, bench.places), bench.places.out
        snapshots, sizes = first.snapshots, first.evaluation

        def save(member: int, step: int | None) -> None:
            task, unit = tasks[member], float(run.data.reward_unit[member])
            names = parts[member].whole.provenance.get("observation_names")
            info: Tree = {"trial": task.id, "observation_names": names, "reward_unit": unit}
            info["held_out"] = task.held_out and vars(task.held_out)
            if shift := run.data.reward_shift:
                # Each step's shift comes back, for as long as an episode is expected to last.
                going_on = 1 - parts[member].whole.terminated.mean()
                discount = task.learner.values.get("discount", 0)
                info["value_offset"] = shift / max(1 - discount * going_on, 1e-9)
            save_policy(out.policy(task.id, step), run.learner, member, task.learner.values, **info)

        def evaluate(step: int, healthy: np.ndarray) -> Arrays:
            for member in np.flatnonzero(healthy).tolist() if step in snapshots else ():
                save(member, step)
            if simulators is None:
                return {}
            count = sizes.final_episodes if step == first.steps else sizes.episodes
            return {"returns": online_returns(run.learner, simulators, healthy, count, bench.watch)}

        run = new_run(
            first.kind,
            [task.learner.values for task in tasks],
            [each.train for each in parts],
            Members([task.seed for task in tasks], bench.device),
            first.marks,
            first.protocol,
            [each.named("test") for each in parts],
            evaluate,
        )
        for model in first.kind.pretrained:
            stored = [task.others[model.key] for task in tasks]
            load_models(getattr(run.learner, model.attribute), stored, bench.places)
        diverged = cache(lambda: out_of_bounds(run))
        with first._open(len(tasks), bench) as simulators:
            for member, task in bench.train(run, tasks, shown=True):
                save(member, None)
                task.describe_dataset(bench.places)
                result = TrialResult(
                    version=RESULTS_VERSION, device=bench.device.type, dataset_id=task.dataset.id
                )
                result.update(parts[member].whole.measures)
                result["diverged"] = bool(diverged()[member])
                if bench.device.type == "cuda":
                    result["captured"] = run.captured
                write_result(
                    out.trial(task.id), task.config, result, task.marks, run.curves(member)
                )


class PlayTask(TrialTask):
    """A trial whose `training` another has done. It only scores that one's final policy anew."""

    stage = "play"
    trains = False

    source: Input[TrialTask]

    @classmethod
    def plan(cls, trial: TrialTask, source: TrialTask) -> Self:
        fields = {name: getattr(trial, name) for name in TrialTask.model_fields}
        return cls(**fields, source=source).known_as(trial.id)

    @property
    def inputs(self) -> Mapping[str, TrialTask]:
        return {"source": self.source}

    def pack_key(self) -> Any:
        return self.dataset.id, self.name

    @classmethod
    def run(cls, tasks: Sequence[Self], bench: Workbench) -> None:
        (task,), out = tasks, bench.places.out
        for step in [*task.snapshots, None]:
            arrays, info = archive.load(out.policy(task.source.id, step), "policy")
            archive.save(out.policy(task.id, step), "policy", arrays, info | {"trial": task.id})
        agent, _ = load_agent(out.policy(task.id), Members([task.seed], bench.device), task.kind)
        curves = read_curves(task.source.folder(bench.places))
        result = read_result(out, task.source.id)
        with task._open(1, bench) as simulators:
            assert simulators and result
            playing, count = np.ones(1, bool), task.evaluation.final_episodes
            (curves["returns"][-1],) = online_returns(
                agent, simulators, playing, count, bench.watch
            )
        write_result(out.trial(task.id), task.config, result, task.marks, curves)
