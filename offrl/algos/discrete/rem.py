"""Random ensemble mixture (Agarwal et al. 2020, arXiv:1907.04543), with a double target."""

from dataclasses import dataclass

import torch
from torch import Tensor

from offrl.algos.bellman import TargetConfig, double_q_target
from offrl.data.spaces import Spec
from offrl.models.networks import Masked, network
from offrl.nn import MLP, Adam, Members, Target, only_allowed, pick
from offrl.training import Agent, Count, Metrics, Source


@dataclass(frozen=True)
class Config(TargetConfig):
    heads: Count


def mixed(q: MLP, obs: Tensor, mixture: Tensor | None = None) -> Tensor:
    """The heads of `q` at [M, B, D], weighted by [M, heads] or else equally: [M, B, A]."""

    # The heads are linear, so mixing their weights is the same and far cheaper.
    def mix(weights: Tensor) -> Tensor:
        heads = weights.unflatten(-1, q.outputs)  # [M, inputs, A, heads]
        return heads.mean(-1) if mixture is None else (heads * mixture[:, None, None]).sum(-1)

    values = torch.baddbmm(mix(q.last.bias), q.features(obs), mix(q.last.weight))
    return only_allowed(values, obs) if isinstance(q, Masked) else values


class REM(Agent):
    cfg: Config
    actions = "discrete"
    acting = ("q",)

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.q = network(members, spec, cfg.hidden, (spec.num_actions, cfg.heads))
        self.q_target = Target(self.q, cfg.target_period)
        self.optimizer = Adam(self.q.parameters(), cfg.lr)

    def q_values(self, obs: Tensor) -> Tensor:
        return mixed(self.q, obs)

    def update(self, data: Source) -> Metrics:
        batch = data.sample(self.cfg.batch_size)
        # One mixture serves the prediction, the choice of the next action and its value.
        mixture = self.noise.uniform(self.cfg.heads)
        mixture = mixture / mixture.sum(-1, keepdim=True)
        with torch.no_grad():
            chooser = mixed(self.q, batch.next_obs, mixture)
            judge = mixed(self.q_target.network, batch.next_obs, mixture)
            target = double_q_target(batch, self.cfg.discount, chooser, judge)

        value = pick(mixed(self.q, batch.obs, mixture), batch.action)
        td_loss = self.cfg.error(value, target)
        self.optimizer.minimize(td_loss)
        return {"td_loss": td_loss, "value": value}
