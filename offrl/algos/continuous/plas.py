"""Policy in the latent action space (Zhou et al. 2020, arXiv:2011.07213)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from offrl.algos.bellman import PolyakConfig, backup
from offrl.data.spaces import Spec
from offrl.models.actors import Perturbation
from offrl.models.critics import TwinQ, soft_minimum, squared_errors
from offrl.models.networks import network
from offrl.models.vae import VAE, VAEConfig
from offrl.nn import Adam, Fixed, Members, Target
from offrl.training import Agent, Count, Metrics, NonNegative, Positive, Pretrained, Source


@dataclass(frozen=True)
class Config(PolyakConfig):
    vae: VAEConfig
    perturbation: NonNegative
    latent_limit: Positive = 2.0  # type: ignore[assignment]
    fading_steps: Count | None = None  # over which the policy's learning rate falls to 0


class LatentActor(nn.Module):
    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__()
        self.latent = network(members, spec, cfg.hidden, 2 * spec.num_actions, "relu")
        self.limit = cfg.latent_limit[..., None]
        self.perturb = Perturbation(members, spec, cfg.hidden, cfg.perturbation)

    def forward(self, obs: Tensor, vae: VAE) -> Tensor:
        return self.perturb(obs, vae.decode(obs, self.limit * self.latent(obs).tanh()))


class PLAS(Agent):
    cfg: Config
    actions = "continuous"
    acting = ("actor", "vae")
    pretrained = (Pretrained("vae", "vae"),)

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.vae = VAE(members, spec, cfg.vae.hidden).requires_grad_(False)
        self.actor = LatentActor(cfg, spec, members)
        self.q = TwinQ(members, spec, cfg.critic_hidden)
        self.actor_target, self.q_target = Target(self.actor), Target(self.q)
        self.actor_optimizer = Adam(
            self.actor.parameters(), cfg.actor_lr, fading_over=cfg.fading_steps
        )
        self.q_optimizer = Adam(self.q.parameters(), cfg.critic_lr)

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.actor(obs, self.vae))

    def update(self, data: Source) -> Metrics:
        batch = data.sample(self.cfg.batch_size)
        with torch.no_grad():
            next_action = self.actor_target(batch.next_obs, self.vae)
            next_value = soft_minimum(self.q_target(batch.next_obs, next_action))
            target = backup(batch, self.cfg.discount, next_value)
        q = self.q(batch.obs, batch.action)
        td_loss = squared_errors(q, target)
        self.q_optimizer.minimize(td_loss)

        actor_loss = -self.q(batch.obs, self.actor(batch.obs, self.vae), frozen=True)[:, 0]
        self.actor_optimizer.minimize(actor_loss)
        self.q_target.track(self.cfg.target_rate)
        self.actor_target.track(self.cfg.target_rate)
        return {"td_loss": td_loss, "actor_loss": actor_loss, "value": q}
