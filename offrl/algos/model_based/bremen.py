"""BREMEN (Matsushima et al. 2020, arXiv:2006.03647): TRPO in the model, from a cloned policy."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from torch import Tensor

from offrl.algos.bellman import backup
from offrl.algos.trust_region import generalised_advantages, trust_region_step
from offrl.data.spaces import Spec
from offrl.data.termination import Termination
from offrl.models.actors import CloningConfig, GaussianActor
from offrl.models.dynamics import Dynamics, DynamicsConfig
from offrl.models.networks import network
from offrl.nn import Adam, Fixed, Gaussian, Members, Target
from offrl.nn.layers import weights_each
from offrl.training import (
    Agent,
    Batch,
    Choice,
    Count,
    Fraction,
    Metrics,
    NonNegative,
    Positive,
    Pretrained,
    Source,
    Widths,
    each,
)
from offrl.training.work import Work

_STATIC_STD = 0.1


@dataclass(frozen=True)
class Cloning(CloningConfig):
    steps: Count


@dataclass(frozen=True)
class Config:
    dynamics: DynamicsConfig
    cloning: Cloning
    termination: Termination
    critic_hidden: Widths
    batch_size: Count  # model transitions a step
    horizon: Count
    value_steps: Count
    critic_lr: Positive
    discount: Fraction
    trace_decay: Fraction
    max_divergence: Positive
    exploration: Annotated[Choice, each(Literal["sample", "static"])]
    cloning_weight: NonNegative = 0.0  # type: ignore[assignment]


class BREMEN(Agent):
    cfg: Config
    actions = "continuous"
    acting = ("actor",)
    pretrained = (Pretrained("dynamics", "dynamics"), Pretrained("cloning", "actor"))
    capturable = False

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.rows = max(1, cfg.batch_size // cfg.horizon)
        self.dynamics = Dynamics(members, spec, cfg.dynamics).requires_grad_(False)
        self.actor = GaussianActor(members, spec, cfg.cloning.hidden)
        self.first = Target(self.actor)
        self.v = network(members, spec, cfg.critic_hidden, 1, "leaky_relu")
        self.v_optimizer = Adam(self.v.parameters(), cfg.critic_lr, weight_decay=1e-3)

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.actor(obs).mode)

    def scratch_bytes(self) -> int:
        widths = sum(self.cfg.cloning.hidden) + self.spec.obs_dim + 4 * self.spec.num_actions
        return 5 * 4 * self.rows * self.cfg.horizon * widths

    def uncaptured_work(self) -> Work:
        # Eleven products with the Fisher matrix take about six passes through the actor each.
        weights = weights_each(self.dynamics) / self.dynamics.count + 70 * weights_each(self.actor)
        weights += (2 + 3 * self.cfg.value_steps) * weights_each(self.v)
        arithmetic = 2 * weights * self.rows * self.cfg.horizon
        return Work(0, 174 * self.cfg.horizon, arithmetic, 50 * self.scratch_bytes())

    def refresh(self, data: Source) -> None:
        self.first.overwrite()

    def exploring(self, obs: Tensor, actor: GaussianActor | Target | None = None) -> Gaussian:
        own, static = (actor or self.actor)(obs), self.cfg.exploration["static"][..., None]
        return Gaussian(own.mean, torch.where(static, math.log(_STATIC_STD), own.log_std))

    @torch.no_grad()
    def rollout(self, data: Source) -> Batch:
        """[M, horizon * rows], in the order of time. A row that ends starts again from the data."""
        cfg, model, steps = self.cfg, self.dynamics, []
        starts = data.sample(cfg.horizon * self.rows).obs.split(self.rows, 1)
        obs, ended = starts[0], torch.zeros_like(starts[0][..., 0], dtype=torch.bool)
        for start in starts:
            obs = torch.where(ended[..., None], start, obs)
            action = self.exploring(obs).sample(self.noise)
            expected = model.predict_once(obs, action.clamp(-1, 1), self.noise)
            step = model.sample(obs, action.clamp(-1, 1), expected, cfg.termination, self.noise)
            steps.append((obs, action, step.reward, step.next_obs, step.terminated))
            obs, ended = step.next_obs, step.terminated
        return Batch(*(torch.cat(column, 1) for column in zip(*steps, strict=True)))

    def update(self, data: Source) -> Metrics:
        cfg, batch = self.cfg, self.rollout(data)
        with torch.no_grad():
            value = self.v(batch.obs)[..., 0]
            error = backup(batch, cfg.discount, self.v(batch.next_obs)[..., 0]) - value
            shape, decay = (cfg.horizon, -1), cfg.discount * cfg.trace_decay
            ended = batch.terminated.unflatten(1, shape)
            advantage = generalised_advantages(error.unflatten(1, shape), ended, decay)
            target = value + advantage.flatten(1)
            # Within each row, as in NeoRL, unless a row is a single step.
            spread, mean = torch.std_mean(
                advantage, 1 if cfg.horizon > 1 else 2, correction=0, keepdim=True
            )
            advantage = ((advantage - mean) / (spread + 1e-8)).flatten(1)
            # Each step is small, but they add up. This is the slope of the divergence so far.
            now, first = (self.exploring(batch.obs, each) for each in (self.actor, self.first))
            drift = now.log_prob(batch.action) - first.log_prob(batch.action)
            advantage = advantage - cfg.cloning_weight * (drift - drift.mean(1, keepdim=True))

        weights = list(self.actor.parameters())
        gain, divergence = trust_region_step(
            weights, lambda: self.exploring(batch.obs), batch.action, advantage, cfg.max_divergence
        )
        for _ in range(cfg.value_steps):
            value_loss = (self.v(batch.obs)[..., 0] - target).square()
            self.v_optimizer.minimize(value_loss)
        return {
            "value_loss": value_loss,
            "gain": gain,
            "divergence": divergence,
            "model_reward": batch.reward,
        }
