"""The steps of soft actor-critic (Haarnoja et al. 2018, arXiv:1812.05905).

SAC, CQL and MOPO each put them together in their own way.
"""

import torch
from torch import Tensor, nn

from offrl.algos.bellman import PolyakConfig, backup, cloning_penalty
from offrl.data.spaces import Spec
from offrl.models.actors import SquashedActor
from offrl.models.critics import TwinQ, squared_errors
from offrl.nn import Adam, Members, Stream, Target
from offrl.training import Batch, Metrics

_PROBES = 64  # rows, which show how steep the critics are


class SoftCritic(nn.Module):
    """The twin critics and the temperature that train an actor."""

    def __init__(
        self,
        cfg: PolyakConfig,
        spec: Spec,
        members: Members,
        actor: SquashedActor,
        layer_norm: bool = False,
        fading_over: int | None = None,
    ) -> None:
        super().__init__()
        self.cfg, self.target_entropy = cfg, -spec.num_actions
        self.q = TwinQ(members, spec, cfg.critic_hidden, layer_norm)
        self.q_target = Target(self.q)
        self.log_temperature = nn.Parameter(members.full(0, 1))
        self.q_optimizer = Adam(self.q.parameters(), cfg.critic_lr)
        self.actor_optimizer = Adam(actor.parameters(), cfg.actor_lr, fading_over=fading_over)
        self.temperature_optimizer = Adam([self.log_temperature], cfg.actor_lr)

    @property
    def temperature(self) -> Tensor:
        return self.log_temperature.detach().exp()

    def tune_temperature(self, log_prob: Tensor) -> None:
        shortfall = log_prob.detach() + self.target_entropy
        self.temperature_optimizer.minimize(-self.log_temperature * shortfall)

    @torch.no_grad()
    def target(self, batch: Batch, next_action: Tensor, next_log_prob: Tensor) -> Tensor:
        next_value = self.q_target(batch.next_obs, next_action).amin(1)
        return backup(batch, self.cfg.discount, next_value - self.temperature * next_log_prob)

    def fit(self, loss: Tensor) -> None:
        self.q_optimizer.minimize(loss)
        self.q_target.track(self.cfg.target_rate)

    def _cloning(self, obs: Tensor, mode: Tensor, logged: Tensor, weight: Tensor) -> Tensor:
        """The actor's penalty [M, 1]. `logged` has the actions of the last rows."""
        error = mode[:, -logged.shape[1] :] - logged
        # At drawn actions the slope would stay steep, and hold the mode short of the best.
        probe = mode[:, -_PROBES:].detach().requires_grad_()
        value = self.q(obs[:, -_PROBES:], probe, frozen=True).amin(1)
        return cloning_penalty(torch.autograd.grad(value.sum(), probe)[0], error, weight)

    def step(
        self,
        actor: SquashedActor,
        batch: Batch,
        noise: Stream,
        cloning: tuple[Tensor, Tensor] | None = None,
    ) -> Metrics:
        """One update of SAC. `cloning` has the last rows' logged actions, and their weight."""
        with torch.no_grad():
            target = self.target(batch, *actor(batch.next_obs).sample_with_log_prob(noise))
        q = self.q(batch.obs, batch.action)
        td_loss = squared_errors(q, target)
        self.fit(td_loss)

        policy = actor(batch.obs)
        action, log_prob = policy.sample_with_log_prob(noise)
        self.tune_temperature(log_prob)
        value = self.q(batch.obs, action, frozen=True).amin(1)
        if cloning:
            value = value - self._cloning(batch.obs, policy.mode, *cloning)
        actor_loss = self.temperature * log_prob - value
        self.actor_optimizer.minimize(actor_loss)
        return {
            "td_loss": td_loss,
            "actor_loss": actor_loss,
            "value": q,
            "temperature": self.temperature,
        }
