"""Batch-constrained Q-learning, discrete actions (Fujimoto et al. 2019, arXiv:1910.01708)."""

from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from offrl.algos.bellman import TargetConfig, backup
from offrl.data.spaces import Spec
from offrl.models.networks import network
from offrl.nn import Adam, Categorical, Greedy, Members, Target, per_member, pick
from offrl.training import Agent, Metrics, NonNegative, Source, each


@dataclass(frozen=True)
class Config(TargetConfig):
    threshold: Annotated[Tensor, each(Annotated[float, Field(ge=0, lt=1)])]
    logit_penalty: NonNegative


def allowed(logits: Tensor, threshold: Tensor) -> Tensor:
    """Actions that are more than `threshold` times as likely as the likeliest: [M, B, A]."""
    return logits - logits.amax(-1, keepdim=True) > per_member(threshold, logits).log()


class DiscreteBCQ(Agent):
    cfg: Config
    actions = "discrete"
    acting = ("q", "behaviour")

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.q = network(members, spec, cfg.hidden, spec.num_actions)
        self.behaviour = network(members, spec, cfg.hidden, spec.num_actions)
        self.q_target = Target(self.q, cfg.target_period)
        self.optimizer = Adam([*self.q.parameters(), *self.behaviour.parameters()], cfg.lr)

    def q_values(self, obs: Tensor) -> Tensor:
        return self.q(obs)

    def policy(self, obs: Tensor) -> Greedy:
        permitted = allowed(self.behaviour(obs), self.cfg.threshold)
        return Greedy(torch.where(permitted, self.q(obs), -torch.inf))

    def update(self, data: Source) -> Metrics:
        batch = data.sample(self.cfg.batch_size)
        with torch.no_grad():
            next_value = pick(self.q_target(batch.next_obs), self.policy(batch.next_obs).mode)
            target = backup(batch, self.cfg.discount, next_value)

        value = pick(self.q(batch.obs), batch.action)
        td_loss = self.cfg.error(value, target)
        logits = self.behaviour(batch.obs)
        cloning_loss = -Categorical(logits).log_prob(batch.action)
        logit_size = logits.square().mean(-1)

        self.optimizer.minimize(td_loss + cloning_loss + self.cfg.logit_penalty * logit_size)
        return {"td_loss": td_loss, "cloning_loss": cloning_loss, "value": value}
