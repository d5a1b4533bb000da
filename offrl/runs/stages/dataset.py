"""A dataset of one scheme, with its TQ and SACo."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from offrl.checks import Tree
from offrl.collect.behaviour_run import BehaviourRun
from offrl.collect.schemes import SCHEMES, ByExpert, Made, Random, Scheme
from offrl.data.coverage import Counter, Grid, count_pairs
from offrl.data.dataset import Dataset
from offrl.data.file import load_dataset, save_dataset
from offrl.data.measures import Measures, measure
from offrl.envs.environment import Environment
from offrl.errors import OffrlError
from offrl.runs.config.trial import DatasetConfig
from offrl.runs.stages.behaviour import BehaviourTask
from offrl.runs.stages.task import Cost, Input, Named, Note, Task
from offrl.runs.stages.workbench import Places, Workbench
from offrl.training.settings import checked, declared, stack


class DatasetTask(Task):
    stage = "dataset"
    trains = uses_gpu = False

    counter: Counter
    test_set: Note[bool]
    bytes: Note[int]
    has_probs: Note[bool]
    date: Note[str | None] = None  # on which a user's log was last changed

    def outputs(self) -> Sequence[str]:
        return ("dataset.safetensors", "test.safetensors")[: 1 + self.test_set]

    def cost(self) -> Cost:
        return Cost(disk=self.bytes)

    def open(self, places: Places) -> list[Dataset]:
        return list(map(load_dataset, places.outputs(self)))

    def make(self, bench: Workbench) -> Sequence[Dataset]:
        """The dataset, and its test set if it has one."""
        raise NotImplementedError

    @classmethod
    def run(cls, tasks: Sequence[Self], bench: Workbench) -> None:
        (task,) = tasks
        made = zip(task.make(bench), bench.places.outputs(task), strict=True)
        for dataset, file in reversed(list(made)):
            save_dataset(dataset, file)


class SchemeTask(DatasetTask):
    scheme: Note[Named]
    edges: int | None = None
    behaviour: Input[BehaviourTask]
    others: Note[dict[str, Input["SchemeTask"]]]

    @staticmethod
    def plan(config: DatasetConfig, behaviour: BehaviourTask) -> "SchemeTask":
        env = behaviour.env

        def task(scheme: Scheme, name: str | None = None) -> SchemeTask:
            if isinstance(scheme, ByExpert):  # also where it is another's input
                scheme = replace(scheme, expert=config.expert)
            values = checked(type(scheme), asdict(scheme))
            # Every dataset's TQ is measured from the random one's return.
            others = {} if type(scheme) is Random else {"random": Random(config.transitions)}
            return SchemeTask(
                scheme=Named.of(SCHEMES, type(scheme), values, name),
                counter=config.counter,
                edges=config.edges,
                behaviour=behaviour,
                others={role: task(each) for role, each in (others | scheme.inputs()).items()},
                test_set=scheme.has_test_set,
                bytes=scheme.size(env.time_limit, behaviour.steps) * env.transition_bytes,
                has_probs=scheme.has_probs and env.spec.actions.kind == "discrete",
            )

        kind: Any = SCHEMES.find(config.name, config.target)
        size = {"transitions": config.transitions} if "transitions" in declared(kind) else {}
        return task(stack(kind, [checked(kind, config.own | size, "dataset.")]), config.name)

    @property
    def name(self) -> str:
        return f"{self.behaviour.name}-{self.scheme.name}"

    @property
    def kind(self) -> type[Scheme]:
        return SCHEMES.find(self.scheme.name, self.scheme.target)

    def identity(self) -> Tree:
        own = self.scheme.essential(self.kind) | self.scheme.origin
        return {"scheme": self.scheme.name} | super().identity() | own

    def simulator(self) -> Environment:
        return self.behaviour.env

    def lacks(self, source: Task, places: Places) -> Path | None:
        wanted = source == self.behaviour and self.scheme.values.get("expert") == "best"
        return (
            file if wanted and not (file := self.behaviour.best_policy(places)).exists() else None
        )

    def pack_key(self) -> Any:
        # The datasets of one online run are inputs to each other, so they are made in one job.
        return self.behaviour.id

    def make(self, bench: Workbench) -> Sequence[Dataset]:
        source, folder = self.behaviour, self.behaviour.folder(bench.places)
        run = BehaviourRun(
            source.env, folder, source.seed, self.scheme.name, bench.cores, bench.watch
        )
        others = {role: task.open(bench.places)[0] for role, task in self.others.items()}
        made = stack(self.kind, [self.scheme.values]).make(run, others)
        if not isinstance(made, Made) or (made.test is not None) != self.test_set:
            raise OffrlError(
                f"{self.kind.__name__}.make must return Made(dataset), with a test set exactly if "
                "its class says has_test_set = True."
            )
        dataset, test, players = made

        grid, returns = Grid.over(run.replay, self.edges), np.array(run.summary.returns)
        references = Measures(
            random_return=others.get("random", dataset).mean_return,
            online_return=float(returns.max()),
            replay_state_actions=count_pairs(run.replay, grid, self.counter),
            deterministic_return=float(returns[[*players]].mean()) if players else None,
        )
        measures = measure(
            dataset.mean_return, count_pairs(dataset, grid, self.counter), references
        )
        provenance = self.identity() | {
            "behaviour": source.identity(),
            "behaviour_returns": run.summary.model_dump(exclude_none=True),
        }
        return [replace(dataset, provenance=provenance, measures=measures), *filter(None, [test])]
