"""An estimate of one policy from the data alone. No simulator is involved."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from offrl.checks import Tree
from offrl.errors import OffrlError
from offrl.evaluate.base import ESTIMATORS, DatasetFacts, Episodes, Estimator, Problem
from offrl.files import write_json
from offrl.nn import Members
from offrl.policy.file import load_agent
from offrl.records.estimate import Estimate, EstimateRecord
from offrl.records.plan import Candidate
from offrl.runs.stages.model import ModelTask, OnDataset, open_parts
from offrl.runs.stages.task import Cost, Input, Named, Note
from offrl.runs.stages.trial import TrialTask
from offrl.runs.stages.workbench import Places, Workbench
from offrl.training import Agent
from offrl.training.logged import SCALED
from offrl.training.settings import stack

# A model that judges a policy must not be the one that trained it, so its seed is another.
_SEED_OFFSET = 2**62


def _built(named: Named) -> Estimator:
    return stack(ESTIMATORS.find(named.name, named.target), [named.values])


class EstimateTask(OnDataset):
    stage = "estimate"

    trial: Input[TrialTask]
    step: int | None  # of a snapshot, or None for the final policy
    estimator: Note[Named]
    discount: float
    others: Note[dict[str, Input[ModelTask]]]

    @classmethod
    def plan(cls, trial: TrialTask, named: Named, seeds: list[int], discount: float) -> list[Self]:
        """One task a seed and policy."""
        estimator, tasks = _built(named), []
        requests = estimator.models(DatasetFacts(trial.spec, trial.dataset.has_probs))
        protocol = SCALED if estimator.rolls_out else trial.protocol
        for seed in seeds if estimator.seeded else seeds[:1]:
            view: Tree = trial.view | {"seed": _SEED_OFFSET + seed, "protocol": protocol}
            models = {role: ModelTask.plan(request, view) for role, request in requests.items()}
            tasks += [
                cls(
                    **view,
                    trial=trial,
                    step=step,
                    estimator=named,
                    discount=discount,
                    others=models,
                )
                for step in [*trial.snapshots, None]
            ]
        return tasks

    @property
    def name(self) -> str:
        return self.estimator.name

    @property
    def candidate(self) -> Candidate:
        return Candidate(self.trial.id, self.step, self.name, self.seed - _SEED_OFFSET)

    @cached_property
    def method(self) -> Estimator:
        return _built(self.estimator)

    def identity(self) -> Tree:
        # The settings of its models count through those inputs.
        values = self.estimator.essential(type(self.method))
        own = {key: value for key, value in values.items() if key not in self.others}
        episodes = vars(self.trial.episodes) if self.method.rolls_out else {}
        return (
            own | episodes | super().identity() | {"estimator": self.name} | self.estimator.origin
        )

    def folder(self, places: Places) -> Path:
        return places.out.estimate(self.id).parent

    def outputs(self) -> Sequence[str]:
        return ("estimate.json",)

    def pack_key(self) -> Any:
        # Candidates of any algorithm share a pack, since they are only asked for their actions.
        shared = [self.dataset, *self.others.values()]
        return self.identity() | {"step": None}, [task.id for task in shared]

    def cost(self) -> Cost:
        spec, size = self.spec, self.dataset.bytes
        answered = size * spec.num_actions // (spec.obs_dim + spec.num_actions)
        answered //= 1 if self.method.rolls_out else 10
        device = self.method.bytes_each(spec) + answered
        return Cost(4096, device, 2 * answered, shared={self.dataset.id: size})

    @classmethod
    def run(cls, tasks: Sequence[Self], bench: Workbench) -> None:
        first = tasks[0]

        def train(run: Any) -> None:
            list(bench.train(run, tasks))

        problem = Problem(
            parts=open_parts([first], bench.places)[0],
            discount=first.discount,
            protocol=first.protocol,
            episodes=first.trial.episodes if first.method.rolls_out else Episodes(),
            seed=first.seed,
            device=bench.device,
            models={role: task.load(bench) for role, task in first.others.items()},
            train=train,
            watch=bench.watch,
        )
        estimates = first.method.estimate(problem, _Candidates(tasks, bench))
        for task, estimate in zip(tasks, estimates, strict=True):
            if not isinstance(estimate, Estimate):
                raise OffrlError(f"{first.name} must yield an offrl.Estimate, not {estimate!r}.")
            if not bench.places.settled(task):  # its training may have diverged
                if not np.isfinite([each or 0 for each in vars(estimate.interval).values()]).all():
                    raise OffrlError(f"{first.name} gave {estimate.interval}, which is not finite.")
                record = EstimateRecord(
                    **asdict(estimate),
                    discount=first.discount,
                    logged_discounted=problem.logged,
                    held_out=problem.parts.test is not None,
                    higher_is_better=first.method.higher_is_better,
                    is_cost=problem.parts.train.spec.rewards.kind == "cost",
                )
                write_json(bench.places.outputs(task)[0], record.model_dump())


@dataclass(frozen=True)
class _Candidates(Sequence[Agent]):
    """Each is loaded when it is asked for, since an agent may hold large buffers."""

    tasks: Sequence[EstimateTask]
    bench: Workbench

    def __len__(self) -> int:
        return len(self.tasks)

    def __getitem__(self, index: Any) -> Any:
        self.bench.watch()
        task, members = self.tasks[index], Members([0], self.bench.device)
        file = self.bench.places.out.policy(task.trial.id, task.step)
        return load_agent(file, members, task.trial.kind)[0]
