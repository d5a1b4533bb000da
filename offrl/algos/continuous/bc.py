"""Gaussian behaviour cloning. It acts with the weights that did best on held-out episodes."""

from torch import Tensor

from offrl.data.spaces import Spec
from offrl.models.actors import CloningConfig, GaussianActor
from offrl.nn import Adam, Fixed, Members
from offrl.training import Agent, Batch, Metrics, Source
from offrl.training.validation import Best


class BC(Agent):
    cfg: CloningConfig
    actions = "continuous"
    needs = "action"
    acting = ("best",)
    wants_held_out = True
    keeps = "best.network"

    def __init__(self, cfg: CloningConfig, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.validate_every = cfg.validate_every
        self.actor = GaussianActor(members, spec, cfg.hidden)
        self.best = Best(self.actor)
        self.optimizer = Adam(self.actor.parameters(), cfg.lr)

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.best.network(obs).mode)

    def update(self, data: Source) -> Metrics:
        batch = data.sample(self.cfg.batch_size)
        cloning_loss = -self.actor(batch.obs).log_density(batch.action).mean(-1)
        self.optimizer.minimize(cloning_loss)
        return {"cloning_loss": cloning_loss}

    def validate(self, data: Source) -> bool:
        def squared_error(batch: Batch) -> Tensor:
            return (self.actor(batch.obs).mode - batch.action).square()

        self.best.offer(self.actor, data.held_out.summary(squared_error).mean.mean(-1))
        return False
