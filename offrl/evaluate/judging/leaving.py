"""How far a step lies from what the log shows.

Networks can agree and all be wrong about what they never saw, so the distance is measured on the
log itself: in the observation, in the action, and against the edge of each column.
"""

import torch
from torch import Tensor

from offrl.algos.clone import Clone
from offrl.models.crossfit import spread_out
from offrl.models.world import World
from offrl.nn import Categorical
from offrl.training import Batch, Source

_LANDMARKS, _PROBES, _CHUNK, _CELLS = 4096, 4096, 128, 2**23
_USUAL = 0.99  # the share of unseen logged steps that count as wholly within the log
_NEAR, _SLACK = 0.1, 0.03  # standard deviations of an observation and of an action: never far
_NATS = 3  # by which an action must be rarer than the usual ones to be wholly unknown
_COMMON = -3  # a choice of which the log's chance is higher, in nats, is never rare
_LIMIT = 5  # so many logged values at a column's edge show that it is a real limit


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

        obs, action = unseen.obs[:, :_PROBES], unseen.action[:, :_PROBES]
        self.far = self._distance(obs).quantile(_USUAL).clamp(min=_NEAR)
        self.slack = _SLACK * action.float().std(1)
        self.rare = (
            self._log_prob(obs, action).clamp(min=-30).quantile(1 - _USUAL).clamp(max=_COMMON)
        )

        self.amounts = world.layout.amounts
        values = torch.cat([logged.obs, logged.next_obs[:, -1:]], 1)[0, :, self.amounts]
        low, high = world.moves.low[0, 0, 0], world.moves.high[0, 0, 0]
        half = world.moves.step[0, 0, 0] / 2
        self.below = torch.where((values < low + half).sum(0) < _LIMIT, low + half, -torch.inf)
        self.above = torch.where((values > high - half).sum(0) < _LIMIT, high - half, torch.inf)

    def _point(self, obs: Tensor) -> Tensor:
        return (obs[0, :, : self.size] - self.mean) / self.spread

    def _distance(self, obs: Tensor) -> Tensor:
        points = self._point(obs)
        nearest = [
            torch.addmm(self.norms, chunk, self.landmarks.T, alpha=-2).amin(1)
            for chunk in points.split(_CHUNK)
        ]
        return (torch.cat(nearest) + points.square().sum(1)).clamp(min=0).sqrt()

    def _log_prob(self, obs: Tensor, action: Tensor) -> Tensor:
        """Of the choice, or of an amount as extreme. One between two usual amounts is usual."""
        varied = self.clone.varied(self.clone.scaler(obs))
        if isinstance(varied, Categorical):
            return varied.log_prob(action)[0]
        return varied.tail(action, self.slack)[0].amin(-1).log()

    def edge(self, obs: Tensor) -> Tensor:
        """[n] which edge of the logged values an observation has reached, or 0 for none."""
        values = obs[0].index_select(-1, self.amounts)
        reached = torch.cat([values < self.below, values > self.above], -1)
        return torch.nn.functional.pad(reached, (1, 0)).byte().argmax(-1)

    def hazard(self, obs: Tensor, action: Tensor) -> Tensor:
        """[n] from 0, for a step like the log's, to 1 for one about which it says nothing."""
        far, rare = self._distance(obs) / self.far - 1, self.rare - self._log_prob(obs, action)
        # A small excess is likely to be a gap between logged steps, and costs next to nothing.
        return far.maximum(rare / _NATS).nan_to_num(1).clamp(0, 1) ** 3
