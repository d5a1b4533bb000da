"""The default estimator: each candidate before the log's judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from offrl.checks import Tree
from offrl.evaluate.base import DatasetFacts, Estimator, ModelRequest, Problem
from offrl.evaluate.judging.judge import Judge, as_actor
from offrl.models.clone import Clone
from offrl.models.crossfit import CrossfitConfig
from offrl.models.world import WorldLearner
from offrl.records.estimate import Estimate
from offrl.training import Agent, Count
from offrl.training.settings import Values


@dataclass(frozen=True)
class Selector(Estimator):
    rollouts: Annotated[int, Field(ge=2)]
    horizon: Count | None
    world: Annotated[Tree, Values(CrossfitConfig)]
    clone: Annotated[Tree, Values(CrossfitConfig)]
    recipe = 3
    rolls_out = True
    asks_about_the_log = False
    clones = ("sample", "argmax")

    def models(self, facts: DatasetFacts) -> dict[str, ModelRequest]:
        return {
            "picking": ModelRequest(WorldLearner, self.world, "train", "outcomes"),
            "vouching": ModelRequest(WorldLearner, self.world, "train", "outcomes", seed=2**32),
            "clone": ModelRequest(Clone, self.clone, "train", "actions"),
        }

    def judge(self, problem: Problem, untrained: bool = False) -> Judge:
        return Judge(problem, self.rollouts, self.horizon, untrained)

    def estimate(self, problem: Problem, candidates: Sequence[Agent]) -> Iterator[Estimate]:
        judge = self.judge(problem)
        return (
            judge(as_actor(each), stands_in=isinstance(each, Clone) and each.cfg.act == "sample")
            for each in candidates
        )
