"""Behaviour value estimation (Gulcehre et al. 2021, arXiv:2103.09575): SARSA on the log.

As in the dataset study, there is no ranking regulariser and no target network.
"""

import torch
from torch import Tensor

from offrl.algos.bellman import ValueConfig, backup
from offrl.data.spaces import Spec
from offrl.models.networks import network
from offrl.nn import Adam, Members, pick
from offrl.training import Agent, Metrics, Source


class BVE(Agent):
    cfg: ValueConfig
    actions = "discrete"
    needs = "next_action"
    acting = ("q",)

    def __init__(self, cfg: ValueConfig, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.q = network(members, spec, cfg.hidden, spec.num_actions)
        self.optimizer = Adam(self.q.parameters(), cfg.lr)

    def q_values(self, obs: Tensor) -> Tensor:
        return self.q(obs)

    def update(self, data: Source) -> Metrics:
        batch = data.sample(self.cfg.batch_size)
        with torch.no_grad():
            next_value = pick(self.q(batch.next_obs), batch.next_action)
            target = backup(batch, self.cfg.discount, next_value)

        value = pick(self.q(batch.obs), batch.action)
        td_loss = self.cfg.error(value, target)
        self.optimizer.minimize(td_loss)
        return {"td_loss": td_loss, "value": value}
