"""TD3 with a cloning term (Fujimoto and Gu 2021, arXiv:2106.06860)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from offrl.algos.bellman import PolyakConfig, Scaling, backup, regularised_loss, smoothed
from offrl.data.spaces import Spec
from offrl.models.critics import TwinQ, squared_errors
from offrl.models.networks import network
from offrl.nn import Adam, Fixed, Members, Target
from offrl.training import Agent, Metrics, NonNegative, Source

_REACH = 0.4  # so that the published weight, 2.5, moves an action by the log's own noise


@dataclass(frozen=True)
class Config(PolyakConfig):
    value_weight: NonNegative
    target_noise: NonNegative
    noise_limit: NonNegative
    scaling: Scaling = "paper"


def published_loss(value: Tensor, action: Tensor, logged: Tensor, weight: Tensor) -> Tensor:
    """Q is divided by its mean size within the member, so `weight` does not depend on its units."""
    size = value.detach().abs().mean(1, keepdim=True).clamp(min=1e-8)
    return -weight * value / size + (action - logged).square().mean(-1)


class TD3BC(Agent):
    cfg: Config
    actions = "continuous"
    acting = ("actor",)
    steps_per_update = 2  # of the critics, for one of the actor

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.actor = network(members, spec, cfg.hidden, spec.num_actions, "relu")
        self.q = TwinQ(members, spec, cfg.critic_hidden)
        self.actor_target, self.q_target = Target(self.actor), Target(self.q)
        self.actor_optimizer = Adam(self.actor.parameters(), cfg.actor_lr)
        self.q_optimizer = Adam(self.q.parameters(), cfg.critic_lr)

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.actor(obs).tanh())

    def update(self, data: Source) -> Metrics:
        cfg = self.cfg
        for _ in range(self.steps_per_update):
            batch = data.sample(cfg.batch_size)
            with torch.no_grad():
                chosen = self.actor_target(batch.next_obs).tanh()
                next_action = smoothed(chosen, cfg.target_noise, cfg.noise_limit, self.noise)
                next_value = self.q_target(batch.next_obs, next_action).amin(1)
            q = self.q(batch.obs, batch.action)
            td_loss = squared_errors(q, backup(batch, cfg.discount, next_value))
            self.q_optimizer.minimize(td_loss)

        action = self.policy(batch.obs).mode
        value = self.q(batch.obs, action, frozen=True)[:, 0]
        if cfg.scaling == "paper":
            actor_loss = published_loss(value, action, batch.action, cfg.value_weight)
        else:
            actor_loss = regularised_loss(value, action, batch.action, _REACH * cfg.value_weight)
        self.actor_optimizer.minimize(actor_loss)
        self.q_target.track(cfg.target_rate)
        self.actor_target.track(cfg.target_rate)
        return {"td_loss": td_loss, "actor_loss": actor_loss, "value": q}
