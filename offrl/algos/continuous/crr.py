"""Critic-regularised regression (Wang et al. 2020, arXiv:2006.15134), with a categorical critic."""

from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor

from offrl.algos.bellman import ActorCriticConfig, Scaling, backup, root_mean_square
from offrl.data.spaces import Spec
from offrl.models.actors import SquashedActor
from offrl.models.critics import repeat
from offrl.models.networks import network
from offrl.nn import Adam, Fixed, Members, Target
from offrl.training import Agent, Choice, Count, Metrics, Source, each


@dataclass(frozen=True)
class Config(ActorCriticConfig):
    discount: Annotated[Tensor, each(Annotated[float, Field(ge=0, lt=1)])]
    target_period: Count
    atoms: Annotated[int, Field(ge=2)]
    samples: Count
    baseline: Annotated[Choice, each(Literal["mean", "max"])]
    weight: Annotated[Choice, each(Literal["exp", "binary"])]
    scaling: Scaling = "paper"
    fading_steps: Count | None = None  # over which the policy's learning rate falls to 0


def project(values: Tensor, probs: Tensor, atoms: Tensor) -> Tensor:
    """Share each value's probability between its two nearest atoms. [M, B, K], atoms [M, 1, K]."""
    low, high, count = atoms[..., :1], atoms[..., -1:], atoms.shape[-1]
    place = (values.clamp(low, high) - low) / (high - low) * (count - 1)
    distance = (place[..., None] - torch.arange(count, device=atoms.device)).abs_()
    return (probs[..., None] * (1 - distance).clamp_(min=0)).sum(-2)


def regression_weight(
    value: Tensor, drawn: Tensor, baseline: Choice, weight: Choice, scaling: Scaling = "paper"
) -> Tensor:
    """From Q of the logged action [M, B] and of drawn ones [M, B, n]."""
    advantage = value - torch.where(baseline["max"], drawn.amax(-1), drawn.mean(-1))
    if scaling == "unitless":
        advantage = advantage / root_mean_square(advantage)
    return torch.where(weight["exp"], advantage.exp().clamp(max=20), (advantage > 0).float())


class CRR(Agent):
    cfg: Config
    actions = "continuous"
    acting = ("actor",)
    atoms: Tensor

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.actor = SquashedActor(members, spec, cfg.hidden)
        size = spec.num_actions
        self.z = network(
            members, spec, cfg.critic_hidden, cfg.atoms, "leaky_relu", extra_inputs=size
        )
        self.actor_target = Target(self.actor, cfg.target_period)
        self.z_target = Target(self.z, cfg.target_period)
        self.actor_optimizer = Adam(
            self.actor.parameters(), cfg.actor_lr, fading_over=cfg.fading_steps
        )
        self.z_optimizer = Adam(self.z.parameters(), cfg.critic_lr)
        self.register_buffer("atoms", members.full(0, 1, cfg.atoms))

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.actor(obs).mode)

    def refresh(self, data: Source) -> None:
        low, high = (
            each[..., None] / (1 - self.cfg.discount[..., None]) for each in data.reward_range()
        )
        steps = torch.linspace(0, 1, self.cfg.atoms, device=low.device)
        self.atoms.copy_(low + (high - low).clamp(min=1e-3 * low.abs() + 1e-3) * steps)

    def _value(self, logits: Tensor) -> Tensor:
        return (logits.softmax(-1) * self.atoms).sum(-1)

    def update(self, data: Source) -> Metrics:
        cfg, batch = self.cfg, data.sample(self.cfg.batch_size)
        logits = self.z(torch.cat([batch.obs, batch.action], -1))
        policy = self.actor(batch.obs)
        with torch.no_grad():
            next_action = self.actor_target(batch.next_obs).mode
            next_probs = self.z_target(torch.cat([batch.next_obs, next_action], -1)).softmax(-1)
            moved = backup(batch, cfg.discount, self.atoms.expand_as(next_probs))
            target = project(moved, next_probs, self.atoms)

            drawn = policy.repeated(cfg.samples).sample(self.noise).flatten(1, 2)
            others = self._value(self.z(torch.cat([repeat(batch.obs, cfg.samples), drawn], -1)))
            value, others = self._value(logits), others.unflatten(1, (-1, cfg.samples))
            weight = regression_weight(value, others, cfg.baseline, cfg.weight, cfg.scaling)

        td_loss = -(target * logits.log_softmax(-1)).sum(-1)
        actor_loss = -weight * policy.log_prob(batch.action)
        self.z_optimizer.minimize(td_loss)
        self.actor_optimizer.minimize(actor_loss)
        return {"td_loss": td_loss, "actor_loss": actor_loss, "value": value, "weight": weight}
