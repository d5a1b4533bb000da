"""A clone of the log, improved through a world model.

An amount follows the gradient of a short imagined return (as in SHAC, Xu et al. 2022,
arXiv:2204.07137). A choice has no gradient, so each is tried for one step. A critic values what
comes after. Leaving the log is penalised, and so is the networks' disagreement.
Shapes: E networks, B episodes, T steps of a window, K choices that are tried.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from offrl.data.spaces import Discrete, Spec
from offrl.models.clone import Clone, Config as CloneConfig
from offrl.models.crossfit import CrossfitConfig
from offrl.models.imagination import Imagination, Moment, Value
from offrl.models.networks import network
from offrl.models.world import NETWORKS, World
from offrl.nn import Adam, Categorical, Fixed, Greedy, Members, per_member
from offrl.training import Agent, Count, Fraction, Metrics, NonNegative, Positive, Source, Widths
from offrl.training.learner import Pretrained

_TRIED, _CLONING_BATCH = 8, 128
_STAYING = 0.99  # the chance at each step that an imagined episode is not begun anew
# Both fade out. They are shares of the logged amounts' spread, and of a choice's usual advantage.
_NOISE, _TEMPERATURE = 0.1, 0.3


@dataclass(frozen=True)
class Config:
    steps: Count
    hidden: Widths
    episodes: Count
    window: Count
    cloning_steps: Count
    world: CrossfitConfig
    clone: CloneConfig
    lr: Positive
    discount: Fraction
    caution: NonNegative
    pessimism: NonNegative
    foresight: Fraction


class ModelGradient(Agent):
    cfg: Config
    actions = "any"
    needs = "time_left"
    acting = ("actor",)
    lowers_rewards = True
    wants_held_out = grows_with_log = True
    pretrained = (Pretrained("world", "world"), Pretrained("clone", "clone"))

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.discrete = isinstance(spec.actions, Discrete)
        self.steps_per_update = 2 if self.discrete else max(2, cfg.window)  # as they take time
        self.world = World(members, spec, cfg.world.hidden).requires_grad_(False)
        self.clone = Clone(cfg.clone, spec, members)
        self.imagined = Imagination(self.world, self.clone, members, cfg.episodes)
        self.actor = network(members, spec, cfg.hidden, spec.num_actions, "swish")
        self.value = Value(members, spec, cfg.hidden, self.scaler, cfg.discount)
        self.updates = -(-cfg.steps // self.steps_per_update)
        self.cloning = Adam(self.actor.parameters(), 3 * cfg.lr, fading_over=cfg.cloning_steps)
        self.actor_optimizer, self.value_optimizer = (
            Adam(each.parameters(), factor * cfg.lr, fading_over=self.updates, normalized=True)
            for each, factor in ((self.actor, 1), (self.value, 5))
        )

    def policy(self, obs: Tensor) -> Greedy | Fixed:
        return Greedy(self.actor(obs)) if self.discrete else Fixed(self.actor(obs).tanh())

    def refresh(self, data: Source) -> None:
        self.imagined.fit(data)
        for _ in range(self.cfg.cloning_steps):
            batch = data.sample(_CLONING_BATCH)
            if self.discrete:
                self.cloning.minimize(-Categorical(self.actor(batch.obs)).log_prob(batch.action))
            else:
                self.cloning.minimize((self.policy(batch.obs).mode - batch.action).square())

    def update(self, data: Source) -> Metrics:
        fading = (1.02 - self.actor_optimizer.steps / self.updates)[:, None, None]
        return (self._choices if self.discrete else self._amounts)(
            self.imagined.resume(data), fading
        )

    def _pessimistic(self, values: Tensor) -> Tensor:
        """[M, E, ...] -> [M, ...]"""
        spread = (values.var(1) + 1e-6).sqrt()
        return values.mean(1) - per_member(self.cfg.pessimism, spread) * spread

    def _amounts(self, moment: Moment, fading: Tensor) -> Metrics:
        cfg, steps, size = self.cfg, [], _NOISE * fading * self.world.action_scaler.spread
        for _ in range(cfg.window):
            action = self.policy(self.scaler(moment.obs.flatten(1, 2))).mode
            noise = size * self.noise.normal(cfg.episodes, self.spec.num_actions)
            action = (action.unflatten(1, (NETWORKS, -1)) + noise[:, None]).clamp(-1, 1)
            action = self.world.layout.as_answered(action)
            following, reward, going_on = self.imagined.step(moment, action)
            steps.append((*moment, action, reward, going_on))
            moment = following
        # Each leads with [M, E, T, B]. The networks' paths lie close, so one serves for the strain.
        obs, time_left, action, reward, going_on = (
            torch.stack(each, 2) for each in zip(*steps, strict=True)
        )
        strain = self.imagined.strain(obs[:, 0].flatten(1, 2), action[:, :1].flatten(2, 3))
        reward = reward - cfg.caution[..., None, None] * strain.view_as(reward[:, :1])
        # A state's value can be right where its slope is not: the policy never tries that way.
        beyond = self.value(moment)
        returns = [beyond.detach().lerp(beyond, cfg.foresight[..., None])]
        for time in reversed(range(cfg.window)):
            later = cfg.discount[..., None] * going_on[:, :, time] * returns[0]
            returns.insert(0, reward[:, :, time] + later)
        self.actor_optimizer.minimize(-self._pessimistic(returns[0]))

        alive = torch.nn.functional.pad(going_on.detach(), (0, 0, 1, 0), value=1).cumprod(2)
        said = self.value(Moment(obs[:, 0].detach(), time_left[:, 0]), frozen=False)
        value_loss = (
            alive[:, 0, :-1] * (said - torch.stack(returns[:-1], 2)[:, 0].detach()).square()
        )
        self.value_optimizer.minimize(value_loss)
        self.imagined.pause(moment, alive[:, :, -1] * _STAYING**cfg.window)
        return {"value": returns[0], "strain": strain, "value_loss": value_loss}

    def _choices(self, moment: Moment, fading: Tensor) -> Metrics:
        cfg, count, obs = self.cfg, min(_TRIED, self.spec.num_actions), moment.obs[:, 0]
        logits = self.actor(self.scaler(obs))
        with torch.no_grad():
            # [M, K, B] drawn without replacement, so that the first is the policy's own draw.
            tried = Categorical(logits).perturbed(self.noise).topk(count).indices.mT
            action = tried.flatten(1)[:, None].expand(-1, NETWORKS, -1)
            following, reward, going_on = self.imagined.step(moment.tiled(count), action)
            values = reward + cfg.discount[..., None] * going_on * self.value(following)
            values, strain = values.unflatten(2, (count, -1)), self.imagined.strain(obs, tried)
            # What is doubted is the change from the log's own choice.
            usual = self.clone.varied_on_raw(obs).logits.mT.gather(1, tried).softmax(1)
            advantages = values - (base := (values * usual[:, None]).sum(2, keepdim=True))
            worth = base.mean(1) + self._pessimistic(advantages) - cfg.caution[..., None] * strain
            size = (advantages.mean(1).abs() * usual).sum(1, keepdim=True).mean(2, keepdim=True)
        log_chances = logits.mT.gather(1, tried).log_softmax(1)
        target = (log_chances.exp() * worth).sum(1, keepdim=True).detach()
        gains = worth - target - _TEMPERATURE * fading * size * log_chances
        self.actor_optimizer.minimize(-(log_chances.exp() * gains).sum(1))

        said = self.value(Moment(*(each[:, :1] for each in moment)), frozen=False)
        self.value_optimizer.minimize(value_loss := (said - target).square())
        *own, going_on = (each[:, :, : cfg.episodes] for each in (*following, going_on))
        self.imagined.pause(Moment(*own), going_on * _STAYING)
        return {"value": target, "strain": strain[:, 0], "value_loss": value_loss}
