"""The pieces of temporal-difference learning that the algorithms share."""

from dataclasses import dataclass, field
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import huber_loss

from offrl.nn import Stream, per_member, pick
from offrl.training import Batch, Count, Fraction, Positive, Widths


@dataclass(frozen=True)
class ValueConfig:
    hidden: Widths
    batch_size: Count
    lr: Positive
    discount: Fraction
    # Huber's loss caps what one target can count for, so it underrates a rare disaster.
    loss: Literal["huber", "squared"] = field(default="huber", kw_only=True)

    def error(self, value: Tensor, target: Tensor) -> Tensor:
        if self.loss == "squared":
            return (value - target).square() / 2
        return huber_loss(value, target, reduction="none")


@dataclass(frozen=True)
class TargetConfig(ValueConfig):
    target_period: Count  # updates between copies to the target network


@dataclass(frozen=True)
class ActorCriticConfig:
    hidden: Widths
    critic_hidden: Widths
    batch_size: Count
    actor_lr: Positive
    critic_lr: Positive
    discount: Fraction


@dataclass(frozen=True)
class PolyakConfig(ActorCriticConfig):
    target_rate: Fraction  # the share of the way that a target network moves at each update


# `paper` is as published, and so depends on the units of the rewards or on the actions' bounds.
Scaling = Literal["paper", "unitless"]


def root_mean_square(values: Tensor) -> Tensor:
    """Within each member, and ready to broadcast over `values`."""
    return per_member(values.detach().flatten(1).square().mean(1).sqrt() + 1e-8, values)


def regularised_loss(value: Tensor, action: Tensor, logged: Tensor, reach: Tensor) -> Tensor:
    """Least for actions that lie `reach` times the log's own noise up the slope of `value`."""
    (slope,) = torch.autograd.grad(value.sum(), action)
    # The error holds both the noise and that shift.
    noise = root_mean_square(action - logged) / (1 + reach[..., None].square()).sqrt()
    shift = reach[..., None] * noise * slope / root_mean_square(slope)
    return (action - logged - shift).square().mean(-1)


def cloning_penalty(slope: Tensor, error: Tensor, weight: Tensor) -> Tensor:
    """[M, 1] for a policy's `error` [M, B, A] on logged actions, where its value has that `slope`.

    It balances the value where `regularised_loss` is least, at a reach of 1 / `weight`.
    """
    pull = ((weight > 0) * (1 + weight.square()).sqrt())[..., None] * root_mean_square(slope)
    return (pull / root_mean_square(error) * error.square() / 2).sum(-1).mean(1, keepdim=True)


def smoothed(action: Tensor, size: Tensor, limit: Tensor, noise: Stream) -> Tensor:
    """TD3's target action, with clipped noise, so that no narrow peak of a critic counts."""
    drawn = size[..., None] * noise.normal(*action.shape[1:])
    return (action + drawn.clamp(-limit[..., None], limit[..., None])).clamp(-1, 1)


def backup(batch: Batch, discount: Tensor, next_value: Tensor) -> Tensor:
    """The reward plus the discounted value of what follows: [M, B, ...] -> [M, B, ...]."""
    shape = (*batch.reward.shape, *[1] * (next_value.ndim - 2))
    future = torch.where(batch.terminated.view(shape), 0, next_value)
    return batch.reward.view(shape) + per_member(discount, future) * future


def double_q_target(batch: Batch, discount: Tensor, chooser: Tensor, judge: Tensor) -> Tensor:
    """One set of next values [M, B, A] chooses the action, and the other says what it is worth."""
    return backup(batch, discount, pick(judge, chooser.argmax(-1)))
