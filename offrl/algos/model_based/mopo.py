"""Model-based offline policy optimisation (Yu et al. 2020, arXiv:2005.13239).

SAC learns mostly from short rollouts, whose rewards are lowered by the model's uncertainty. Unlike
in NeoRL's runs, a rollout ends where the episode would.
"""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor

from offrl.algos.bellman import PolyakConfig, root_mean_square
from offrl.algos.soft import SoftCritic
from offrl.data.spaces import Spec
from offrl.data.termination import Termination
from offrl.models.actors import SquashedActor
from offrl.models.dynamics import Dynamics, DynamicsConfig
from offrl.nn import Fixed, Members
from offrl.nn.layers import weights_each
from offrl.training import (
    Agent,
    Batch,
    Choice,
    Count,
    Metrics,
    NonNegative,
    Pretrained,
    Source,
    each,
)
from offrl.training.buffer import Buffer
from offrl.training.work import Work

_AT_ONCE = 2048  # rollouts, which bounds the memory
_PROBES = 512  # logged steps, which show the usual disagreement


@dataclass(frozen=True)
class Config(PolyakConfig):
    dynamics: DynamicsConfig
    termination: Termination
    horizon: Count
    rollouts: Count
    rollout_every: Count
    kept_rounds: Count
    real_share: Annotated[float, Field(ge=0, lt=1)]
    uncertainty: Annotated[Choice, each(Literal["aleatoric", "disagreement", "relative"])]
    penalty_weight: NonNegative
    # The state after an episode's end is worth nothing, and many logs do not even hold it.
    spare_ends: bool = field(default=False, kw_only=True)
    layer_norm: bool = field(default=False, kw_only=True)  # in the critics
    cloning_weight: NonNegative = field(default=0.0, kw_only=True)  # type: ignore[assignment]


class MOPO(Agent):
    cfg: Config
    actions = "continuous"
    acting = ("actor",)
    lowers_rewards = True
    pretrained = (Pretrained("dynamics", "dynamics"),)

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.refresh_every = cfg.rollout_every
        self.dynamics = Dynamics(members, spec, cfg.dynamics).requires_grad_(False)
        self.actor = SquashedActor(members, spec, cfg.hidden)
        self.critic = SoftCritic(cfg, spec, members, self.actor, cfg.layer_norm)
        self.imagined = Buffer(spec, members, cfg.rollouts * cfg.horizon * cfg.kept_rounds)

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.actor(obs).mode)

    def scratch_bytes(self) -> int:
        return 3 * 4 * _AT_ONCE * self.dynamics.count * max(self.cfg.dynamics.hidden, default=1)

    def uncaptured_work(self) -> Work:
        steps = self.cfg.rollouts * self.cfg.horizon / self.cfg.rollout_every
        return Work(arithmetic=2 * steps * weights_each(self.dynamics))

    @torch.no_grad()
    def refresh(self, data: Source) -> None:
        cfg, model = self.cfg, self.dynamics
        for first in range(0, cfg.rollouts, _AT_ONCE):
            obs, logged, paid, *_ = data.sample(min(_AT_ONCE, cfg.rollouts - first))
            known = model.predict(obs[:, :_PROBES], logged[:, :_PROBES])
            usual = root_mean_square(model.disagreement(known, raw=False))
            spread = root_mean_square(paid - paid.mean(1, keepdim=True)) * data.reward_unit
            alive = torch.ones_like(obs[..., 0], dtype=torch.bool)
            for _ in range(cfg.horizon):
                action = self.actor(obs).sample(self.noise)
                expected = model.predict(obs, action)
                step = model.sample(
                    obs, action, model.choose(expected, self.noise), cfg.termination, self.noise
                )
                ends = expected.end_logit.sigmoid().mean(1).nan_to_num() * model.can_end
                goes_on = (1 - ends * cfg.spare_ends).round(decimals=2)  # an end leaves nothing
                unusual = (model.disagreement(expected, raw=False) / usual - 1).relu()
                raw = model.disagreement(expected)
                doubt = goes_on * torch.where(cfg.uncertainty["relative"], spread * unusual, raw)
                aleatoric = model.aleatoric(expected, data.reward_unit, goes_on)
                uncertainty = torch.where(cfg.uncertainty["aleatoric"], aleatoric, doubt)
                reward = step.reward - cfg.penalty_weight * uncertainty / data.reward_unit
                imagined = Batch(obs, action, reward, step.next_obs, step.terminated)
                self.imagined.add(imagined, keep=alive & step.valid)
                obs, alive = step.next_obs, alive & ~step.terminated

    def update(self, data: Source) -> Metrics:
        real = int(self.cfg.real_share * self.cfg.batch_size)
        parts = [self.imagined.sample(self.cfg.batch_size - real)]
        if real:
            parts.append(data.sample(real))
        batch = Batch(
            *(torch.cat(column, 1) for column in zip(*(part[:5] for part in parts), strict=True))
        )
        cloning = (parts[-1].action, self.cfg.cloning_weight) if real else None
        return self.critic.step(self.actor, batch, self.noise, cloning)
