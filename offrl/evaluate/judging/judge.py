"""One log's judge: each policy's value, its gain over the log's clone, and the trust in both."""

from dataclasses import replace
from math import copysign, hypot

import numpy as np
from scipy.special import ndtr
from torch import Tensor

from offrl.data.answerable import answerable
from offrl.evaluate.base import Problem
from offrl.evaluate.judging.exam import Exam
from offrl.evaluate.judging.questions import questions
from offrl.evaluate.judging.recall import Recall
from offrl.evaluate.judging.replay import replay
from offrl.evaluate.judging.returns import Returns, returns
from offrl.evaluate.judging.rollouts import Actor, Course, to_go
from offrl.evaluate.judging.yardstick import yardstick
from offrl.models.territory import Territory
from offrl.models.world import side_by_side
from offrl.nn import Members
from offrl.records.estimate import Details, Estimate, Interval, Trust
from offrl.training import Agent
from offrl.training.encoder import recent
from offrl.training.logged import LoggedData

_LANDMARKS = 4096
_WITHIN = 0.98  # of a policy's play, for any trust
# Shares of the yardstick's scale.
_RESOLUTION = 0.02  # no model is taken to be more exact than this
_GOOD, _TOLERATED = 0.1, 0.3  # errors on the log's own behaviour


def as_actor(agent: Agent) -> Actor:
    """The judge may see more of the past than the agent does."""
    return lambda: lambda obs: agent.on_raw(recent(obs, agent.spec))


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
        self.dataset, self.held_out = parts.whole, parts.test is not None
        self.answerable = answerable(parts.whole)
        self.log_next = self.answerable.log_next
        if self.spec.history > problem.parts.whole.spec.history and not untrained:
            self.log_next = self.log_next or f"train with dataset.history={self.spec.history}"

        if parts.test is None and not self.log_next:
            self.log_next = (
                "log more episodes, or give ends=continuing if it is one running history"
            )

        one, both = problem.members(), Members([problem.seed, problem.seed + 2**40], problem.device)
        world = side_by_side([first, second], both)
        self.measure = measure = yardstick(parts.whole, problem.episodes.time_limit, horizon)
        asked = questions(parts, second.folds, one, untrained)
        seen = LoggedData([parts.train], one, needs="action")
        territory = Territory(first, self.clone, one, len(parts.train), _LANDMARKS)
        territory.fit(seen, asked.batch)
        world.amend = second.amend = Recall.if_needed(parts.train, second, territory, one)
        self.course = Course(world, parts.whole, measure, territory, rollouts, both, problem.watch)
        self.exam = Exam(second, self.clone, asked, measure, one)

        # The models prove themselves on the log's own behaviour.
        actor = as_actor(self.clone)
        self.cloned = play = self.course.play(actor, stands_in=True)
        self.usual, self.usual_marks = returns(play, play, measure), self.exam.marks(actor, play)
        correction = self.exam.correction(self.usual_marks, self.usual_marks, paired=False)
        self.clone_error = 0.0
        if (logged := measure.logged.value) is not None:
            cloned = float(self.usual.plain[1].mean()) + (correction.value or 0)
            self.clone_error = _beyond_chance(cloned - logged, measure.logged, correction)
        self.replay = replay(world, parts.named("test"), both)
        replayed = self.replay.error
        steps = play.alive.mean((1, 2, 3)).cpu().numpy() @ measure.weights[: len(play.rewards)]
        self.replay_error = float(steps) * _beyond_chance(replayed.value or 0, replayed)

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

    def _value(self, own: Returns, marks: Tensor) -> Interval:
        """The juries' mean word, in an interval that holds each one's."""
        correction = self.exam.correction(marks, self.usual_marks, paired=False)
        half = hypot(self._half_width(own.plain, 1), correction.half_width, self.error)
        said = own.plain.mean((1, 2)) + np.array([0, correction.value or 0])
        ends = (
            (said - own.likely_loss).mean(),
            (said - own.feared_loss).min() - half,
            said.max() + half,
        )
        return Interval(*map(float, ends))

    def _gain(self, own: Returns, correction: Interval, jury: int) -> Interval:
        paired = own.plain - self.usual.plain
        half = hypot(self._half_width(paired, jury), correction.half_width, self.error)
        said = paired[jury].mean() + jury * (correction.value or 0)
        # What only makes up for a poor clone is no gain over the log.
        earned = said - max(0, -self.clone_error)
        ends = (earned - own.likely_loss[jury], earned - own.feared_loss[jury] - half, said + half)
        return Interval(*map(float, ends))

    @property
    def error(self) -> float:
        """The models' own, as far as it was measured."""
        return hypot(self.clone_error, _RESOLUTION * self.measure.scale)

    def __call__(self, actor: Actor, stands_in: bool = False) -> Estimate:
        play, measure = self.cloned if stands_in else self.course.play(actor), self.measure
        own, marks = returns(play, self.cloned, measure), self.exam.marks(actor, play)
        correction = self.exam.correction(marks, self.usual_marks, paired=True)
        value, gain = self._value(own, marks), self._gain(own, correction, 1)
        promise = _promise(self._gain(own, correction, 0))
        if self.exam.chances is None:
            # The correction's own luck must not make a claim of what the first jury hardly sees.
            gain = replace(gain, low=min(gain.low or 0, promise - self.error))
        within = 1 - own.outside
        trust, reason = self._trust(within, correction)
        details: Details = {
            "discounted": float(to_go(play, play.rewards, self.discount)[0, 0].mean()),
            "unpenalised": float(own.plain[0].mean()),
            "within_data": within,
            "promise": promise,
            "clone_error": self.clone_error,
            "replay_error": self.replay_error,
            "held_out": self.held_out,
            "history": self.spec.history,
            "log_next": self.log_next,
            **(self.replay.grouped() if stands_in else {}),
        }
        return Estimate(value, trust, reason, details, measure.measures, measure.logged, gain)

    def _trust(self, within: float, correction: Interval) -> tuple[Trust, str]:
        scale, errors = self.measure.scale, np.abs([self.clone_error, self.replay_error])
        if self.answerable.obstacle:
            return "low", self.answerable.obstacle
        if self.measure.shortened:
            return "low", "the rollouts stop before the log's episodes end (estimators.horizon)"
        if correction.low is None or self.measure.logged.low is None:
            return "low", "the log holds out too few episodes to test a model on"
        # A good model can fail either: by a poor clone, or by logged actions that answer chance.
        if errors.min() > _TOLERATED * scale:
            return "low", "no model was found that earns the log's own returns"
        reason = f"{int(100 * within + 0.1 * (within >= _WITHIN))}% of its play is within the data"
        if within < _WITHIN:
            return "low", f"only {reason}"
        if errors[0] > _GOOD * scale:
            return "medium", f"{reason}, but the models misjudge the log's own returns a little"
        return "high", f"{reason}, and the models earn the log's own returns"


def _promise(gain: Interval) -> float:
    """The first jury's gain, by the chance that the second will confirm it. It picks the winner."""
    value, low = gain.value or 0, gain.low or 0
    return value * float(ndtr(2 * low / max(value - low, 1e-12))) if value > 0 else value


def _beyond_chance(error: float, *noises: Interval) -> float:
    """An error, less the part that the standard errors of these would explain."""
    variance = sum((each.half_width / 2) ** 2 for each in noises)
    return copysign(max(0, error**2 - variance) ** 0.5, error)
