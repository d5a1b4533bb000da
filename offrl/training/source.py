"""Where a learner draws its batches."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from offrl.data.spaces import Encoding, Spec
from offrl.nn import Members, Scaler

# What a learner must know about a step. Steps for which it is unknown are never drawn.
Needs = Literal["action", "next_obs", "next_action", "return_to_go", "closing", "time_left"]
_ABSENT = torch.empty(0)
_CHUNK = 2048


class Batch(NamedTuple):
    obs: Tensor  # [M, B, D] scaled
    action: Tensor  # [M, B] positions, or [M, B, A] within [-1, 1]
    reward: Tensor  # [M, B]
    next_obs: Tensor
    terminated: Tensor  # [M, B] true where nothing is to be bootstrapped
    # These are there for a learner that needs them.
    next_action: Tensor = _ABSENT
    return_to_go: Tensor = _ABSENT
    closing: Tensor = _ABSENT  # [M, B] true where an episode's time is up
    time_left: Tensor = _ABSENT  # [M, B] the steps until it is, with this one. It may be infinite


class Summary(NamedTuple):
    mean: Tensor  # [M, 1, K], like the others
    spread: Tensor
    low: Tensor
    high: Tensor


def decode(codes: Tensor, encoding: Encoding) -> Tensor:
    obs = codes.float()
    return obs if encoding == Encoding() else obs / encoding.divisor + encoding.shift


class Source(nn.Module):
    """Transitions on the device, drawn uniformly with replacement from each member's own."""

    sizes: Tensor  # [M, 1]
    reward_shift: float = 0  # taken off the rewards before they are divided
    held_out: "Source"  # there for a learner that `wants_held_out`

    def __init__(self, spec: Spec, members: Members, purpose: str) -> None:
        super().__init__()
        self.spec = spec
        self.stream = members.stream(purpose)
        self.scaler = Scaler(members, spec.obs_dim)
        self.reward_unit = members.full(1, 1)  # batches hold rewards divided by this

    def sample(self, size: int) -> Batch:
        return self.take(self.stream.integers(self.sizes, size))

    def take(self, index: Tensor) -> Batch:
        """Each member's transitions at `index` [M, B]."""
        raise NotImplementedError

    def _scaled(self, stored: Batch) -> Batch:
        return stored._replace(
            obs=self.scaler(stored.obs),
            next_obs=self.scaler(stored.next_obs),
            reward=stored.reward / self.reward_unit,
        )

    @torch.no_grad()
    def summary(self, columns: Callable[[Batch], Tensor]) -> Summary:
        """Of `columns` [M, B, K] over each member's transitions. Not for a captured update."""
        parts = []
        for first in range(0, int(self.sizes.max()), _CHUNK):
            index = torch.arange(first, first + _CHUNK, device=self.sizes.device)
            values = columns(self.take(index % self.sizes)).double()
            counted = values * (index < self.sizes)[..., None]
            parts.append([counted.sum(1), counted.square().sum(1), values.amin(1), values.amax(1)])
        sums, squares, lows, highs = zip(*parts, strict=True)
        mean, mean_square = sum(sums) / self.sizes, sum(squares) / self.sizes
        spread = (mean_square - mean.square()).clamp(min=0).sqrt()
        found = (mean, spread, torch.stack(lows).amin(0), torch.stack(highs).amax(0))
        return Summary(*(each[:, None].float() for each in found))

    @torch.no_grad()
    def find(self, condition: Callable[[Batch], Tensor]) -> list[Tensor]:
        """Each member's steps at which `condition` [M, B] holds. Not for a captured update."""
        steps = torch.arange(int(self.sizes.max()), device=self.sizes.device)
        holds = [condition(self.take(part % self.sizes)) for part in steps.split(_CHUNK)]
        return [steps[own] for own in torch.cat(holds, 1) & (steps < self.sizes)]

    def can_end(self) -> Tensor:
        """[M, 1] whether any transition terminates."""
        return self.summary(lambda batch: batch.terminated[..., None]).high[..., 0] > 0

    def reward_range(self) -> tuple[Tensor, Tensor]:
        """[M, 1] each. Where episodes can end it covers 0, the reward from then on."""
        seen, can_end = self.summary(lambda batch: batch.reward[..., None]), self.can_end()
        low, high = seen.low[..., 0], seen.high[..., 0]
        return torch.where(can_end, low.clamp(max=0), low), torch.where(
            can_end, high.clamp(min=0), high
        )


def rows(table: Tensor, index: Tensor) -> Tensor:
    """[R, ...], [M, B] -> [M, B, ...]. Several times quicker on a CPU than `table[index]`."""
    return table.index_select(0, index.flatten()).unflatten(0, index.shape)
