"""Conservative Q-learning (Kumar et al. 2020, arXiv:2006.04779), in the form that NeoRL ran.

The penalty weight stays inside the Lagrange term, variant h does not subtract the logarithm of
the number of samples, and variant rho is a plain soft maximum. NeoRL's settings rely on this.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from torch import Tensor, nn

from offrl.algos.bellman import PolyakConfig
from offrl.algos.soft import SoftCritic
from offrl.data.spaces import Spec
from offrl.models.actors import SquashedActor
from offrl.models.critics import repeat, squared_errors
from offrl.nn import Adam, Fixed, Members
from offrl.training import Agent, Batch, Choice, Count, Metrics, NonNegative, Source, each


@dataclass(frozen=True)
class Config(PolyakConfig):
    samples: Count  # from each of the three sources
    variant: Annotated[Choice, each(Literal["h", "rho"])]
    penalty_weight: NonNegative
    threshold: Annotated[Tensor, each(float)]  # below 0, there is no Lagrange multiplier
    cloning_steps: NonNegative
    entropy_backup: Annotated[Tensor, each(bool)]
    fading_steps: Count | None = None  # over which the policy's learning rate falls to 0


def conservative_gap(logged: Tensor, drawn: Tensor, log_density: Tensor, variant: Choice) -> Tensor:
    """Q of the logged action [M, 2, B], and of drawn ones [M, 2, B, n] -> [M, 2, B]."""
    h = (drawn - log_density[:, None]).logsumexp(-1)
    rho = torch.cat([drawn, logged[..., None]], -1).logsumexp(-1)
    return torch.where(variant["h"][..., None], h, rho) - logged


class CQL(Agent):
    cfg: Config
    actions = "continuous"
    acting = ("actor",)

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.actor = SquashedActor(members, spec, cfg.hidden)
        self.critic = SoftCritic(cfg, spec, members, self.actor, fading_over=cfg.fading_steps)
        self.log_multiplier = nn.Parameter(members.full(0, 1))
        self.multiplier_optimizer = Adam([self.log_multiplier], cfg.critic_lr)

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.actor(obs).mode)

    def update(self, data: Source) -> Metrics:
        cfg, critic, batch = self.cfg, self.critic, data.sample(self.cfg.batch_size)
        policy = self.actor(batch.obs)
        action, log_prob = policy.sample_with_log_prob(self.noise)
        critic.tune_temperature(log_prob)
        cloning = critic.actor_optimizer.steps[:, None] < cfg.cloning_steps
        value = critic.q(batch.obs, action, frozen=True).amin(1)
        merit = torch.where(cloning, policy.log_prob(batch.action), value)
        actor_loss = critic.temperature * log_prob - merit
        critic.actor_optimizer.minimize(actor_loss)

        target, drawn, log_density = self._draw(batch)
        actions = torch.cat([batch.action[:, :, None], drawn], 2)  # all are scored at `obs`
        q = critic.q(repeat(batch.obs, actions.shape[2]), actions.flatten(1, 2))
        q = q.unflatten(2, actions.shape[1:3])
        gap = conservative_gap(q[..., 0], q[..., 1:], log_density, cfg.variant).sum(1)

        lagrange = cfg.threshold >= 0
        excess = cfg.penalty_weight * gap.detach() / 2 - cfg.threshold
        self.multiplier_optimizer.minimize(-self._multiplier() * excess * lagrange)
        multiplier = self._multiplier().detach()  # stays 1 without a threshold

        td_loss = squared_errors(q[..., 0], target)
        critic.fit(td_loss + multiplier * cfg.penalty_weight * gap)
        return {
            "td_loss": td_loss,
            "actor_loss": actor_loss,
            "gap": gap / 2,
            "value": q[..., 0],
            "multiplier": multiplier,
            "temperature": critic.temperature,
        }

    def _multiplier(self) -> Tensor:
        return self.log_multiplier.clamp(max=math.log(1e6)).exp()

    @torch.no_grad()
    def _draw(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The target, and actions [M, B, 3n, A] from three sources with their log densities."""
        count, (_, size, width) = self.cfg.samples, batch.action.shape
        here, next_ = self.actor(batch.obs), self.actor(batch.next_obs)
        next_action, next_log_prob = next_.sample_with_log_prob(self.noise)
        target = self.critic.target(batch, next_action, next_log_prob * self.cfg.entropy_backup)
        uniform = 2 * self.noise.uniform(size, count, width) - 1
        sources = [(uniform, torch.full_like(uniform[..., 0], -width * math.log(2)))]
        sources += [each.repeated(count).sample_with_log_prob(self.noise) for each in (here, next_)]
        actions, log_densities = (torch.cat(column, 2) for column in zip(*sources, strict=True))
        return target, actions, log_densities
