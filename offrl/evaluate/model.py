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
from offrl.models.dynamics import DynamicsConfig, DynamicsLearner
from offrl.records.estimate import Estimate
from offrl.training import Agent, Count
from offrl.training.settings import Values


@dataclass(frozen=True)
class ModelRollouts(Estimator):
    rollouts: Annotated[int, Field(ge=2)]
    horizon: Count | None
    dynamics: Annotated[Tree, Values(DynamicsConfig)]
    rolls_out = True

    def models(self, facts: DatasetFacts) -> dict[str, ModelRequest]:
        return {"dynamics": ModelRequest(DynamicsLearner, self.dynamics, "all")}

    def estimate(self, problem: Problem, candidates: Sequence[Agent]) -> Iterator[Estimate]:
        whole, rule = problem.parts.whole, problem.episodes.termination
        world = CountedWorld.if_it_fits(whole, problem.seed) or World(
            problem.models["dynamics"], problem.parts.named("all"), problem.members(), rule
        )
        horizon = problem.episodes.time_limit or int(whole.episode_lengths.max())
        horizon = min(horizon, self.horizon or horizon)
        measures, logged = f"return over {horizon} steps", logged_return(whole, 1, horizon)
        for candidate in candidates:
            played = world.play(candidate, self.rollouts, horizon, problem.discount, problem.watch)
            found = model_estimate(played, world.unexplained)
            yield per_step(replace(found, measures=measures, logged=logged), horizon, whole)
