"""The members of a pack, and their random numbers."""

import hashlib
import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

# SplitMix64's constants (Steele, Lea and Flood 2014), as signed integers.
_INCREMENT = 0x9E3779B97F4A7C15 - 2**64
_MIX = ((30, 0xBF58476D1CE4E5B9 - 2**64), (27, 0x94D049BB133111EB - 2**64))


class Stream(nn.Module):
    """One SplitMix64 generator per member. Every draw has the shape [M, *shape].

    A draw is a hash of a counter. So it does not depend on the other members or on the device, it
    can be captured in a CUDA graph, and a checkpoint needs one integer.
    """

    state: Tensor

    def __init__(self, state: Tensor) -> None:
        super().__init__()
        self.register_buffer("state", state)

    def bits(self, *shape: int) -> Tensor:
        count = math.prod(shape)
        steps = torch.arange(1, count + 1, device=self.state.device) * _INCREMENT
        value = self.state[:, None] + steps
        self.state.copy_(value[:, -1])
        for shift, factor in _MIX:
            value = value.bitwise_xor_(_shift_right(value, shift)).mul_(factor)
        return value.bitwise_xor_(_shift_right(value, 31)).view(-1, *shape)

    def integers(self, bound: Tensor | int, *shape: int) -> Tensor:
        """Uniform over 0 .. bound - 1."""
        return self.bits(*shape).remainder_(bound)

    def uniform(self, *shape: int) -> Tensor:
        """Strictly between 0 and 1, so logarithms stay finite."""
        return _shift_right(self.bits(*shape), 41).float().add_(0.5).mul_(2.0**-23)

    def normal(self, *shape: int) -> Tensor:
        return self.uniform(*shape).mul_(2).sub_(1).erfinv_().mul_(math.sqrt(2))


def _shift_right(value: Tensor, places: int) -> Tensor:
    """Shift in zeros, where torch would copy the sign bit."""
    return value.bitwise_right_shift(places).bitwise_and_((1 << (64 - places)) - 1)


class Members:
    """Independent trials that train side by side, each known here by its seed."""

    def __init__(self, seeds: Sequence[int], device: torch.device | str = "cpu") -> None:
        self.seeds = tuple(seeds)
        self.device = torch.device(device)
        self.initial_weights = self.stream("initial weights")

    def __len__(self) -> int:
        return len(self.seeds)

    def stream(self, purpose: str) -> Stream:
        """A fresh stream. Different purposes give unrelated numbers."""
        digests = (hashlib.sha256(f"{seed} {purpose}".encode()).digest() for seed in self.seeds)
        keys = [int.from_bytes(digest[:8], "little", signed=True) for digest in digests]
        return Stream(torch.tensor(keys, device=self.device))

    def full(self, value: float, *shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.full((len(self), *shape), value, dtype=dtype, device=self.device)
