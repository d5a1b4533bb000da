"""The density of a policy's actions, cloned from its examples."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from offrl.data.spaces import Discrete, Spec
from offrl.models.networks import network
from offrl.nn import Adam, Categorical, Gaussian, Members, Scaler, SquashedGaussian
from offrl.training import Count, Learner, Metrics, Positive, Source, Widths
from offrl.training.validation import Best, Holdout

_HELD_OUT = 2048


@dataclass(frozen=True)
class DensityConfig:
    steps: Count  # at most
    hidden: Widths
    batch_size: Count
    epochs: Count
    validate_every: Count
    lr: Positive


class Density(nn.Module):
    def __init__(self, members: Members, spec: Spec, hidden: Widths) -> None:
        super().__init__()
        self.discrete = isinstance(spec.actions, Discrete)
        outputs = spec.num_actions if self.discrete else (2, spec.num_actions)
        self.network = network(members, spec, hidden, outputs, "leaky_relu")
        self.source_scaler = Scaler(members, spec.obs_dim)

    def forward(self, obs: Tensor, action: Tensor) -> Tensor:
        """The log probability, or the log density on [-1, 1], of each action: [M, B]."""
        if self.discrete:
            return Categorical(self.network(obs)).log_prob(action)
        mean, log_std = self.network(obs).unbind(-2)
        inner = Gaussian(mean, 2.5 * (log_std.tanh() - 1))
        return SquashedGaussian(inner).log_prob(action, margin=1e-4)


class DensityLearner(Learner):
    cfg: DensityConfig
    needs = "action"
    keeps = "best.network"

    def __init__(self, cfg: DensityConfig, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.validate_every = cfg.validate_every
        self.density = Density(members, spec, cfg.hidden)
        self.best = Best(self.density)
        self.optimizer = Adam(self.density.parameters(), cfg.lr, weight_decay=1e-5)

    def refresh(self, data: Source) -> None:
        self.best.network.source_scaler.load_state_dict(data.scaler.state_dict())

    def update(self, data: Source) -> Metrics:
        batch = Holdout(data, _HELD_OUT).sample(self.cfg.batch_size)
        loss = -self.density(batch.obs, batch.action)
        self.optimizer.minimize(loss * self._learning(data))
        return {"cloning_loss": loss}

    def _learning(self, data: Source) -> Tensor:
        # An epoch of a small dataset is too few updates to learn anything.
        cfg = self.cfg
        last = (cfg.epochs * data.sizes // cfg.batch_size).clamp(min=10 * cfg.validate_every)
        return self.optimizer.steps[:, None] <= last

    def validate(self, data: Source) -> bool:
        learning, batch = self._learning(data), Holdout(data, _HELD_OUT).held_out()
        loss = -self.density(batch.obs, batch.action).mean(1, keepdim=True)
        self.best.offer(self.density, torch.where(learning, loss, torch.inf))
        return not learning.any()
