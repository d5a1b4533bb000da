"""Critic-regularised regression, discrete actions (Wang et al. 2020, arXiv:2006.15134).

As in the dataset study, the filter is binary and the critic is not distributional.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from torch import Tensor

from offrl.algos.bellman import TargetConfig, backup
from offrl.data.spaces import Spec
from offrl.models.networks import network
from offrl.nn import Adam, Categorical, Distribution, Greedy, Members, Target, pick
from offrl.training import Agent, Choice, Count, Metrics, Source, each


@dataclass(frozen=True)
class Config(TargetConfig):
    samples: Count
    baseline: Annotated[Choice, each(Literal["mean", "max"])]
    act: Literal["sample", "argmax"]


def advantage(q: Tensor, action: Tensor, drawn: Tensor, baseline: Choice) -> Tensor:
    """The logged action's Q above that of the actions drawn: [M, B, A], [M, B], [M, B, n]."""
    # Subtracting first makes the mean exactly 0 when every draw is the logged action.
    lead = pick(q, action)[..., None] - q.gather(-1, drawn)
    return torch.where(baseline["max"], lead.amin(-1), lead.mean(-1))


class DiscreteCRR(Agent):
    cfg: Config
    actions = "discrete"
    acting = ("actor",)

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.actor = network(members, spec, cfg.hidden, spec.num_actions)
        self.q = network(members, spec, cfg.hidden, spec.num_actions)
        self.actor_target = Target(self.actor, cfg.target_period)
        self.q_target = Target(self.q, cfg.target_period)
        self.optimizer = Adam([*self.actor.parameters(), *self.q.parameters()], cfg.lr)

    def policy(self, obs: Tensor) -> Distribution:
        logits = self.actor(obs)
        return Categorical(logits) if self.cfg.act == "sample" else Greedy(logits)

    def update(self, data: Source) -> Metrics:
        batch = data.sample(self.cfg.batch_size)
        logits, q = self.actor(batch.obs), self.q(batch.obs)
        with torch.no_grad():
            repeated = logits[:, :, None].expand(-1, -1, self.cfg.samples, -1)
            drawn = Categorical(repeated).sample(self.noise)
            accepted = advantage(q, batch.action, drawn, self.cfg.baseline) > 0
            next_action = Categorical(self.actor_target(batch.next_obs)).sample(self.noise)
            next_value = pick(self.q_target(batch.next_obs), next_action)
            target = backup(batch, self.cfg.discount, next_value)

        actor_loss = -Categorical(logits).log_prob(batch.action) * accepted
        value = pick(q, batch.action)
        td_loss = self.cfg.error(value, target)

        # Neither loss reads the other's new weights, so one step equals the two in turn.
        self.optimizer.minimize(actor_loss + td_loss)
        return {"actor_loss": actor_loss, "td_loss": td_loss, "accepted": accepted, "value": value}
