"""What an estimator is, and what it is given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import torch

from offrl.checks import Tree
from offrl.data.dataset import Dataset
from offrl.data.memory import Predicted
from offrl.data.spaces import Spec
from offrl.data.split import Part, Parts
from offrl.data.termination import Termination
from offrl.evaluate.logged import logged_return
from offrl.models.clone import Acting
from offrl.nn import Members
from offrl.plugins import Registry
from offrl.records.estimate import Estimate, Interval
from offrl.training import Agent, Learner
from offrl.training.logged import Protocol
from offrl.training.loop import Run
from offrl.training.work import Work


class DatasetFacts(NamedTuple):
    """What is known of a dataset before it is made."""

    spec: Spec
    has_probs: bool  # whether it holds the behaviour's probabilities
    transitions: int  # roughly


class ModelRequest(NamedTuple):
    learner: type[Learner]
    values: Tree  # its settings, with `steps`
    part: Part
    remembers: Predicted | None = None  # it sees as many earlier steps as help to predict these
    seed: int = 0  # added to the estimator's, to tell models that are otherwise the same


@dataclass(frozen=True)
class Episodes:
    termination: Termination = "learned"
    time_limit: int | None = None


@dataclass(frozen=True)
class Problem:
    parts: Parts
    discount: float
    protocol: Protocol
    episodes: Episodes  # known to an estimator that `rolls_out`
    seed: int
    device: torch.device
    models: Mapping[str, Any]  # what each requested learner `keeps`, with one member
    train: Callable[[Run], None]  # with checkpoints. The run has one member a candidate
    watch: Callable[[], None]  # to be called often, so that the job can be stopped

    @property
    def test(self) -> Dataset:
        return self.parts.named("test")

    @cached_property
    def logged(self) -> Interval:
        return logged_return(self.parts.whole, self.discount)

    def members(self, count: int = 1) -> Members:
        return Members([self.seed] * count, self.device)


@dataclass(frozen=True)
class Estimator:
    """A subclass is a frozen dataclass of its own settings."""

    recipe: ClassVar[int] = 1  # as for a Learner
    higher_is_better: ClassVar[bool] = True
    seeded: ClassVar[bool] = True  # if not, it runs for the first of `estimators.seeds` alone
    rolls_out: ClassVar[bool] = False  # whole episodes, in models of scaled data
    asks_about_the_log: ClassVar[bool] = True  # it holds a candidate's answers for logged steps
    clones: ClassVar[tuple[Acting, ...]] = ()  # the ways in which its model `clone` is judged too

    def models(self, facts: DatasetFacts) -> dict[str, ModelRequest]:
        """The models to train first. They are cached, and never those that trained a policy."""
        return {}

    def bytes_each(self, spec: Spec) -> int:
        """The memory on the device for each candidate, beside its answers."""
        return 2**20

    def work_each(self, spec: Spec, discount: float) -> Work | None:
        """For each candidate, if that is known."""
        return None

    def estimate(self, problem: Problem, candidates: Sequence[Agent]) -> Iterator[Estimate]:
        """One for each candidate, in their order. Each is a pack of one, loaded when asked for."""
        raise NotImplementedError


ESTIMATORS = Registry(
    "estimator",
    Estimator,
    {
        "selector": "offrl.evaluate.selector:Selector",
        "fqe": "offrl.evaluate.fqe:FittedQ",
        "wis": "offrl.evaluate.wis:ImportanceSampling",
        "model": "offrl.evaluate.model:ModelRollouts",
        "distance": "offrl.evaluate.distance:Distance",
    },
)
