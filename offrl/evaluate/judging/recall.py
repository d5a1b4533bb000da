"""Where a log comes back to the same states, its own steps say what follows.

The networks draw each column apart. On a grid of cells that gives states which cannot occur.
"""

import torch
from torch import Tensor

from offrl.data.dataset import Dataset
from offrl.evaluate.counted import CountedWorld
from offrl.models.crossfit import spread_out
from offrl.models.territory import NO_KEY, Territory
from offrl.models.world import NETWORKS, Step, World
from offrl.nn import Members, Stream
from offrl.training.logged import LoggedData

_PROBES, _CHUNK, _SOUND = 512, 4096, 0.95


class Recall:
    """A network recalls no step of the fold that it left out."""

    def __init__(self, data: LoggedData, world: World, territory: Territory) -> None:
        self.data, self.key = data, territory.key
        steps = torch.arange(int(data.sizes), device=data.sizes.device)[None]
        keys = torch.cat([self._keys(part) for part in steps.split(_CHUNK, 1)], 1)
        networks = torch.arange(NETWORKS, device=steps.device)[:, None]
        self.keys, self.steps = keys.where(
            world.folds(steps, data.sizes) != networks, NO_KEY
        ).sort()

    def _keys(self, steps: Tensor) -> Tensor:
        batch = self.data.take(steps)
        return (self.key(batch.obs) + batch.action).masked_fill(batch.closing, NO_KEY)

    @staticmethod
    def if_needed(
        dataset: Dataset, world: World, territory: Territory, members: Members
    ) -> "Recall | None":
        if not CountedWorld.if_it_fits(dataset, 0):
            return None
        data = LoggedData([dataset], members, needs="closing")
        batch = data.take(spread_out(data.sizes, _PROBES))
        given = (each[:, None] for each in (batch.obs, batch.action, batch.closing))
        obs, action, closing = (each.expand(-1, NETWORKS, *each.shape[2:]) for each in given)
        step = world.step(obs, action, closing, members.stream("recall"))
        new = ~torch.isin(territory.key(step.next_obs), territory.states) & (step.ending < 0.5)
        return Recall(data, world, territory) if new.float().mean() > 1 - _SOUND else None

    def __call__(self, obs: Tensor, action: Tensor, step: Step, noise: Stream) -> Step:
        """A logged step from the same state and action takes the place of the networks'."""
        keys = (self.key(obs) + action).transpose(0, 1).flatten(1).contiguous()
        first, stop = (torch.searchsorted(self.keys, keys, right=each) for each in (False, True))
        drawn = noise.uniform(*action.shape[1:]).transpose(0, 1).flatten(1)
        place = (first + (drawn * (stop - first)).long()).clamp(max=self.keys.shape[1] - 1)
        known, index = (
            each.unflatten(1, (len(obs), -1)).transpose(0, 1)
            for each in (stop > first, self.steps.gather(1, place))
        )
        logged = self.data.take(index.flatten()[None])
        return step._replace(
            next_obs=logged.next_obs.view_as(obs).where(known[..., None], step.next_obs),
            reward=logged.reward.view_as(known).where(known, step.reward),
            ending=logged.terminated.view_as(known).float().where(known, step.ending),
        )
