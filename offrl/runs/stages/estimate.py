"""An estimate of one policy from the data alone. No simulator is involved."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from offrl.checks import Tree
from offrl.data.answerable import UNORDERED, starts_unknown
from offrl.errors import OffrlError
from offrl.evaluate.base import ESTIMATORS, DatasetFacts, Episodes, Estimator, Problem
from offrl.files import write_json
from offrl.models.clone import Acting
from offrl.nn import Members
from offrl.policy.file import load_agent, save_policy
from offrl.records.estimate import Estimate, EstimateRecord
from offrl.records.folder import CLONES
from offrl.records.plan import Candidate
from offrl.runs.stages.model import ModelTask, OnDataset, open_parts, transitions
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

    trial: Note[Input[TrialTask] | None]  # None for the selector's clone of the log
    step: int | None  # of a snapshot, or None for the final policy
    acting: Acting = "sample"  # of that clone
    estimator: Note[Named]
    discount: float
    episodes: Note[Episodes]
    others: Note[dict[str, Input[ModelTask]]]

    @classmethod
    def of_log(
        cls, view: Tree, episodes: Episodes, named: Named, seed: int, discount: float
    ) -> Self:
        """With the models that the estimator needs on this view of a dataset, and no trial yet."""
        estimator = _built(named)
        facts = DatasetFacts(view["spec"], view["dataset"].has_probs, transitions(view))
        requests = estimator.models(facts)
        protocol = SCALED if estimator.rolls_out else view["protocol"]
        view = view | {"seed": _SEED_OFFSET + seed, "protocol": protocol}
        return cls(
            **view,
            trial=None,
            step=None,
            estimator=named,
            discount=discount,
            episodes=episodes if estimator.rolls_out else Episodes(),
            others={role: ModelTask.plan(request, view) for role, request in requests.items()},
        )

    @classmethod
    def plan(cls, trial: TrialTask, named: Named, seeds: list[int], discount: float) -> list[Self]:
        """One task a seed and policy. The selector also judges its two clones."""
        policies: list[Tree] = [{"trial": trial, "step": step} for step in [*trial.snapshots, None]]
        estimator, tasks = _built(named), []
        policies += [{"acting": each} for each in estimator.clones]
        for seed in seeds if estimator.seeded else seeds[:1]:
            shared = cls.of_log(trial.view, trial.episodes, named, seed, discount)
            fields = {name: getattr(shared, name) for name in cls.model_fields}
            tasks += [cls(**fields | policy) for policy in policies]
        return tasks

    def clone(self, acting: Acting) -> str:
        """The name of the selector's clone."""
        return f"{CLONES[acting]}-{self.others['clone'].id[-12:]}"

    @property
    def name(self) -> str:
        return self.estimator.name

    @property
    def candidate(self) -> Candidate:
        name = self.trial.id if self.trial else self.clone(self.acting)
        return Candidate(name, self.step, self.name, self.seed - _SEED_OFFSET)

    @cached_property
    def method(self) -> Estimator:
        return _built(self.estimator)

    def identity(self) -> Tree:
        # The settings of its models count through those inputs.
        values = self.estimator.essential(type(self.method))
        own = {key: value for key, value in values.items() if key not in self.others}
        episodes = vars(self.episodes) if self.method.rolls_out else {}
        return (
            own | episodes | super().identity() | {"estimator": self.name} | self.estimator.origin
        )

    def folder(self, places: Places) -> Path:
        return places.out.estimate(self.id).parent

    def outputs(self) -> Sequence[str]:
        return ("estimate.json",)

    def files(self, places: Places) -> list[Path]:
        clone = [] if self.trial else [places.out.policy(self.candidate.trial)]
        return [*places.outputs(self), *clone]

    def pack_key(self) -> Any:
        # Candidates of any algorithm share a pack, since they are only asked for their actions.
        shared = [self.dataset, *self.others.values()]
        return self.identity() | {"step": None, "acting": None}, [task.id for task in shared]

    def cost(self) -> Cost:
        spec, size = self.spec, self.dataset.bytes
        answered = size * spec.num_actions // (spec.obs_dim + spec.num_actions)
        answered //= 1 if self.method.rolls_out else 10
        answered *= self.method.asks_about_the_log
        device = self.method.bytes_each(spec) + answered
        work = self.method.work_each(spec, self.discount)
        return Cost(4096, device, 2 * answered, {self.dataset.id: size}, work)

    def problem(self, bench: Workbench, pack: Sequence[Self] = ()) -> Problem:
        def train(run: Any) -> None:
            list(bench.train(run, pack))

        return Problem(
            parts=open_parts([self], bench.places)[0],
            discount=self.discount,
            protocol=self.protocol,
            episodes=self.episodes,
            seed=self.seed,
            device=bench.device,
            models={role: task.load(bench) for role, task in self.others.items()},
            train=train,
            watch=bench.watch,
        )

    @classmethod
    def run(cls, tasks: Sequence[Self], bench: Workbench) -> None:
        first, problem = tasks[0], tasks[0].problem(bench, tasks)
        for task in (task for task in tasks if not task.trial):
            save_policy(
                bench.places.out.policy(task.candidate.trial),
                problem.models["clone"],
                0,
                task.others["clone"].learner.values | {"act": task.acting},
                observation_names=problem.parts.whole.provenance.get("observation_names"),
                held_out=task.held_out and vars(task.held_out),
            )
        estimates = first.method.estimate(problem, _Candidates(tasks, bench))
        for task, estimate in zip(tasks, estimates, strict=True):
            if not isinstance(estimate, Estimate):
                raise OffrlError(f"{first.name} must yield an offrl.Estimate, not {estimate!r}.")
            if not bench.places.settled(task):  # its training may have diverged
                if not np.isfinite([each or 0 for each in vars(estimate.interval).values()]).all():
                    raise OffrlError(f"{first.name} gave {estimate.interval}, which is not finite.")
                if "return" in estimate.measures and starts_unknown(problem.parts.whole):
                    estimate = replace(estimate, trust="low", reason=UNORDERED)
                record = EstimateRecord(
                    **asdict(estimate),
                    discount=first.discount,
                    logged_discounted=problem.logged,
                    held_out=problem.parts.test is not None,
                    higher_is_better=first.method.higher_is_better,
                    is_cost=problem.parts.train.spec.rewards.kind == "cost",
                    clones=[*map(task.clone, first.method.clones)],
                    discrete=task.spec.actions.kind == "discrete",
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
        file = self.bench.places.out.policy(task.candidate.trial, task.step)
        return load_agent(file, members, task.trial.kind if task.trial else None)[0]
