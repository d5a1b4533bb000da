"""One log's judge: each policy's value, its gain over the log's clone, and the trust in both."""

from dataclasses import dataclass
from math import copysign, hypot

import numpy as np
import torch
from torch import Tensor

from offrl.data.answerable import answerable
from offrl.evaluate.base import Problem
from offrl.evaluate.judging.exam import Exam
from offrl.evaluate.judging.leaving import Territory
from offrl.evaluate.judging.questions import questions
from offrl.evaluate.judging.replay import replay_error
from offrl.evaluate.judging.rollouts import Actor, Course, Play, returns, to_go
from offrl.evaluate.judging.yardstick import yardstick
from offrl.models.world import side_by_side
from offrl.nn import Distribution, Members
from offrl.records.estimate import Details, Estimate, Interval, Trust
from offrl.training import Agent
from offrl.training.logged import LoggedData

_WITHIN = 0.9  # of a policy's play, for any trust
# Shares of the yardstick's scale.
_RESOLUTION = 0.02  # no model is taken to be more exact than this
_GOOD, _TOLERATED = 0.1, 0.3  # errors on the log's own behaviour


def as_actor(agent: Agent) -> Actor:
    """The judge may see more of the past than the agent does."""
    masks = agent.spec.num_actions * agent.spec.masked

    def act(obs: Tensor) -> Distribution:
        own = [obs[..., : agent.spec.obs_dim - masks], obs[..., obs.shape[-1] - masks :]]
        return agent.on_raw(torch.cat(own, -1))

    return lambda: act


@dataclass(frozen=True)
class _Heard:
    """What the juries say of one policy."""

    plain: np.ndarray
    losses: tuple[np.ndarray, np.ndarray]
    within: np.ndarray
    marks: Tensor
    discounted: float


class Judge:
    def __init__(
        self, problem: Problem, rollouts: int, horizon: int | None, untrained: bool = False
    ) -> None:
        """`untrained` says that the policies to come have learned nothing from this log."""
        first, second, self.clone = (
            problem.models[each] for each in ("picking", "vouching", "clone")
        )
        self.spec, self.discount = first.spec, problem.discount
        parts = problem.parts.with_history(self.spec.history)
        self.dataset = parts.whole
        one, both = problem.members(), Members([problem.seed, problem.seed + 2**40], problem.device)
        world = side_by_side([first, second], both)
        self.measure = measure = yardstick(parts.whole, problem.episodes.time_limit, horizon)
        asked = questions(parts, second.folds, one, untrained)
        seen = LoggedData([parts.train], one, needs="action")
        territory = Territory(world, self.clone, seen, asked.batch)
        self.course = Course(world, parts.whole, measure, territory, rollouts, both, problem.watch)
        self.exam = Exam(second, self.clone, asked, measure, one)

        actor = as_actor(self.clone)
        self.cloned = play = self.course.play(actor)
        self.usual = self._hear(actor, play)
        correction = self.exam.correction(self.usual.marks, self.usual.marks, paired=False)
        cloned = self.usual.plain[1].mean() + (correction.value or 0)
        self.clone_error = _beyond_chance(
            cloned - (measure.logged.value or 0), measure.logged, correction
        )
        replayed = replay_error(world, parts.named("test"), both)
        steps = float(
            (play.alive.mean((1, 2, 3)).cpu().numpy() * measure.weights[: len(play.rewards)]).sum()
        )
        self.replay_error = steps * _beyond_chance(replayed.value or 0, replayed)
        self.answerable = answerable(parts.whole)

    def _hear(self, actor: Actor, play: Play) -> _Heard:
        discounted = to_go(play, play.rewards, self.discount)[0, 0].mean()
        return _Heard(
            *returns(play, self.cloned, self.measure),
            self.exam.marks(actor, play),
            float(discounted),
        )

    def _half_width(self, returns: np.ndarray, jury: int) -> float:
        """Of a jury's mean of `returns` [2, E, B], for its starts, rollouts and networks."""
        returns, start = (
            returns[jury],
            np.unique(self.course.start[jury], return_inverse=True)[1].ravel(),
        )
        by_start = Interval.of_mean(np.bincount(start, returns.ravel()) / np.bincount(start))
        chance = returns.var(1, ddof=1).mean() / returns.shape[1]
        networks = max(0, returns.mean(1).var(ddof=1) - chance) ** 0.5
        return hypot(max(by_start.half_width, 2 * (chance / len(returns)) ** 0.5), 2 * networks)

    def __call__(self, actor: Actor) -> Estimate:
        own, usual, measure = self._hear(actor, self.course.play(actor)), self.usual, self.measure
        # The clone's own straying shows the models' faults, and not a policy's.
        likely, feared = (
            (ours - clones).mean((1, 2)).clip(0)
            for ours, clones in zip(own.losses, usual.losses, strict=True)
        )
        plain, paired = own.plain.mean((1, 2)), own.plain - usual.plain
        error = hypot(self.clone_error, _RESOLUTION * measure.scale)

        correction = self.exam.correction(own.marks, usual.marks, paired=False)
        half = hypot(self._half_width(own.plain, 1), correction.half_width, error)
        ends = np.array([plain[0], plain[1] + (correction.value or 0)])
        lowest = (ends - np.maximum(likely, feared)).min()
        value = Interval(*map(float, (plain[0] - likely[0], lowest - half, ends.max() + half)))

        correction = self.exam.correction(own.marks, usual.marks, paired=True)
        halves = [
            hypot(self._half_width(paired, each), correction.half_width, error) for each in (0, 1)
        ]
        gained = paired.mean((1, 2)) + np.array([0, correction.value or 0])
        # What only makes up for a poor clone is no gain over the log.
        least = gained - feared - halves - max(0, -self.clone_error)
        gain = Interval(*map(float, (gained[1] - likely[1], least[1], gained[1] + halves[1])))

        within = min(1.0, float(own.within.mean() / max(usual.within.mean(), 1e-6)))
        trust, reason = self._trust(within, correction)
        details: Details = {
            "discounted": own.discounted,
            "unpenalised": float(plain[0]),
            "within_data": within,
            "promise": float(least[0]),
            "clone_error": self.clone_error,
            "replay_error": self.replay_error,
            "history": self.spec.history,
            "log_next": self.answerable.log_next,
            "feared": float(feared[0]),
        }
        return Estimate(value, trust, reason, details, measure.measures, measure.logged, gain)

    def _trust(self, within: float, correction: Interval) -> tuple[Trust, str]:
        scale, errors = self.measure.scale, np.abs([self.clone_error, self.replay_error])
        if self.answerable.obstacle:
            return "low", self.answerable.obstacle
        if self.measure.shortened:
            return "low", "estimators.horizon stops the rollouts before the log's episodes end"
        if correction.low is None or self.measure.logged.low is None:
            return "low", "the log holds out too few episodes to test a model on"
        # A good model can fail either: by a poor clone, or by logged actions that answer chance.
        if errors.min() > _TOLERATED * scale:
            return "low", "no model was found that earns the log's own returns"
        reason = f"{within:.0%} of its play is within the data"
        if within < _WITHIN:
            return "low", f"only {reason}"
        if errors[0] > _GOOD * scale:
            return "medium", f"{reason}, but the models misjudge the log's own returns a little"
        return "high", f"{reason}, and the models earn the log's own returns"


def _beyond_chance(error: float, *noises: Interval) -> float:
    """An error, less the part that the standard errors of these would explain."""
    variance = sum((each.half_width / 2) ** 2 for each in noises)
    return copysign(max(0, error**2 - variance) ** 0.5, error)
