"""Soft actor-critic (Haarnoja et al. 2018, arXiv:1812.05905): the online behaviour learner."""

from torch import Tensor

from offrl.algos.bellman import PolyakConfig
from offrl.algos.soft import SoftCritic
from offrl.data.spaces import Spec
from offrl.models.actors import SquashedActor
from offrl.nn import Distribution, Fixed, Members
from offrl.training import Agent, Metrics, Source


class SAC(Agent):
    cfg: PolyakConfig
    actions = "continuous"
    acting = ("actor",)

    def __init__(self, cfg: PolyakConfig, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.actor = SquashedActor(members, spec, cfg.hidden)
        self.critic = SoftCritic(cfg, spec, members, self.actor)

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.actor(obs).mode)

    def exploring(self, obs: Tensor) -> Distribution:
        return self.actor(obs)

    def update(self, data: Source) -> Metrics:
        return self.critic.step(self.actor, data.sample(self.cfg.batch_size), self.noise)
