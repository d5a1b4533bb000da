"""Double DQN (van Hasselt et al. 2016, arXiv:1509.06461). Also the online behaviour learner."""

import torch
from torch import Tensor

from offrl.algos.bellman import TargetConfig, double_q_target
from offrl.data.spaces import Spec
from offrl.models.networks import network
from offrl.nn import Adam, Members, Target, pick
from offrl.training import Agent, Metrics, Source


class DQN(Agent):
    cfg: TargetConfig
    actions = "discrete"
    acting = ("q",)

    def __init__(self, cfg: TargetConfig, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.q = network(members, spec, cfg.hidden, spec.num_actions)
        self.q_target = Target(self.q, cfg.target_period)
        self.optimizer = Adam(self.q.parameters(), cfg.lr)

    def q_values(self, obs: Tensor) -> Tensor:
        return self.q(obs)

    def update(self, data: Source) -> Metrics:
        batch = data.sample(self.cfg.batch_size)
        with torch.no_grad():
            chooser, judge = self.q(batch.next_obs), self.q_target(batch.next_obs)
            target = double_q_target(batch, self.cfg.discount, chooser, judge)

        value = pick(self.q(batch.obs), batch.action)
        td_loss = self.cfg.error(value, target)
        self.optimizer.minimize(td_loss)
        return {"td_loss": td_loss, "value": value}
