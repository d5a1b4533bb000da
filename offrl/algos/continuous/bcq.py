"""Batch-constrained Q-learning (Fujimoto et al. 2019, arXiv:1812.02900).

The latents of the candidate actions are drawn once, not at every step. So the policy is a function
of the observation, which can be scored, saved and exported exactly.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from offrl.algos.bellman import PolyakConfig, backup
from offrl.data.spaces import Spec
from offrl.models.actors import Perturbation
from offrl.models.critics import TwinQ, repeat, soft_minimum, squared_errors
from offrl.models.vae import VAE
from offrl.nn import Adam, Fixed, Members, Target, pick
from offrl.training import Agent, Count, Metrics, NonNegative, Positive, Source, Widths


@dataclass(frozen=True)
class Config(PolyakConfig):
    vae_hidden: Widths
    target_samples: Count
    candidates: Count
    vae_lr: Positive
    kl_weight: NonNegative
    perturbation: NonNegative
    layer_norm: bool = False  # in the critics
    fading_steps: Count | None = None  # over which the policy's learning rate falls to 0


class BCQ(Agent):
    cfg: Config
    actions = "continuous"
    acting = ("vae", "perturb", "q", "latents")
    latents: Tensor

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.vae = VAE(members, spec, cfg.vae_hidden)
        self.perturb = Perturbation(members, spec, cfg.hidden, cfg.perturbation)
        self.q = TwinQ(members, spec, cfg.critic_hidden, cfg.layer_norm)
        self.perturb_target, self.q_target = Target(self.perturb), Target(self.q)
        self.vae_optimizer, self.actor_optimizer, self.q_optimizer = (
            Adam(each.parameters(), lr, fading_over=cfg.fading_steps)
            for each, lr in (
                (self.vae, cfg.vae_lr),
                (self.perturb, cfg.actor_lr),
                (self.q, cfg.critic_lr),
            )
        )
        self.register_buffer("latents", self._draw(cfg.candidates))

    def _draw(self, count: int) -> Tensor:
        return self.noise.normal(count, self.vae.latent_size).clamp(-0.5, 0.5)

    def policy(self, obs: Tensor) -> Fixed:
        shape = (obs.shape[1], self.cfg.candidates)
        latents = self.latents[:, None].expand(-1, *shape, -1).flatten(1, 2)
        obs = repeat(obs, self.cfg.candidates)
        candidates = self.perturb(obs, self.vae.decode(obs, latents))
        best = self.q(obs, candidates)[:, 0].unflatten(1, shape).argmax(-1)
        return Fixed(pick(candidates.unflatten(1, shape), best))

    def update(self, data: Source) -> Metrics:
        size, samples = self.cfg.batch_size, self.cfg.target_samples
        batch = data.sample(size)
        vae_loss = self.vae.loss(batch, self.cfg.kl_weight, self.noise)
        self.vae_optimizer.minimize(vae_loss)

        with torch.no_grad():
            next_obs = repeat(batch.next_obs, samples)
            proposals = self.vae.decode(next_obs, self._draw(size * samples))
            values = soft_minimum(self.q_target(next_obs, self.perturb_target(next_obs, proposals)))
            target = backup(batch, self.cfg.discount, values.unflatten(1, (size, samples)).amax(-1))
            proposal = self.vae.decode(batch.obs, self._draw(size))
        q = self.q(batch.obs, batch.action)
        td_loss = squared_errors(q, target)
        self.q_optimizer.minimize(td_loss)

        actor_loss = -self.q(batch.obs, self.perturb(batch.obs, proposal), frozen=True)[:, 0]
        self.actor_optimizer.minimize(actor_loss)
        self.q_target.track(self.cfg.target_rate)
        self.perturb_target.track(self.cfg.target_rate)
        return {"vae_loss": vae_loss, "td_loss": td_loss, "actor_loss": actor_loss, "value": q}
