"""The default estimator: the best model that the data allows or, failing any, FQE on all of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from offrl.checks import Tree
from offrl.data.spaces import Spec
from offrl.evaluate.base import DatasetFacts, ModelRequest, Problem
from offrl.evaluate.counted import CountedWorld
from offrl.evaluate.fqe import FittedQ, FQEConfig, effective_horizon
from offrl.evaluate.imagined import FITS_BELOW
from offrl.evaluate.logged import per_step
from offrl.evaluate.model import ModelRollouts, learned_world
from offrl.evaluate.support import Support
from offrl.models.density import DensityConfig, DensityLearner
from offrl.records.estimate import Estimate
from offrl.training import Agent
from offrl.training.settings import Values


@dataclass(frozen=True)
class Selector(ModelRollouts):
    values: Annotated[Tree, Values(FQEConfig), Field(validation_alias="value")]
    density: Annotated[Tree, Values(DensityConfig)]

    def models(self, facts: DatasetFacts) -> dict[str, ModelRequest]:
        clone = ModelRequest(DensityLearner, self.density, "all")
        return super().models(facts) | {"density": clone}

    def bytes_each(self, spec: Spec) -> int:
        return FittedQ(self.values).bytes_each(spec)

    def estimate(self, problem: Problem, candidates: Sequence[Agent]) -> Iterator[Estimate]:
        if counted := CountedWorld.if_it_fits(problem.parts.whole, problem.seed):
            return self.play(counted, problem, candidates)
        dataset = problem.parts.named("all")
        support = Support(problem.models["density"], dataset, problem.members())
        if (world := learned_world(problem, support)).unexplained < FITS_BELOW:
            return self.play(world, problem, candidates)
        horizon = effective_horizon(problem.discount, dataset)
        values = FittedQ(self.values).estimate(problem, candidates, "all")
        return (
            per_step(
                support.penalised(value, candidate, problem.discount, horizon), horizon, dataset
            )
            for value, candidate in zip(values, candidates, strict=True)
        )
