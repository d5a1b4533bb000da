"""Quantile-regression DQN (Dabney et al. 2018, arXiv:1710.10044), with a double target."""

from dataclasses import dataclass

import torch
from torch import Tensor

from offrl.algos.bellman import TargetConfig, backup
from offrl.data.spaces import Spec
from offrl.models.networks import network
from offrl.nn import Adam, Members, Target, pick
from offrl.training import Agent, Count, Metrics, Source


@dataclass(frozen=True)
class Config(TargetConfig):
    quantiles: Count


def quantile_loss(predicted: Tensor, target: Tensor, limit: float = 1) -> Tensor:
    """Sum over predictions i, mean over targets j, of |level_i - 1[d < 0]| Huber(d, limit).

    Here d = target_j - predicted_i. [M, B, K], [M, B, K] -> [M, B].
    """
    count = predicted.shape[-1]
    level = (torch.arange(count, device=predicted.device)[:, None] + 0.5) / count
    with torch.no_grad():
        # Both the loss and its slope come from one pass, which spares autograd K x K tensors.
        error = target[..., None, :] - predicted[..., None]  # [M, B, i, j]
        clipped = error.clamp(-limit, limit)
        weighted = clipped.abs().mul_(level - 0.5).add_(clipped, alpha=0.5)
        loss = error.sub_(clipped, alpha=0.5).mul_(weighted).mean(-1)
        slope = -weighted.mean(-1)
    return (loss + slope * (predicted - predicted.detach())).sum(-1)


class QRDQN(Agent):
    cfg: Config
    actions = "discrete"
    acting = ("z",)

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.z = network(members, spec, cfg.hidden, (spec.num_actions, cfg.quantiles))
        self.z_target = Target(self.z, cfg.target_period)
        self.optimizer = Adam(self.z.parameters(), cfg.lr)

    def q_values(self, obs: Tensor) -> Tensor:
        return self.z(obs).mean(-1)

    def update(self, data: Source) -> Metrics:
        batch = data.sample(self.cfg.batch_size)
        with torch.no_grad():
            next_quantiles = pick(self.z_target(batch.next_obs), self.policy(batch.next_obs).mode)
            target = backup(batch, self.cfg.discount, next_quantiles)

        quantiles = pick(self.z(batch.obs), batch.action)
        loss = quantile_loss(quantiles, target, 1 if self.cfg.loss == "huber" else torch.inf)
        self.optimizer.minimize(loss)
        return {"quantile_loss": loss, "value": quantiles}
