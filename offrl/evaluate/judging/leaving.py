"""How far a step lies from what the log shows.

Networks can agree and all be wrong about what they never saw, so the distance is measured on the
log itself: in the observation, in the latest actions, and against the edge of each column.
Observations are encoded but not scaled, [1, n, D].
"""

import math

import torch
from torch import Tensor

from offrl.algos.clone import Clone
from offrl.models.crossfit import spread_out
from offrl.models.world import World
from offrl.nn import Categorical, Members, Scaler
from offrl.training import Batch, Source

_LANDMARKS, _PROBES, _CHUNK, _CELLS = 4096, 4096, 128, 2**22
_USUAL = 0.99  # the share of unseen logged steps that count as wholly within the log
_NEAR, _SLACK = 0.1, 0.05  # standard deviations of an observation and of an action: never far
_COMMON = 0.1  # an action to which the clone gives this chance is never rare
# So many values at a column's edge show a real limit, and so many missing actions a real rule.
_EVIDENCE = 5
_FINE, _OFF_CENTRE = 1000, 0.3819  # cells a standard deviation, whose borders miss round numbers


class _Region:
    """Where some columns of the logged observations, or of its actions, lie."""

    def __init__(self, columns: Tensor, scaler: Scaler, seen: Tensor, unseen: Tensor) -> None:
        self.columns, self.mean, self.spread = columns, scaler.mean[0, 0], scaler.spread[0, 0]
        # Near copies count once, so that the rare states are kept.
        distinct = (self.point(seen) * 2 / _NEAR).round().unique(dim=0) * _NEAR / 2
        kept = spread_out(columns.new_tensor(len(distinct)), min(len(distinct), _LANDMARKS))
        self.landmarks = distinct[kept]
        self.norms = self.landmarks.square().sum(1)
        self.far = self._distance(unseen[:, :_PROBES]).quantile(_USUAL).clamp(min=_NEAR)

    def point(self, obs: Tensor) -> Tensor:
        return ((obs[0] - self.mean) / self.spread).index_select(-1, self.columns)

    def _distance(self, obs: Tensor) -> Tensor:
        points = self.point(obs)
        nearest = [
            torch.addmm(self.norms, chunk, self.landmarks.T, alpha=-2).amin(1)
            for chunk in points.split(_CHUNK)
        ]
        return (torch.cat(nearest) + points.square().sum(1)).clamp(min=0).sqrt()

    def excess(self, obs: Tensor) -> Tensor:
        """1 at twice the distance that is usual."""
        return self._distance(obs) / self.far - 1


class _Habits:
    """Which actions the log takes where."""

    def __init__(self, clone: Clone, present: _Region, seen: Batch, unseen: Batch) -> None:
        self.clone, self.present = clone, present
        self.salt = Members([0], seen.obs.device).stream("states").bits(len(present.columns)) >> 8
        keys = self._key(seen.obs)
        self.states, self.visits = keys.unique(return_counts=True)
        self.pairs = (keys + seen.action[0]).unique() if clone.discrete else keys
        self.slack, size = _SLACK * unseen.action.float().std(1), _CELLS // clone.spec.num_actions
        chunks = zip(unseen.obs.split(size, 1), unseen.action.split(size, 1), strict=True)
        self.chances = (
            torch.cat([self._chance(*chunk) for chunk in chunks], 1).contiguous().sort().values
        )

    def _key(self, obs: Tensor) -> Tensor:
        """The same for observations that are the same."""
        return ((self.present.point(obs) * _FINE + _OFF_CENTRE).floor().long() * self.salt).sum(-1)

    def _chance(self, obs: Tensor, action: Tensor) -> Tensor:
        """[kinds, n]: of the choice, or of an amount as high and as low in each column."""
        varied = self.clone.varied_on_raw(obs)
        if not isinstance(varied, Categorical):
            return torch.cat(varied.sides(action, self.slack), -1)[0].T
        # A network smooths over a rule that holds in one state alone. Counts do not.
        chance, keys = varied.log_prob(action)[0].exp(), self._key(obs)
        place, known = _find(self.states, keys)
        shunned = known & ~_find(self.pairs, keys + action[0])[1]
        return (chance * ~(shunned & (chance * self.visits[place] >= _EVIDENCE)))[None]

    def excess(self, obs: Tensor, action: Tensor) -> Tensor:
        """From 0 for a usual action to 1 for one that is rarer than any in the log.

        It goes by rank, since a fitted density has tails where a rule stops dead, and the reverse.
        """
        chance = self._chance(obs, action).contiguous()
        unusual = max(2, (1 - _USUAL) * self.chances.shape[1] / len(chance) ** 0.5)
        rarer = torch.searchsorted(self.chances, chance, right=True) * (chance > 0)
        return ((1 - rarer.log1p() / math.log1p(unusual)) * (chance < _COMMON)).amax(0)


def _find(ordered: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """Each key's place, and whether it is there."""
    place = torch.searchsorted(ordered, keys).clamp(max=len(ordered) - 1)
    return place, ordered[place] == keys


class Territory:
    @torch.no_grad()
    def __init__(self, world: World, clone: Clone, learned: Source, unseen: Batch) -> None:
        """`learned` holds the steps from which the models learned. Neither is scaled."""
        spec, size = world.spec, world.layout.size
        count = min(int(learned.sizes), max(_LANDMARKS, _CELLS // spec.obs_dim))
        seen = learned.take(spread_out(learned.sizes, count))
        # Each action may be usual where a run of them is not, and delayed effects add up.
        self.regions = [
            _Region(columns, world.scaler, seen.obs, unseen.obs)
            for columns in (
                torch.arange(size, device=seen.obs.device),
                world.layout.earlier_actions,
            )
            if len(columns)
        ]
        self.habits, self.amounts_taken = _Habits(clone, self.regions[0], seen, unseen), None
        if not clone.discrete:  # an amount between two usual ones is usual, if it is ever taken
            columns = torch.arange(spec.num_actions, device=seen.obs.device)
            self.amounts_taken = _Region(columns, world.action_scaler, seen.action, unseen.action)

        self.amounts, moves = world.layout.amounts, world.moves
        values, half = seen.obs[0, :, self.amounts], moves.step[0, 0, 0] / 2
        low, high = moves.low[0, 0, 0] + half, moves.high[0, 0, 0] - half
        self.below = torch.where((values < low).sum(0) < _EVIDENCE, low, -torch.inf)
        self.above = torch.where((values > high).sum(0) < _EVIDENCE, high, torch.inf)

    def edge(self, obs: Tensor) -> Tensor:
        """[n] which edge of the logged values an observation has reached, or 0 for none."""
        values = obs[0].index_select(-1, self.amounts)
        reached = torch.cat([values < self.below, values > self.above], -1)
        return torch.nn.functional.pad(reached, (1, 0)).byte().argmax(-1)

    def hazard(self, obs: Tensor, action: Tensor | None) -> Tensor:
        """[n] from 0, for a step like the log's, to 1 for one about which it says nothing."""
        excesses = [region.excess(obs) for region in self.regions]
        if action is not None:
            excesses.append(self.habits.excess(obs, action))
            excesses += [self.amounts_taken.excess(action)] if self.amounts_taken else []
        # A small excess is likely to be a gap between logged steps, and costs next to nothing.
        return torch.stack(excesses).amax(0).nan_to_num(1).clamp(0, 1) ** 3
