"""Implicit Q-learning (Kostrikov et al. 2021, arXiv:2110.06169), with a constant learning rate."""

from dataclasses import dataclass

import torch
from torch import Tensor

from offrl.algos.bellman import PolyakConfig, Scaling, backup, root_mean_square
from offrl.data.spaces import Spec
from offrl.models.critics import TwinQ, squared_errors
from offrl.models.networks import network
from offrl.nn import Adam, Fixed, Gaussian, Members, Target
from offrl.training import Agent, Fraction, Metrics, NonNegative, Source

_SIZE = 1 / 3  # so that at the published 3, a usual advantage is a factor of e


@dataclass(frozen=True)
class Config(PolyakConfig):
    expectile: Fraction
    inverse_temperature: NonNegative
    scaling: Scaling = "paper"


def expectile_loss(error: Tensor, expectile: Tensor) -> Tensor:
    return torch.where(error > 0, expectile, 1 - expectile) * error.square()


class IQL(Agent):
    cfg: Config
    actions = "continuous"
    acting = ("actor",)

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.actor = network(members, spec, cfg.hidden, spec.num_actions, "relu")
        self.log_std = torch.nn.Parameter(members.full(0, 1, spec.num_actions))
        self.v = network(members, spec, cfg.critic_hidden, 1, "relu")
        self.q = TwinQ(members, spec, cfg.critic_hidden)
        self.q_target = Target(self.q)
        self.actor_optimizer = Adam([*self.actor.parameters(), self.log_std], cfg.actor_lr)
        self.v_optimizer = Adam(self.v.parameters(), cfg.critic_lr)
        self.q_optimizer = Adam(self.q.parameters(), cfg.critic_lr)

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.actor(obs).tanh())

    def update(self, data: Source) -> Metrics:
        cfg, batch = self.cfg, data.sample(self.cfg.batch_size)
        with torch.no_grad():
            logged = self.q_target(batch.obs, batch.action).amin(1)
        value_loss = expectile_loss(logged - self.v(batch.obs)[..., 0], cfg.expectile)
        self.v_optimizer.minimize(value_loss)

        with torch.no_grad():
            value, next_value = self.v(torch.cat([batch.obs, batch.next_obs], 1))[..., 0].chunk(
                2, 1
            )
            advantage = logged - value
            if cfg.scaling == "unitless":
                advantage *= _SIZE / root_mean_square(advantage)
            weight = (cfg.inverse_temperature * advantage).exp().clamp(max=100)
        policy = Gaussian(self.actor(batch.obs).tanh(), self.log_std.clamp(-5, 2))
        actor_loss = -weight * policy.log_prob(batch.action)
        self.actor_optimizer.minimize(actor_loss)

        q = self.q(batch.obs, batch.action)
        td_loss = squared_errors(q, backup(batch, cfg.discount, next_value))
        self.q_optimizer.minimize(td_loss)
        self.q_target.track(cfg.target_rate)
        return {"value_loss": value_loss, "td_loss": td_loss, "actor_loss": actor_loss, "value": q}
