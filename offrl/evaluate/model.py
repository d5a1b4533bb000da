"""A candidate's return over an episode, in the best model that the log allows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from offrl.checks import Tree
from offrl.evaluate.base import DatasetFacts, Estimator, ModelRequest, Problem
from offrl.evaluate.counted import CountedWorld
from offrl.evaluate.imagined import World, model_estimate
from offrl.evaluate.logged import logged_return, per_step
from offrl.evaluate.support import Support
from offrl.models.dynamics import DynamicsConfig, DynamicsLearner
from offrl.records.estimate import Estimate
from offrl.training import Agent, Count
from offrl.training.settings import Values


def learned_world(problem: Problem, support: Support | None = None) -> World:
    dataset, rule = problem.parts.named("all"), problem.episodes.termination
    return World(problem.models["dynamics"], dataset, problem.members(), rule, support)


@dataclass(frozen=True)
class ModelRollouts(Estimator):
    rollouts: Annotated[int, Field(ge=2)]
    horizon: Count
    dynamics: Annotated[Tree, Values(DynamicsConfig)]
    rolls_out = True

    def models(self, facts: DatasetFacts) -> dict[str, ModelRequest]:
        return {"dynamics": ModelRequest(DynamicsLearner, self.dynamics, "all")}

    def estimate(self, problem: Problem, candidates: Sequence[Agent]) -> Iterator[Estimate]:
        counted = CountedWorld.if_it_fits(problem.parts.whole, problem.seed)
        return self.play(counted or learned_world(problem), problem, candidates)

    def play(
        self, world: World | CountedWorld, problem: Problem, candidates: Sequence[Agent]
    ) -> Iterator[Estimate]:
        whole = problem.parts.whole
        horizon = min(problem.episodes.time_limit or int(whole.episode_lengths.max()), self.horizon)
        measures, logged = f"return over {horizon} steps", logged_return(whole, 1, horizon)
        for candidate in candidates:
            played = world.play(candidate, self.rollouts, horizon, problem.discount, problem.watch)
            found = model_estimate(played, world.unexplained)
            yield per_step(replace(found, measures=measures, logged=logged), horizon, whole)
