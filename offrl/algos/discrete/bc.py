"""Behaviour cloning (Pomerleau 1991): maximum likelihood of the logged actions."""

from dataclasses import dataclass
from typing import Literal

from torch import Tensor

from offrl.data.spaces import Spec
from offrl.models.networks import network
from offrl.nn import Adam, Categorical, Distribution, Greedy, Members
from offrl.training import Agent, Count, Metrics, Positive, Source, Widths


@dataclass(frozen=True)
class Config:
    hidden: Widths
    batch_size: Count
    lr: Positive
    act: Literal["sample", "argmax"]


class DiscreteBC(Agent):
    cfg: Config
    actions = "discrete"
    needs = "action"
    acting = ("actor",)

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.actor = network(members, spec, cfg.hidden, spec.num_actions)
        self.optimizer = Adam(self.actor.parameters(), cfg.lr)

    def policy(self, obs: Tensor) -> Distribution:
        logits = self.actor(obs)
        return Categorical(logits) if self.cfg.act == "sample" else Greedy(logits)

    def update(self, data: Source) -> Metrics:
        batch = data.sample(self.cfg.batch_size)
        cloning_loss = -Categorical(self.actor(batch.obs)).log_prob(batch.action)
        self.optimizer.minimize(cloning_loss)
        return {"cloning_loss": cloning_loss}
