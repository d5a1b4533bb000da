"""A model of a log that keeps what is in it: categories, whole numbers, ends and rare events.

`moves` draws the next observation and says how likely the episode is to end. `pays` sees that
observation too, and gives the reward and the next mask. Observations are encoded but not scaled.
Shapes: F features of one step, and those of the predictor.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn

from offrl.data.spaces import Discrete, Spec
from offrl.models.crossfit import Crossfit, CrossfitConfig, Folds, Rows, spread_out
from offrl.models.layout import Layout
from offrl.models.predictor import Columns, Prediction, Predictor
from offrl.nn import Members, Scaler, Stream, one_hot
from offrl.training import Batch, Learner, Metrics, Source

NETWORKS = 4
_LAST_STEPS = 4096
_WIDE = 24  # an observation with more amounts is learned from smaller batches


class Step(NamedTuple):
    """Each leads with [M, E, B]."""

    next_obs: Tensor  # if the episode goes on
    reward: Tensor  # expected, in the log's units
    ending: Tensor  # the chance that the episode ends here
    moves: Tensor  # what each network made of the step, by which its errors can be traced
    pays: Tensor


class World(nn.Module):
    rewards: Tensor  # [M, 2] their unit and their shift
    can_end: Tensor  # [M] whether an episode of the log ends before its time
    amend: Callable[[Tensor, Tensor, Step, Stream], Step] | None = None  # the networks' step

    def __init__(self, members: Members, spec: Spec, hidden: tuple[int, ...]) -> None:
        super().__init__()
        self.spec, self.hidden, self.layout = spec, hidden, Layout(spec, members.device)
        layout, inputs = self.layout, spec.obs_dim + spec.num_actions
        self.scaler, self.change = Scaler(members, spec.obs_dim), Scaler(members, layout.size)
        self.action_scaler = Scaler(members, spec.num_actions)
        self.folds = Folds(members, NETWORKS)
        amounts, masks = [True] * len(layout.amounts), [True] * spec.num_actions * spec.masked
        self.moves = Predictor(members, inputs, hidden, NETWORKS, amounts, [*layout.options, 2])
        # A reward often has kinks, as at a set-point or a limit, which a smooth network blunts.
        self.pays = Predictor(
            members,
            inputs + 2 * layout.size + 2,
            hidden[:2],
            NETWORKS,
            [False, *masks],
            first="relu",
        )
        self.register_buffer("rewards", members.full(1, 2))
        self.register_buffer("can_end", members.full(False, dtype=torch.bool))

    @cached_property
    def _any_can_end(self) -> bool:
        """Read once, so that later steps can be captured."""
        return self.can_end.is_meta or bool(self.can_end.any())

    def _scaled(self, scaler: Scaler, values: Tensor) -> Tensor:
        size = values.shape[-1]
        return (values - scaler.mean[:, None, :, :size]) / scaler.spread[:, None, :, :size]

    def inputs(self, obs: Tensor, action: Tensor) -> Tensor:
        if isinstance(self.spec.actions, Discrete):
            action = one_hot(action, self.spec.num_actions)
        return torch.cat(
            [self._scaled(self.action_scaler, action), self._scaled(self.scaler, obs)], -1
        )

    def outcome(
        self, inputs: Tensor, obs: Tensor, following: Tensor, ended: Tensor, closing: Tensor
    ) -> Tensor:
        """The inputs of `pays`. Logs often lack what follows an episode's last step."""
        following, flags = following[..., : self.layout.size], torch.stack([ended, closing], -1)
        change = self._scaled(self.change, following - obs[..., : self.layout.size]).clamp(-10, 10)
        seen = torch.cat([self._scaled(self.scaler, following), change], -1)
        return torch.cat([flags.float(), inputs, seen * ~flags.any(-1, keepdim=True)], -1)

    def pay(self, outcome: Tensor) -> tuple[Tensor, Tensor, Prediction]:
        """The expected reward, and what the network made of the outcome."""
        found, (unit, shift) = self.pays(outcome), self.rewards.T[..., None, None]
        return found.amounts.mean[..., 0] * unit + shift, _traces(outcome, found), found

    def step(self, obs: Tensor, action: Tensor, closing: Tensor, noise: Stream) -> Step:
        """Each network takes its own rows [M, E, B]. `closing` marks an episode's last step."""
        inputs, layout = self.inputs(obs, action), self.layout
        moved = self.moves(inputs, layout.columns(obs))
        *choices, end = moved.choices
        with torch.no_grad():
            drawn = Columns(moved.amounts.sample(noise), [each.sample(noise) for each in choices])
        present = layout.features(drawn)
        if inputs.requires_grad:
            # A draw has its mean's gradient, which also holds that of its choices and its rounding.
            mean = layout.joined([moved.amounts.mean, *(each.probs for each in choices)])
            present = present + (mean - mean.detach())
        never = torch.zeros_like(closing)
        reward, traces, paid = self.pay(self.outcome(inputs, obs, present, never, closing))
        ending = torch.zeros_like(reward)
        if self._any_can_end:
            ending = end.probs[..., 1] * self.can_end[:, None, None] * ~closing
            last_reward, last_traces, _ = self.pay(
                self.outcome(inputs, obs, present, ~never, never)
            )
            reward, traces = (
                reward.lerp(last_reward, ending),
                traces.lerp(last_traces, ending[..., None]),
            )
        if self.spec.masked:
            mask = paid.amounts.sample(noise)[..., 1:].detach().round()
            mask = torch.where(mask.any(-1, keepdim=True), mask, obs[..., -mask.shape[-1] :])
            present = torch.cat([present, mask], -1)
        if self.spec.history:
            present = layout.encoder.with_past(present, layout.encoder.memory(obs, action))
        step = Step(present, reward, ending, _traces(inputs, moved), traces)
        step = self.amend(obs, action, step, noise) if self.amend else step
        return step._replace(ending=step.ending.maximum(closing))


def _traces(inputs: Tensor, found: Prediction) -> Tensor:
    """What the outputs are linear in: the last hidden units, the first of the inputs, and 1."""
    hidden = found.hidden
    first = inputs[..., : hidden.shape[-1]].expand(*hidden.shape[:-1], -1)
    return torch.cat([hidden, first, torch.ones_like(hidden[..., :1])], -1)


def unscaled(batch: Batch, data: Source) -> Batch:
    """With an axis for the networks, and observations as they are encoded."""
    batch = batch._replace(
        obs=data.scaler.undo(batch.obs), next_obs=data.scaler.undo(batch.next_obs)
    )
    return Batch(*(each[:, None] if each.ndim > 1 else each for each in batch))


class WorldLearner(Learner):
    cfg: CrossfitConfig
    needs = "closing"
    keeps = "product"
    grows_with_log = True
    last_steps: Tensor  # [M, n] of episodes
    goes_on: Tensor  # [M] whether any episode outlasts a step

    def __init__(self, cfg: CrossfitConfig, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.validate_every = cfg.validate_every
        self.product = world = World(members, spec, cfg.hidden).requires_grad_(False)
        self.moves = Crossfit(world.moves, world.folds, self._moves, cfg, members)
        # Only a reward's mean is used, and the likelihood cares little for a rare, large one.
        self.pays = Crossfit(world.pays, world.folds, self._pays, cfg, members, mean_weight=0.5)
        self.register_buffer("last_steps", members.full(0, _LAST_STEPS, dtype=torch.int64))
        self.register_buffer("goes_on", members.full(False, dtype=torch.bool))

    @cached_property
    def _anything_follows(self) -> bool:
        """Single decisions have no moves to learn. Read once, so that updates can be captured."""
        return self.goes_on.is_meta or bool(self.goes_on.any())

    def _moves(self, batch: Batch, data: Source) -> Rows:
        world, layout, batch = self.product, self.product.layout, unscaled(batch, data)
        amounts, choices = layout.columns(batch.next_obs)
        goes_on = (~batch.terminated & ~batch.closing)[..., None]
        known = torch.cat([layout.known(batch.next_obs) & goes_on, ~batch.closing[..., None]], -1)
        target = Columns(amounts, [*choices, batch.terminated.long()])
        return Rows(world.inputs(batch.obs, batch.action), target, layout.columns(batch.obs), known)

    def _pays(self, batch: Batch, data: Source) -> Rows:
        world, batch = self.product, unscaled(batch, data)
        inputs, ended = world.inputs(batch.obs, batch.action), batch.terminated & ~batch.closing
        outcome = world.outcome(inputs, batch.obs, batch.next_obs, ended, batch.closing)
        mask = batch.next_obs[..., self.spec.obs_dim - self.spec.num_actions * self.spec.masked :]
        goes_on = (~ended & ~batch.closing)[..., None].expand_as(mask)
        known = torch.cat([torch.ones_like(ended)[..., None], goes_on], -1)
        return Rows(outcome, Columns(torch.cat([batch.reward[..., None], mask], -1)), None, known)

    def refresh(self, data: Source) -> None:
        world, size = self.product, self.product.layout.size
        world.scaler.load_state_dict(data.scaler.state_dict())
        if not isinstance(self.spec.actions, Discrete):  # which may fill little of their bounds
            world.action_scaler.fit(*data.summary(lambda batch: batch.action)[:2])
            for own, given in zip(
                world.scaler.buffers(), world.action_scaler.buffers(), strict=True
            ):
                own[..., world.layout.earlier_actions] = given.repeat(1, 1, self.spec.history)
        world.rewards[:, :1], world.rewards[:, 1] = data.reward_unit, data.reward_shift

        def change(batch: Batch) -> Tensor:
            moved = ((batch.next_obs - batch.obs) * data.scaler.spread)[..., :size]
            ended = batch.terminated & ~batch.closing
            return torch.cat([moved * ~(ended | batch.closing)[..., None], ended[..., None]], -1)

        seen = data.summary(change)
        # A clock changes by a constant, but for rounding, which must not be blown up into noise.
        spread = seen.spread[..., :-1].maximum(1e-3 * data.scaler.spread[..., :size])
        world.change.fit(seen.mean[..., :-1], spread)
        world.can_end.copy_(seen.high[:, 0, -1] > 0)
        for member, steps in enumerate(data.find(lambda batch: batch.terminated | batch.closing)):
            self.goes_on[member] = len(steps) < data.sizes[member, 0]
            found = steps if len(steps) else torch.arange(int(data.sizes[member])).to(steps)
            self.last_steps[member] = found[spread_out(steps.new_tensor(len(found)), _LAST_STEPS)]
        self.moves.begin(data)
        self.pays.begin(data)

    def update(self, data: Source) -> Metrics:
        # An episode's first and last steps are rare, and may hold its fate and its whole bill.
        # More of the last would make ends seem likelier, so only `pays` gets those: it is told.
        anywhere = data.stream.integers(data.sizes, self.cfg.batch_size)
        last = self.last_steps.gather(
            1, data.stream.integers(_LAST_STEPS, anywhere.shape[1] // 16 + 1)
        )
        index = torch.cat([anywhere, (last + 1) % data.sizes, last], 1)
        batch = data.take(index)
        losses = {"pay_loss": self.pays.update(index, batch, data)}
        if self._anything_follows:
            share = min(1, max(1 / 4, _WIDE / max(1, len(self.product.layout.amounts))))
            stop = index.shape[1] - last.shape[1]
            own = slice(stop - math.ceil(share * stop), stop)
            usual = Batch(*(each[:, own] if each.ndim > 1 else each for each in batch))
            losses["move_loss"] = self.moves.update(index[:, own], usual, data)
        return losses

    def validate(self, data: Source) -> bool:
        self.moves.validate(data)
        self.pays.validate(data)
        return False


def side_by_side(worlds: Sequence[World], members: Members) -> World:
    """Worlds of one member each, as one pack."""
    pack = World(members, worlds[0].spec, worlds[0].hidden).requires_grad_(False)
    states = [world.state_dict() for world in worlds]
    pack.load_state_dict({name: torch.cat([each[name] for each in states]) for name in states[0]})
    return pack
