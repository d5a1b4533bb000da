"""How far a step lies from what the log shows.

Networks can agree and all be wrong about what they never saw, so the distance is measured on the
log itself: in the observation, in the latest actions, and against the edge of each column.
Each measure is an excess: at most 0 for a step like the log's, and from 1 for one about which it
says nothing. Observations are encoded but not scaled, [M, n, D].
"""

import torch
from torch import Tensor, nn

from offrl.models.clone import Clone
from offrl.models.crossfit import spread_out
from offrl.models.world import World
from offrl.nn import Members, Mixture, Scaler
from offrl.training import Batch, Source

_AMOUNTS = 1024  # landmarks among the actions
_BLOCK, _PROBES, _CHUNK, _CELLS = 64, 4096, 128, 2**22
_USUAL = 0.99  # the share of unseen logged steps that count as wholly within the log
_NEAR, _SLACK = 0.1, 0.05  # standard deviations of an observation and of an action: never far
_COMMON = 0.1  # an action to which the clone gives this chance is never rare
_RUNGS = 4  # between an unusual action and the rarest
# So many values at a column's edge show a real limit, and so many missing actions a real rule.
_EVIDENCE = 5
_RIM = 0.002  # the share of a column's values that lie near its edge
_FINE, _OFF_CENTRE = 1000, 0.3819  # cells a standard deviation, whose borders miss round numbers
NO_KEY = 2**63 - 1


class _Region(nn.Module):
    """Where some columns of the logged observations, or of its actions, lie."""

    landmarks: Tensor  # [M, L, C]
    far: Tensor  # [M, 1]

    def __init__(self, members: Members, columns: Tensor, landmarks: int) -> None:
        super().__init__()
        self.columns, self.scaler = columns, Scaler(members, len(columns))
        self.register_buffer("landmarks", members.full(0, landmarks, len(columns)))
        self.register_buffer("far", members.full(1, 1))

    def fit(self, scaler: Scaler, seen: Tensor, unseen: Tensor) -> None:
        self.scaler.fit(scaler.mean[:, :, self.columns], scaler.spread[:, :, self.columns])
        for own, points in zip(self.landmarks, self.point(seen), strict=True):
            # Near copies count once, so that the rare states are kept.
            distinct = (points * 2 / _NEAR).round().unique(dim=0) * _NEAR / 2
            own.copy_(distinct[spread_out(self.columns.new_tensor(len(distinct)), len(own))])
        usual = self._distance(unseen[:, :_PROBES]).quantile(_USUAL, 1, keepdim=True)
        self.far.copy_(usual.clamp(min=_NEAR))

    def point(self, obs: Tensor) -> Tensor:
        return self.scaler(obs.index_select(-1, self.columns))

    @torch.no_grad()
    def _nearest(self, points: Tensor) -> Tensor:
        norms, found = self.landmarks.square().sum(-1)[:, None], []
        for chunk in points.split(_CHUNK if points.is_cpu else _CHUNK**2, 1):
            table = torch.baddbmm(norms, chunk, self.landmarks.mT, alpha=-2)
            # `argmin` is many times slower than `amin`, so that finds the block first.
            blocks = table.unflatten(-1, (_BLOCK, -1))
            place = blocks.amin(-2).argmin(-1, keepdim=True)
            row = blocks.take_along_dim(place[..., None], -1).argmin(-2)
            found.append(row * blocks.shape[-1] + place)
        return self.landmarks.take_along_dim(torch.cat(found, 1), 1)

    def _distance(self, obs: Tensor) -> Tensor:
        points = self.point(obs)
        return (points - self._nearest(points)).norm(dim=2)  # -1 fails on torch 2.11's meta device

    def forward(self, obs: Tensor) -> Tensor:
        """1 at twice the distance that is usual."""
        return self._distance(obs) / self.far - 1


class _Ladder(nn.Module):
    """How rare a chance is among those of the logged actions.

    It goes by rank, since a fitted density has tails where a rule stops dead, and the reverse.
    """

    rungs: Tensor  # [M, 1, kinds, _RUNGS + 1] surprises, from an unusual action's to the rarest

    def __init__(self, members: Members, kinds: int) -> None:
        super().__init__()
        self.register_buffer("rungs", members.full(0, 1, kinds, _RUNGS + 1))

    def fit(self, chances: Tensor) -> None:
        """[M, n, kinds]"""
        unusual = max(2, (1 - _USUAL) * chances.shape[1] / chances.shape[2] ** 0.5)
        ranks = [round(unusual ** (1 - rung / _RUNGS)) - 1 for rung in range(_RUNGS + 1)]
        rare = chances.sort(1).values[:, [min(each, chances.shape[1] - 1) for each in ranks]]
        self.rungs.copy_(_surprise(rare.clamp(1e-6, _COMMON)).mT[:, None])

    def forward(self, chances: Tensor) -> Tensor:
        """1 for one that is rarer than any in the log, and slowly more for one far rarer."""
        beyond = _surprise(chances)[..., None] - self.rungs
        climbed = (beyond[..., :-1] / self.rungs.diff().clamp(min=0.1)).clamp(0, 1).mean(-1)
        return (climbed + beyond[..., -1].relu().log1p()).amax(-1)


def _surprise(chance: Tensor) -> Tensor:
    return -(chance + 1e-20).log()


class Territory(nn.Module):
    states: Tensor  # [M, rows] the sorted keys of the logged observations
    pairs: Tensor  # and of those with their actions
    slack: Tensor  # [M, 1, A]
    leeway: Tensor  # [M, 1] above 1 where the envelope is too tight for unseen steps
    edges: Tensor  # [M, 1, 2 C] of the amounts and of their negatives, or infinite at a real limit
    rims: Tensor  # where the values near each edge begin

    def __init__(
        self, world: World, clone: Clone, members: Members, rows: int, landmarks: int
    ) -> None:
        """It looks at no more than `rows` of the log."""
        super().__init__()
        self.models, spec, layout = (world, clone), world.spec, world.layout  # their owner saves
        self.rows = min(rows, max(landmarks, _CELLS // spec.obs_dim))
        present, actions = (
            torch.arange(size, device=members.device) for size in (layout.size, spec.num_actions)
        )
        # Each action may be usual where a run of them is not, and delayed effects add up.
        self.regions = nn.ModuleList(
            _Region(members, each, landmarks)
            for each in (present, layout.earlier_actions)
            if len(each)
        )
        # An amount between two usual ones is usual, if it is ever taken.
        self.amounts_taken = None if clone.discrete else _Region(members, actions, _AMOUNTS)
        self.ladder = _Ladder(members, 1 if clone.discrete else 2 * spec.num_actions)
        self.salt = Members([0], members.device).stream("states").bits(layout.size) >> 8
        for name in ("states", "pairs"):
            keys = members.full(0, self.rows if clone.discrete else 0, dtype=torch.int64)
            self.register_buffer(name, keys)
        self.register_buffer("slack", members.full(0, 1, spec.num_actions))
        self.register_buffer("leeway", members.full(1, 1))
        for name in ("edges", "rims"):
            self.register_buffer(name, members.full(0, 1, 2 * len(layout.amounts)))

    @torch.no_grad()
    def fit(self, learned: Source, unseen: Batch) -> None:
        """`learned` holds the steps from which the models learned. `unseen` is not scaled."""
        (world, clone), seen = self.models, learned.take(spread_out(learned.sizes, self.rows))
        obs = learned.scaler.undo(seen.obs)
        repeated = torch.arange(self.rows, device=obs.device) >= learned.sizes
        for region in self.regions.children():
            region.fit(world.scaler, obs, unseen.obs)  # type: ignore[operator]
        if self.amounts_taken:
            self.amounts_taken.fit(world.action_scaler, seen.action, unseen.action)
            self.slack.copy_(_SLACK * unseen.action.std(1, keepdim=True))
            beyond = self._past_envelope(unseen.obs, unseen.action) * self.leeway
            self.leeway.copy_(beyond.quantile(1 - _RIM, 1, keepdim=True).clamp(min=1))
        else:
            keys = self.key(obs)
            for table, own in ((self.states, keys), (self.pairs, keys + seen.action)):
                table.copy_(own.masked_fill(repeated, NO_KEY).sort().values)
        size = _CELLS // clone.spec.num_actions
        chunks = zip(unseen.obs.split(size, 1), unseen.action.split(size, 1), strict=True)
        self.ladder.fit(torch.cat([self._chances(*chunk) for chunk in chunks], 1))

        moves = world.moves
        edges = torch.cat([-moves.low - moves.step / 2, moves.high - moves.step / 2], -1)[:, 0]
        values = self._signed(obs).masked_fill(repeated[..., None], -torch.inf)
        real = (values > edges).sum(1, keepdim=True) >= _EVIDENCE
        self.edges.copy_(edges.masked_fill(real, torch.inf))
        rank = (_RIM * learned.sizes.clamp(max=self.rows)).long()[..., None]
        self.rims.copy_(values.sort(1, descending=True).values.take_along_dim(rank, 1))

    def _signed(self, obs: Tensor) -> Tensor:
        amounts = obs.index_select(-1, self.models[0].layout.amounts)
        return torch.cat([-amounts, amounts], -1)

    def key(self, obs: Tensor) -> Tensor:
        """The same for observations that are the same."""
        point = self.regions[0].point(obs.flatten(1, -2))  # type: ignore[operator]
        keys = ((point * _FINE + _OFF_CENTRE).floor().long() * self.salt).sum(-1)
        return keys.view(obs.shape[:-1])

    def _chances(self, obs: Tensor, action: Tensor) -> Tensor:
        """[M, n, kinds]: of the choice, or of an amount as high and as low in each column."""
        varied = self.models[1].varied_on_raw(obs)
        if isinstance(varied, Mixture):
            return torch.cat(varied.sides(action, self.slack), -1)
        # A network smooths over a rule that holds in one state alone. Counts do not.
        chance, keys = varied.log_prob(action).exp(), self.key(obs)
        expected = chance * _count(self.states, keys)
        shunned = (expected >= _EVIDENCE) & (_count(self.pairs, keys + action) == 0)
        return (chance * ~shunned)[..., None]

    def of_state(self, obs: Tensor) -> Tensor:
        """[M, n]"""
        return torch.stack([region(obs) for region in self.regions]).amax(0)

    def of_action(self, obs: Tensor, action: Tensor) -> Tensor:
        rarity = self.ladder(self._chances(obs, action))
        if self.amounts_taken:
            excesses = [rarity, self.amounts_taken(action), self._past_envelope(obs, action)]
            return torch.stack(excesses).amax(0)
        return rarity

    def _past_envelope(self, obs: Tensor, action: Tensor) -> Tensor:
        clone = self.models[1]
        assert clone.envelope
        return clone.envelope(clone.own(obs), action, self.slack).amax(-1) / self.leeway

    def of_rim(self, obs: Tensor) -> Tensor:
        """1 at the edge of a column's logged values."""
        excess = (self._signed(obs) - self.rims) / (self.edges - self.rims).clamp(min=1e-6)
        return nn.functional.pad(excess.clamp(max=2), (1, 0)).amax(-1)

    def edge(self, obs: Tensor) -> Tensor:
        """[M, n] which edge of the logged values an observation has reached, or 0 for none."""
        return nn.functional.pad(self._signed(obs) > self.edges, (1, 0)).byte().argmax(-1)

    def hazard(self, obs: Tensor, action: Tensor | None) -> Tensor:
        """[M, n] the chance that the step leaves what the log shows."""
        excess = self.of_state(obs)
        if action is not None:
            excess = excess.maximum(self.of_action(obs, action))
        # A small excess is likely to be a gap between logged steps, and costs next to nothing.
        return excess.nan_to_num(1).clamp(0, 1) ** 3


def _count(ordered: Tensor, keys: Tensor) -> Tensor:
    return torch.searchsorted(ordered, keys, right=True) - torch.searchsorted(ordered, keys)
