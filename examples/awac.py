"""Advantage-weighted actor-critic (Nair et al. 2020, arXiv:2006.09359), from outside offrl.

From the folder that holds examples/:

    offrl train --config-dir examples/conf env=pendulum algo=awac,iql
    python -m examples.awac
"""

from dataclasses import dataclass

import torch
from torch import Tensor

import offrl
from offrl.algos.bellman import PolyakConfig, backup
from offrl.data.spaces import Spec
from offrl.models.actors import SquashedActor
from offrl.models.critics import TwinQ, squared_errors
from offrl.nn import Adam, Fixed, Members, Target
from offrl.training import Metrics, Positive, Source


@dataclass(frozen=True)
class Config(PolyakConfig):
    temperature: Positive


class AWAC(offrl.Agent):
    cfg: Config
    actions = "continuous"
    acting = ("actor",)

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.actor = SquashedActor(members, spec, cfg.hidden)
        self.q = TwinQ(members, spec, cfg.critic_hidden)
        self.q_target = Target(self.q)
        self.actor_optimizer = Adam(self.actor.parameters(), cfg.actor_lr)
        self.q_optimizer = Adam(self.q.parameters(), cfg.critic_lr)

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.actor(obs).mode)

    def update(self, data: Source) -> Metrics:
        cfg, batch = self.cfg, data.sample(self.cfg.batch_size)
        with torch.no_grad():
            next_action = self.actor(batch.next_obs).sample(self.noise)
            target = backup(batch, cfg.discount, self.q_target(batch.next_obs, next_action).amin(1))
        q = self.q(batch.obs, batch.action)  # [M, 2, B]
        td_loss = squared_errors(q, target)

        policy = self.actor(batch.obs)
        with torch.no_grad():
            advantage = q.amin(1) - self.q(batch.obs, policy.sample(self.noise)).amin(1)
            weight = (advantage / cfg.temperature).exp().clamp(max=100)
        actor_loss = -weight * policy.log_prob(batch.action)

        self.q_optimizer.minimize(td_loss)
        self.actor_optimizer.minimize(actor_loss)
        self.q_target.track(cfg.target_rate)
        return {"td_loss": td_loss, "actor_loss": actor_loss, "value": q}


if __name__ == "__main__":
    offrl.testing.check_agent(AWAC)
    print("AWAC keeps every contract.")
