"""An ensemble of Gaussian models of the next observation, the reward and the episode's end."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from offrl.data.spaces import Discrete, Spec
from offrl.data.termination import RULES, Termination
from offrl.errors import OffrlError
from offrl.models.networks import network
from offrl.nn import Adam, Gaussian, Members, Scaler, SoftBounds, Stream, one_hot, pick
from offrl.training import Batch, Count, Fraction, Learner, Metrics, Positive, Source, Widths
from offrl.training.encoder import Encoder
from offrl.training.validation import Holdout, keep

_HELD_OUT = 1000


@dataclass(frozen=True)
class DynamicsConfig:
    steps: Count  # at most
    hidden: Widths
    batch_size: Count
    ensemble: Count
    elites: Count
    validate_every: Count
    patience: Count  # epochs without a gain of 1% before training stops
    lr: Positive
    noise_weighting: (
        Fraction  # beta of Seitzer et al. 2022, arXiv:2203.09168; 0 is the plain likelihood
    )


class Prediction(NamedTuple):
    change: Gaussian  # [M, E, B, D + 1] the change of state, then the reward; standardised
    end_logit: Tensor  # [M, E, B]


class Networks(nn.Module):
    def __init__(self, members: Members, spec: Spec, hidden: Widths, count: int) -> None:
        super().__init__()
        self.spec, size = spec, spec.obs_dim + 1
        self.network = network(
            members,
            spec,
            hidden,
            2 * size + 1,
            "swish",
            extra_inputs=spec.num_actions,
            ensemble=count,
        )
        self.log_std_bounds = SoftBounds(members, size, -5, 1)

    def inputs(self, obs: Tensor, action: Tensor) -> Tensor:
        if isinstance(self.spec.actions, Discrete):
            action = one_hot(action, self.spec.num_actions)
        return torch.cat([obs, action], -1)

    def forward(self, inputs: Tensor) -> Prediction:
        size = self.spec.obs_dim + 1
        mean, log_std, end_logit = self.network(inputs).split([size, size, 1], -1)
        return Prediction(Gaussian(mean, self.log_std_bounds(log_std)), end_logit[..., 0])


class Outcome(NamedTuple):
    next_obs: Tensor
    reward: Tensor
    terminated: Tensor
    valid: Tensor  # [M, B] false where the model's output is not finite


class Dynamics(nn.Module):
    """The elite networks, and what they need to know of their data.

    It takes and gives observations and rewards as its data's Source scales them.
    """

    low: Tensor  # [M, 1, D + 1] the data's range of next observations and rewards
    high: Tensor
    can_end: Tensor  # [M, 1] whether the data holds a termination

    def __init__(self, members: Members, spec: Spec, cfg: DynamicsConfig) -> None:
        super().__init__()
        if cfg.elites > cfg.ensemble:
            raise OffrlError(f"{cfg.elites} elites need an ensemble of at least as many networks.")
        self.count, self.encoder = cfg.elites, Encoder(spec, members.device)
        self.elites = Networks(members, spec, cfg.hidden, cfg.elites)
        self.source_scaler = Scaler(members, spec.obs_dim)
        self.obs_scaler = Scaler(members, spec.obs_dim)
        self.change_scaler = Scaler(members, spec.obs_dim + 1)
        self.register_buffer("low", members.full(0, 1, spec.obs_dim + 1))
        self.register_buffer("high", members.full(0, 1, spec.obs_dim + 1))
        self.register_buffer("can_end", members.full(False, 1, dtype=torch.bool))

    def predict(self, obs: Tensor, action: Tensor) -> Prediction:
        """What every elite expects."""
        return self.elites(self.elites.inputs(self.obs_scaler(obs), action))

    def choose(self, prediction: Prediction, noise: Stream) -> Prediction:
        """A random elite's prediction for each row, which drops the axis E."""
        elite = noise.integers(self.count, prediction.end_logit.shape[2])
        change = prediction.change
        mean, log_std, end_logit = (
            pick(each.transpose(1, 2), elite)
            for each in (change.mean, change.log_std, prediction.end_logit)
        )
        return Prediction(Gaussian(mean, log_std), end_logit)

    def predict_once(self, obs: Tensor, action: Tensor, noise: Stream) -> Prediction:
        """As `choose(predict(...))` at the cost of one network, by dealing the rows out."""
        rows = obs.shape[1]
        padded = -(-rows // self.count) * self.count
        shift, place = noise.integers(padded, 1), torch.arange(padded, device=obs.device)
        inputs = self.elites.inputs(self.obs_scaler(obs), action)
        dealt = inputs.take_along_dim(((place + shift) % padded % rows)[..., None], 1)
        change, end_logit = self.elites(dealt.unflatten(1, (self.count, -1)))
        back = ((place[:rows] - shift) % padded)[..., None]
        mean, log_std, end_logit = (
            each.flatten(1, 2).take_along_dim(back, 1)
            for each in (change.mean, change.log_std, end_logit[..., None])
        )
        return Prediction(Gaussian(mean, log_std), end_logit[..., 0])

    def sample(
        self, obs: Tensor, action: Tensor, chosen: Prediction, rule: Termination, noise: Stream
    ) -> Outcome:
        drawn = self.change_scaler.undo(chosen.change.sample(noise))
        drawn = torch.cat([obs + drawn[..., :-1], drawn[..., -1:]], -1)
        valid = drawn.isfinite().all(-1)
        # Before the clipping: a fall that the data does not hold lies outside its range.
        if rule == "learned":
            ended = self.can_end & (noise.uniform(obs.shape[1]) < chosen.end_logit.sigmoid())
        else:
            ended = RULES[rule](self.source_scaler.undo(drawn[..., :-1]))
        drawn = drawn.nan_to_num().clamp(self.low, self.high)
        return Outcome(
            self._with_past(drawn[..., :-1], obs, action), drawn[..., -1], ended | ~valid, valid
        )

    def _with_past(self, following: Tensor, obs: Tensor, action: Tensor) -> Tensor:
        """The earlier steps of the next observation are known, and need no predicting."""
        if not self.encoder.spec.history:
            return following
        scaler, size = self.source_scaler, self.encoder.features.present
        memory, raw = self.encoder.memory(scaler.undo(obs), action), scaler.undo(following)
        now = torch.cat(
            [raw[..., :size], raw[..., size + memory.shape[-2] * memory.shape[-1] :]], -1
        )
        return scaler(self.encoder.with_past(now, memory))

    def aleatoric(self, prediction: Prediction, reward_unit: Tensor, goes_on: Tensor) -> Tensor:
        """The largest norm of an elite's standard deviations, in raw units.

        The next state's count by `goes_on` [M, B].
        """
        state = self.source_scaler.spread * goes_on[..., None]
        units = torch.cat([state, reward_unit[..., None].expand_as(state[..., :1])], -1)
        std = prediction.change.log_std.exp() * (self.change_scaler.spread * units)[:, None]
        return std.norm(dim=-1).amax(1)

    def disagreement(self, prediction: Prediction, raw: bool = True) -> Tensor:
        """The largest distance of an elite's next state from the elites' mean."""
        state = prediction.change.mean[..., :-1]
        if raw:
            state = (
                state * (self.change_scaler.spread[..., :-1] * self.source_scaler.spread)[:, None]
            )
        return (state - state.mean(1, keepdim=True)).norm(dim=-1).amax(1)


def _change(batch: Batch) -> Tensor:
    return torch.cat([batch.next_obs - batch.obs, batch.reward[..., None]], -1)


class DynamicsLearner(Learner):
    cfg: DynamicsConfig
    keeps = "product"
    best_error: Tensor  # [M, E]
    stale_updates: Tensor  # [M, 1]

    def __init__(self, cfg: DynamicsConfig, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.validate_every = cfg.validate_every
        self.networks = Networks(members, spec, cfg.hidden, cfg.ensemble)
        self.best = Networks(members, spec, cfg.hidden, cfg.ensemble).requires_grad_(False)
        self.product = Dynamics(members, spec, cfg).requires_grad_(False)
        self.optimizer = Adam(self.networks.parameters(), cfg.lr, weight_decay=7.5e-5)
        self.register_buffer("best_error", members.full(torch.inf, cfg.ensemble))
        self.register_buffer("stale_updates", members.full(0, 1, dtype=torch.int64))

    def refresh(self, data: Source) -> None:
        model = self.product
        model.source_scaler.load_state_dict(data.scaler.state_dict())
        model.obs_scaler.fit(*data.summary(lambda batch: batch.obs)[:2])
        seen = data.summary(lambda batch: torch.cat([batch.next_obs, batch.reward[..., None]], -1))
        # A clock changes by a constant, but for rounding, which must not be blown up into noise.
        size = torch.maximum(seen.low.abs(), seen.high.abs())
        size[..., :-1] += data.scaler.mean.abs() / data.scaler.spread
        change = data.summary(_change)
        model.change_scaler.fit(change.mean, change.spread * (change.spread > 2e-7 * size))
        model.low.copy_(seen.low)
        model.high.copy_(seen.high)
        model.can_end.copy_(data.can_end())

    def _errors(self, batch: Batch, shape: tuple[int, int]) -> tuple[Tensor, Tensor]:
        """The loss and the squared error of each network on its rows: [M, E, B] each."""
        model, networks = self.product, self.networks
        inputs = networks.inputs(model.obs_scaler(batch.obs), batch.action).unflatten(1, shape)
        target = model.change_scaler(_change(batch)).unflatten(1, shape)
        change, end_logit = networks(inputs.expand(-1, self.cfg.ensemble, -1, -1))
        # A log without final observations repeats the last one, which says nothing of the change.
        unknown = batch.terminated & (batch.next_obs == batch.obs).all(-1)
        is_reward = torch.arange(target.shape[-1], device=target.device) == target.shape[-1] - 1
        known = ~unknown.unflatten(1, shape)[..., None] | is_reward
        ended = batch.terminated.float().unflatten(1, shape).expand_as(end_logit)
        end_loss = binary_cross_entropy_with_logits(end_logit, ended, reduction="none")
        # The plain likelihood spends its effort on the outputs that are already known best.
        weight = (2 * self.cfg.noise_weighting[..., None, None] * change.log_std.detach()).exp()
        loss = -(change.log_density(target) * weight * known).mean(-1) + end_loss
        return loss, ((change.mean - target).square() * known).mean(-1) + (
            end_logit.sigmoid() - ended
        ).square()

    def update(self, data: Source) -> Metrics:
        shape = (self.cfg.ensemble, self.cfg.batch_size)
        loss, error = self._errors(Holdout(data, _HELD_OUT).sample(shape[0] * shape[1]), shape)
        total = loss + 0.01 * self.networks.log_std_bounds.width()[..., None]
        # A member that has stopped must not diverge while it waits for the others.
        self.optimizer.minimize(total * self._learning(data)[..., None])
        return {"model_loss": loss, "model_error": error}

    def _learning(self, data: Source) -> Tensor:
        # On little data an epoch is shorter than the time between two validations.
        epoch = (data.sizes // self.cfg.batch_size).clamp(min=self.cfg.validate_every)
        return self.stale_updates < self.cfg.patience * epoch

    def validate(self, data: Source) -> bool:
        learning = self._learning(data)
        error = self._errors(Holdout(data, _HELD_OUT).held_out(), (1, _HELD_OUT))[1].mean(-1)
        improved = learning & (error < 0.99 * self.best_error)  # [M, E]
        any_improved = improved.any(1, keepdim=True)
        keep(self.best.network, self.networks.network, improved)
        keep(self.product.elites.log_std_bounds, self.networks.log_std_bounds, any_improved)
        self.best_error.copy_(torch.where(improved, error, self.best_error))
        self.stale_updates.add_(self.cfg.validate_every).mul_(~any_improved)

        elites = self.best_error.argsort(dim=1, stable=True)[:, : self.cfg.elites, None, None]
        pairs = zip(
            self.product.elites.network.parameters(), self.best.network.parameters(), strict=True
        )
        for chosen, candidates in pairs:
            chosen.copy_(candidates.take_along_dim(elites, 1))
        return not learning.any()
