"""Where a learner draws its batches."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from offrl.data.spaces import Encoding, Spec
from offrl.nn import Members, Scaler

# What a learner must know about a step. Steps for which it is unknown are never drawn.
Needs = Literal["action", "next_obs", "next_action", "return_to_go"]
_ABSENT = torch.empty(0)


class Batch(NamedTuple):
    obs: Tensor  # [M, B, D] scaled
    action: Tensor  # [M, B] positions, or [M, B, A] within [-1, 1]
    reward: Tensor  # [M, B]
    next_obs: Tensor
    terminated: Tensor  # [M, B] true where nothing is to be bootstrapped
    # These two are there for a learner that needs them.
    next_action: Tensor = _ABSENT
    return_to_go: Tensor = _ABSENT


def decode(codes: Tensor, encoding: Encoding) -> Tensor:
    obs = codes.float()
    return obs if encoding == Encoding() else obs / encoding.divisor + encoding.shift


class Source(nn.Module):
    """Transitions on the device, drawn uniformly with replacement from each member's own."""

    sizes: Tensor  # [M, 1]

    def __init__(self, spec: Spec, members: Members, purpose: str) -> None:
        super().__init__()
        self.spec = spec
        self.stream = members.stream(purpose)
        self.scaler = Scaler(members, spec.obs_dim)

    def sample(self, size: int) -> Batch:
        return self.take(self.stream.integers(self.sizes, size))

    def take(self, index: Tensor) -> Batch:
        """Each member's transitions at `index` [M, B]."""
        raise NotImplementedError

    def _observe(self, codes: Tensor) -> Tensor:
        return self.scaler(decode(codes, self.spec.encoding))


def rows(table: Tensor, index: Tensor) -> Tensor:
    """[R, ...], [M, B] -> [M, B, ...]. Several times quicker on a CPU than `table[index]`."""
    return table.index_select(0, index.flatten()).unflatten(0, index.shape)
