"""Fitted Q evaluation (Le et al. 2019, arXiv:1903.08738), with NeoRL's clipping of the targets."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from offrl.algos.bellman import backup
from offrl.archive import Arrays
from offrl.checks import Tree
from offrl.data.dataset import Dataset
from offrl.data.spaces import Discrete, Spec
from offrl.evaluate.answers import Answered, answers
from offrl.evaluate.base import Estimator, Problem
from offrl.evaluate.logged import start_rows
from offrl.models.networks import network
from offrl.nn import Adam, Members, Target, one_hot
from offrl.records.estimate import Estimate, Interval, Trust
from offrl.training import Agent, Count, Learner, Metrics, Positive, Source, Widths
from offrl.training.footprint import Footprint, footprint
from offrl.training.logged import Protocol
from offrl.training.loop import Run, evaluation_marks
from offrl.training.settings import Values
from offrl.training.work import Work

_MOST_STARTS = 5000
_LONGEST_HORIZON = 1000  # that the default length allows for


@dataclass(frozen=True)
class FQEConfig:
    hidden: Widths
    batch_size: Count
    target_period: Count
    least_refreshes: Count
    refreshes: Count | None  # of the target; by default enough for the discount
    lr: Positive


@dataclass(frozen=True)
class _Config(FQEConfig):
    discount: float
    horizon: float


class FQE(Learner):
    cfg: _Config
    low: Tensor  # [M, 1] the least and the most that a value can be
    high: Tensor
    unit: Tensor  # of the network's output, which then stays near 1 for any discount

    def __init__(self, cfg: _Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.discrete = isinstance(spec.actions, Discrete)
        inputs, outputs = (0, spec.num_actions) if self.discrete else (spec.num_actions, 1)
        self.q = network(members, spec, cfg.hidden, outputs, "leaky_relu", extra_inputs=inputs)
        for weight in self.q.last.parameters():
            weight.detach().zero_()  # from Q = 0, each refresh looks exactly one step further
        self.q_target = Target(self.q, cfg.target_period)
        self.optimizer = Adam(self.q.parameters(), cfg.lr, weight_decay=1e-5)
        for name in ("low", "high", "unit"):
            self.register_buffer(name, members.full(1, 1))

    def refresh(self, data: Source) -> None:
        least, most = data.reward_range()
        self.low.copy_((1.2 * least - 0.2 * most) * self.cfg.horizon)
        self.high.copy_((1.2 * most - 0.2 * least) * self.cfg.horizon)
        size = data.summary(lambda batch: batch.reward.abs()[..., None]).mean[..., 0]
        self.unit.copy_((size * self.cfg.horizon / 10).clamp(min=1))

    def value(self, q: nn.Module, obs: Tensor, answer: Tensor) -> Tensor:
        """Of the actions' probabilities, or of a real-valued action: [M, B, A] -> [M, B]."""
        if self.discrete:
            return self.unit * (q(obs) * answer).sum(-1)
        return self.unit * q(torch.cat([obs, answer], -1))[..., 0]

    def update(self, data: Source) -> Metrics:
        batch = data.sample(self.cfg.batch_size)
        with torch.no_grad():
            next_value = self.value(self.q_target, batch.next_obs, batch.next_action)
            discount = torch.full_like(self.low, self.cfg.discount)
            target = backup(batch, discount, next_value).clamp(self.low, self.high)
        action = one_hot(batch.action, self.spec.num_actions) if self.discrete else batch.action
        td_loss = ((self.value(self.q, batch.obs, action) - target) / self.unit).square()
        self.optimizer.minimize(td_loss)
        return {"td_loss": td_loss}


def effective_horizon(discount: float, dataset: Dataset) -> float:
    return 1 / (1 - discount) if discount < 1 else float(dataset.episode_lengths.max())


def _steps(values: Tree, horizon: float) -> int:
    enough = max(values["least_refreshes"], math.ceil(6 * min(horizon, _LONGEST_HORIZON)))
    return (values["refreshes"] or enough) * values["target_period"]


def fqe_run(
    dataset: Dataset,
    given: Sequence[np.ndarray],
    members: Members,
    values: Tree,
    discount: float,
    protocol: Protocol,
) -> Run[FQE]:
    """A run, not yet trained, with one member for each candidate's answers in `given`."""
    data = Answered(dataset, given, members, protocol)
    horizon = effective_horizon(discount, dataset)
    values = values | {"discount": discount, "horizon": horizon}
    learner = FQE.build([values] * len(members), dataset.spec, members)
    starts = np.random.default_rng(0).permutation(start_rows(dataset))[:_MOST_STARTS]

    @torch.no_grad()
    def evaluate(step: int, healthy: np.ndarray) -> Arrays:
        value = learner.value(learner.q, *data.at(starts)).clamp(learner.low, learner.high)
        return {"starts": (value * data.reward_unit).double().cpu().numpy()}

    return Run(learner, data, evaluation_marks(_steps(values, horizon), 10), evaluate)


def fqe_estimate(run: Run[FQE], member: int, dataset: Dataset) -> Estimate:
    learner, curve = run.learner, run.curves(member)["starts"]
    final, refreshes = Interval.of_mean(curve[-1]), run.marks[-1] // learner.cfg.target_period
    # Each refresh carries rewards one step back.
    all_end = dataset.terminated[dataset.episode_ends - 1].all()
    sees_enough = learner.cfg.discount**refreshes < 0.02 or (
        all_end and refreshes >= dataset.episode_lengths.max()
    )
    recent = [float(each.mean()) for each in curve[-3:]]
    unit = float(run.data.reward_unit[member])
    limits = [unit * float(each[member]) for each in (learner.low, learner.high)]
    size = max(float(np.abs(curve[-1]).mean()), 0.1 * unit * float(learner.unit[member]))
    settled = bool(sees_enough and np.ptp(recent) <= 0.1 * size)
    at_limit = limits[0] < limits[1] and any(
        math.isclose(recent[-1], each, rel_tol=1e-3) for each in limits
    )

    trust: Trust = "medium" if settled and not at_limit else "low"
    reason = (
        "has not settled"
        if not settled
        else "stuck at the clipping limit"
        if at_limit
        else "settled"
    )
    return Estimate(final, trust, reason, {"settled": settled, "refreshes": refreshes})


@dataclass(frozen=True)
class FittedQ(Estimator):
    values: Annotated[Tree, Values(FQEConfig), Field(validation_alias="fqe")]

    def _footprint(self, spec: Spec) -> Footprint:
        return footprint(FQE, self.values | {"discount": 0, "horizon": 1}, spec)

    def bytes_each(self, spec: Spec) -> int:
        return self._footprint(spec).total

    def work_each(self, spec: Spec, discount: float) -> Work:
        return self._footprint(spec).work.times(_steps(self.values, 1 / max(1 - discount, 1e-9)))

    def estimate(self, problem: Problem, candidates: Sequence[Agent]) -> Iterator[Estimate]:
        dataset, members = problem.test, problem.members(len(candidates))
        given = [answers(each, dataset) for each in candidates]
        run = fqe_run(dataset, given, members, self.values, problem.discount, problem.protocol)
        problem.train(run)
        for member in range(len(members)):
            yield replace(fqe_estimate(run, member, dataset), logged=problem.logged)
