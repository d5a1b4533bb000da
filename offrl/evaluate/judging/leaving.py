"""How far a step lies from what the log shows.

Networks can agree and all be wrong about what they never saw, so the distance is measured on the
log itself: in the observation, in the action, and against the edge of each column.
"""

import math

import torch
from torch import Tensor

from offrl.algos.clone import Clone
from offrl.models.crossfit import spread_out
from offrl.models.world import World
from offrl.nn import Categorical, Members
from offrl.training import Batch, Source

_LANDMARKS, _PROBES, _CHUNK, _CELLS = 4096, 4096, 128, 2**23
_USUAL = 0.99  # the share of unseen logged steps that count as wholly within the log
_NEAR, _SLACK = 0.1, 0.05  # standard deviations of an observation and of an action: never far
_COMMON = 0.05  # an action to which the clone gives this chance is never rare
# So many values at a column's edge show a real limit, and so many missing actions a real rule.
_EVIDENCE = 5
_FINE, _OFF_CENTRE = 1000, 0.3819


class Territory:
    """Observations are encoded but not scaled, [1, n, D]."""

    @torch.no_grad()
    def __init__(self, world: World, clone: Clone, seen: Source, unseen: Batch) -> None:
        """`seen` holds the steps from which the models learned. Neither is scaled."""
        self.clone, self.size = clone, world.layout.size
        self.mean, self.spread = (each[0, 0, : self.size] for each in world.scaler.buffers())
        count = min(int(seen.sizes), _CELLS // seen.spec.obs_dim)
        logged = seen.take(spread_out(seen.sizes, count))
        # Near copies count once, so that the rare states are kept.
        distinct = (self._point(logged.obs) * 2 / _NEAR).round().unique(dim=0) * _NEAR / 2
        order = spread_out(seen.sizes.new_tensor([[len(distinct)]]), min(len(distinct), _LANDMARKS))
        self.landmarks = distinct[order[0]]
        self.norms = self.landmarks.square().sum(1)

        self.salt = Members([0], seen.sizes.device).stream("states").bits(self.size)[0] >> 8
        keys = self._key(logged.obs)
        self.states, self.visits = keys.unique(return_counts=True)
        self.pairs = (keys + logged.action[0]).unique() if clone.discrete else keys

        self.far = self._distance(unseen.obs[:, :_PROBES]).quantile(_USUAL).clamp(min=_NEAR)
        self.slack, size = _SLACK * unseen.action.float().std(1), _CELLS // seen.spec.num_actions
        pairs = zip(unseen.obs.split(size, 1), unseen.action.split(size, 1), strict=True)
        self.chances = torch.cat([self._chance(*pair) for pair in pairs]).sort().values

        self.amounts = world.layout.amounts
        values = logged.obs[0, :, self.amounts]
        low, high = world.moves.low[0, 0, 0], world.moves.high[0, 0, 0]
        half = world.moves.step[0, 0, 0] / 2
        self.below = torch.where((values < low + half).sum(0) < _EVIDENCE, low + half, -torch.inf)
        self.above = torch.where((values > high - half).sum(0) < _EVIDENCE, high - half, torch.inf)

    def _point(self, obs: Tensor) -> Tensor:
        return (obs[0, :, : self.size] - self.mean) / self.spread

    def _key(self, obs: Tensor) -> Tensor:
        """The same for observations that are the same."""
        return ((self._point(obs) * _FINE + _OFF_CENTRE).floor().long() * self.salt).sum(-1)

    def _distance(self, obs: Tensor) -> Tensor:
        points = self._point(obs)
        nearest = [
            torch.addmm(self.norms, chunk, self.landmarks.T, alpha=-2).amin(1)
            for chunk in points.split(_CHUNK)
        ]
        return (torch.cat(nearest) + points.square().sum(1)).clamp(min=0).sqrt()

    def _chance(self, obs: Tensor, action: Tensor) -> Tensor:
        """Of the choice, or of an amount as extreme. One between two usual amounts is usual."""
        varied = self.clone.varied(self.clone.scaler(obs))
        if isinstance(varied, Categorical):
            # A network smooths over a rule that holds in one state alone. Counts do not.
            chance, keys = varied.log_prob(action)[0].exp(), self._key(obs)
            place, known = _find(self.states, keys)
            shunned = known & ~_find(self.pairs, keys + action[0])[1]
            return chance * ~(shunned & (chance * self.visits[place] >= _EVIDENCE))
        return varied.tail(action, self.slack)[0].amin(-1)

    def _rarity(self, obs: Tensor, action: Tensor) -> Tensor:
        """From 0 for a usual action to 1 for one that is rarer than any in the log.

        It goes by rank, since a fitted density has tails where a rule stops dead, and the reverse.
        """
        chance, unusual = self._chance(obs, action), max(2, (1 - _USUAL) * len(self.chances))
        rarer = torch.searchsorted(self.chances, chance, right=True) * (chance > 0)
        return (1 - rarer.log1p() / math.log1p(unusual)) * (chance < _COMMON)

    def edge(self, obs: Tensor) -> Tensor:
        """[n] which edge of the logged values an observation has reached, or 0 for none."""
        values = obs[0].index_select(-1, self.amounts)
        reached = torch.cat([values < self.below, values > self.above], -1)
        return torch.nn.functional.pad(reached, (1, 0)).byte().argmax(-1)

    def hazard(self, obs: Tensor, action: Tensor | None) -> Tensor:
        """[n] from 0, for a step like the log's, to 1 for one about which it says nothing."""
        excess = self._distance(obs) / self.far - 1
        if action is not None:
            excess = excess.maximum(self._rarity(obs, action))
        # A small excess is likely to be a gap between logged steps, and costs next to nothing.
        return excess.nan_to_num(1).clamp(0, 1) ** 3


def _find(ordered: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """Each key's place, and whether it is there."""
    place = torch.searchsorted(ordered, keys).clamp(max=len(ordered) - 1)
    return place, ordered[place] == keys
