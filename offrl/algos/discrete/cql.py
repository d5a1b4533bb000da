"""Conservative Q-learning, discrete actions (Kumar et al. 2020, arXiv:2006.04779).

Unlike the paper's Atari agent (QR-DQN), the base learner is Double DQN, as in the dataset study.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from offrl.algos.bellman import TargetConfig, double_q_target
from offrl.data.spaces import Spec
from offrl.models.networks import network
from offrl.nn import Adam, Members, Target, pick
from offrl.training import Agent, Metrics, NonNegative, Source


@dataclass(frozen=True)
class Config(TargetConfig):
    penalty_weight: NonNegative


def conservative_gap(q: Tensor, action: Tensor) -> Tensor:
    """Soft maximum of Q minus the logged action's Q: [M, B, A], [M, B] -> [M, B]."""
    return q.logsumexp(-1) - pick(q, action)


class DiscreteCQL(Agent):
    cfg: Config
    actions = "discrete"
    acting = ("q",)

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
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

        q = self.q(batch.obs)
        value = pick(q, batch.action)
        td_loss = self.cfg.error(value, target)
        gap = conservative_gap(q, batch.action)

        self.optimizer.minimize(td_loss + self.cfg.penalty_weight * gap)
        return {"td_loss": td_loss, "gap": gap, "value": value}
