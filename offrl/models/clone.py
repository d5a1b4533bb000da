"""The log's stand-in, which varies its actions as the log does."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from offrl.data.spaces import Discrete, Spec
from offrl.models.crossfit import Crossfit, CrossfitConfig, Folds, Rows
from offrl.models.envelope import Envelope
from offrl.models.predictor import Columns, Prediction, Predictor
from offrl.nn import Categorical, Distribution, Fixed, Greedy, Members, Mixture, only_allowed
from offrl.training import Agent, Batch, Metrics, Source
from offrl.training.encoder import recent

Acting = Literal["sample", "argmax"]
_FOLDS = 8  # of which it leaves out one


@dataclass(frozen=True)
class Config(CrossfitConfig):
    act: Acting = "sample"


class Clone(Agent):
    """For either kind of action."""

    cfg: Config
    needs = "action"
    acting = ("predictor",)
    grows_with_log = True
    recipe = 2

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.validate_every, size = cfg.validate_every, spec.num_actions
        self.discrete = isinstance(spec.actions, Discrete)
        columns = ([], [size]) if self.discrete else ([True] * size, [])
        self.predictor = Predictor(members, spec.obs_dim, cfg.hidden, 1, *columns)
        self.predictor.requires_grad_(False)
        self.folds = Folds(members, _FOLDS)
        self.fit = Crossfit(
            self.predictor, self.folds, self._rows, cfg, members, sparse=self.discrete
        )
        self.envelope = None if self.discrete else Envelope(members, spec, 2 * cfg.lr, cfg.steps)

    def varied(self, obs: Tensor) -> Categorical | Mixture:
        """[M, B, D] scaled observations -> the log's actions there."""
        found: Prediction = self.predictor(obs[:, None])
        if not self.discrete:
            return Mixture(**{name: each[:, 0] for name, each in vars(found.amounts).items()})
        logits = found.choices[0].logits[:, 0]
        return Categorical(only_allowed(logits, obs) if self.spec.masked else logits)

    def own(self, obs: Tensor) -> Tensor:
        """From encoded observations, which may hold more of the past, to its scaled ones."""
        return self.scaler(recent(obs, self.spec))

    def varied_on_raw(self, obs: Tensor) -> Categorical | Mixture:
        return self.varied(self.own(obs))

    def policy(self, obs: Tensor) -> Distribution:
        varied = self.varied(obs)
        if self.cfg.act == "sample":
            return varied
        return Greedy(varied.logits) if self.discrete else Fixed(varied.mode)

    def _rows(self, batch: Batch, data: Source) -> Rows:
        obs, action = batch.obs[:, None], batch.action[:, None]
        target = Columns(obs[..., :0], [action]) if self.discrete else Columns(action)
        known = torch.ones_like(action[..., None] if self.discrete else action, dtype=torch.bool)
        return Rows(obs, target, None, known)

    def refresh(self, data: Source) -> None:
        self.fit.begin(data)

    def update(self, data: Source) -> Metrics:
        index = data.stream.integers(data.sizes, self.cfg.batch_size)
        if self.envelope:  # few steps lie near it
            self.envelope.update(data.sample(2 * self.cfg.batch_size))
        return {"cloning_loss": self.fit.update(index, data.take(index), data)}

    def validate(self, data: Source) -> bool:
        self.fit.validate(data)
        return False
