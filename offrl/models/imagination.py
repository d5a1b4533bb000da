"""Episodes that go on in a world model, a few steps at a time, for a policy to learn from.

All of a member's networks play the same episodes with the same dice, so that they differ only
where they disagree. Shapes: E networks, B episodes, n a multiple of B.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from offrl.data.spaces import Spec
from offrl.models.clone import Clone
from offrl.models.crossfit import spread_out
from offrl.models.networks import network
from offrl.models.territory import Territory
from offrl.models.world import NETWORKS, World
from offrl.nn import Members, Scaler, Stream
from offrl.training import Source, Widths

_ROWS, _LANDMARKS, _PROBES = 2**15, 4096, 4096


class Moment(NamedTuple):
    obs: Tensor  # [M, E, n, D] encoded but not scaled
    time_left: Tensor  # [M, E, n]

    def tiled(self, times: int) -> "Moment":
        return Moment(self.obs.repeat(1, 1, times, 1), self.time_left.repeat(1, 1, times))


class _SameDice(Stream):
    def __init__(self, stream: Stream, episodes: int) -> None:
        super().__init__(stream.state)
        self.episodes = episodes

    def uniform(self, *shape: int) -> Tensor:
        networks, rows, *rest = shape
        drawn = super().uniform(1, self.episodes, *rest)
        return drawn.repeat(1, networks, rows // self.episodes, *[1] * len(rest))


class Value(nn.Module):
    """What is yet to be earned: a level for each step that is left, and the state's own part."""

    def __init__(
        self, members: Members, spec: Spec, hidden: Widths, scaler: Scaler, discount: Tensor
    ) -> None:
        super().__init__()
        self.scaled, self.discount = scaler.forward, discount.clamp(1e-3, 1 - 1e-4)[..., None]
        self.network = network(members, spec, hidden, 1, "swish", extra_inputs=1)
        self.level = nn.Parameter(members.full(0, 1, 1))

    def forward(self, moment: Moment, frozen: bool = True) -> Tensor:
        steps = (1 - self.discount ** moment.time_left.clamp(min=0)) / (1 - self.discount)
        clock = steps.flatten(1)[..., None].log1p() - 2
        own = self.network(torch.cat([self.scaled(moment.obs.flatten(1, 2)), clock], -1), frozen)
        return steps * self.level + steps.sqrt() * own.view_as(steps)


class Imagination(nn.Module):
    obs: Tensor  # [M, B, D] where each episode stands
    time_left: Tensor  # [M, B] 0 once it is over
    rewards: Tensor  # [M, 2] their usual deviation, and what can be taken off them

    def __init__(self, world: World, clone: Clone, members: Members, episodes: int) -> None:
        super().__init__()
        self.models, self.episodes = (world, clone), episodes
        self.territory = Territory(world, clone, members, _ROWS, _LANDMARKS)
        self.dice = _SameDice(members.stream("world"), episodes)
        self.noise = members.stream("episodes")
        self.register_buffer("obs", members.full(0, episodes, world.spec.obs_dim))
        self.register_buffer("time_left", members.full(0, episodes))
        self.register_buffer("rewards", members.full(1, 2))

    def fit(self, data: Source) -> None:
        unseen = data.held_out.take(spread_out(data.held_out.sizes, _PROBES))
        self.territory.fit(data, unseen._replace(obs=data.scaler.undo(unseen.obs)))
        mean = data.summary(lambda batch: batch.reward[..., None]).mean
        size = data.summary(lambda batch: (batch.reward[..., None] - mean).abs()).mean[:, 0]
        self.rewards[:, :1] = (size + 1e-6) * data.reward_unit
        # Where an episode can end early, a constant reward says whether it should.
        centre = mean[:, 0] * data.reward_unit + data.reward_shift
        self.rewards[:, 1:] = centre * ~self.models[0].can_end[:, None]

    def resume(self, data: Source) -> Moment:
        """Those that are over start again from a logged step."""
        batch, over = data.sample(self.episodes), self.time_left < 1
        obs = torch.where(over[..., None], data.scaler.undo(batch.obs), self.obs)
        found = (obs, torch.where(over, batch.time_left, self.time_left))
        return Moment(*(each[:, None].expand(-1, NETWORKS, *each.shape[1:]) for each in found))

    @torch.no_grad()
    def pause(self, moment: Moment, going_on: Tensor) -> None:
        """An episode goes on from one network's state, by the chance `going_on` [M, E, B].

        Half of them never do, so that a policy does not learn only where its own faults lead.
        """
        going_on = going_on * (torch.arange(self.episodes, device=going_on.device) % 2)
        chosen = self.noise.integers(NETWORKS, 1, self.episodes)
        kept = self.noise.uniform(1, self.episodes) < going_on
        self.obs.copy_(moment.obs.take_along_dim(chosen[..., None], 1)[:, 0].nan_to_num())
        self.time_left.copy_(torch.where(kept, moment.time_left, 0).gather(1, chosen)[:, 0])

    def step(self, moment: Moment, action: Tensor) -> tuple[Moment, Tensor, Tensor]:
        """What follows, the reward in usual deviations, and the chance that the episode goes on."""
        step = self.models[0].step(moment.obs, action, moment.time_left <= 1, self.dice)
        size, centre = self.rewards.T[..., None, None]
        if step.next_obs.requires_grad:
            step.next_obs.register_hook(self._limited)
        following = Moment(step.next_obs, moment.time_left - 1)
        return following, (step.reward - centre) / size, 1 - step.ending

    def strain(self, obs: Tensor, actions: Tensor) -> Tensor:
        """How far each of K actions lies from the log: [M, n, D], [M, K, n, ...] -> [M, K, n]."""
        territory, every = self.territory, obs.repeat(1, actions.shape[1], 1)
        of_state = _strain(territory.of_state(obs)) + _strain(territory.of_rim(obs))
        of_action = _strain(territory.of_action(every, actions.flatten(1, 2)))
        return of_state[:, None] + of_action.unflatten(1, actions.shape[1:3])

    def _limited(self, slope: Tensor) -> Tensor:
        """In a few episodes the gradient explodes, and would drown that of the rest."""
        size = (slope * self.models[0].scaler.spread[:, None]).norm(dim=-1, keepdim=True)
        return slope * (2 * size.mean((1, 2), keepdim=True) / (size + 1e-20)).clamp(max=1)


def _strain(excess: Tensor) -> Tensor:
    """It begins gently, and still has a slope far out."""
    return nn.functional.huber_loss(excess.relu(), torch.zeros_like(excess), "none") * 2
