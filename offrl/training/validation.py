"""Early stopping, member by member."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from offrl.training.source import Batch, Source

SHUFFLE = 2_654_435_761  # a prime above any size, so multiplying by it permutes the rows


class Holdout:
    """Splits a source's transitions: a fifth of them, and at most `limit`, are held out."""

    def __init__(self, data: Source, limit: int) -> None:
        self.data, self.limit = data, limit
        self.count = (data.sizes // 5 + 1).clamp(max=limit)

    def _take(self, place: Tensor) -> Batch:
        return self.data.take(place * SHUFFLE % self.data.sizes)

    def sample(self, size: int) -> Batch:
        remaining = (self.data.sizes - self.count).clamp(min=1)
        return self._take(self.count + self.data.stream.integers(remaining, size))

    def held_out(self) -> Batch:
        """Always `limit` rows, so those of a small dataset repeat."""
        return self._take(torch.arange(self.limit, device=self.count.device) % self.count)


@torch.no_grad()
def keep(best: nn.Module, latest: nn.Module, improved: Tensor) -> None:
    """Copy the weights of the members [M, 1], or of their networks [M, E], that improved."""
    for kept, new in zip(best.parameters(), latest.parameters(), strict=True):
        mask = improved.view(*improved.shape, *[1] * (new.ndim - 2))
        kept.copy_(torch.where(mask, new, kept))


class Best(nn.Module):
    """The weights with which a network has had its lowest error so far."""

    error: Tensor

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network: Any = copy.deepcopy(network).requires_grad_(False)
        weight = next(network.parameters())
        self.register_buffer("error", weight.new_full((len(weight), 1), torch.inf))

    def offer(self, network: nn.Module, error: Tensor) -> None:
        improved = error < self.error
        keep(self.network, network, improved)
        self.error.copy_(torch.where(improved, error, self.error))
