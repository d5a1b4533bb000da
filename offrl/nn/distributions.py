"""Action distributions.

torch's own check their arguments on the host and share one generator among the members. These do
neither, and a member full of NaN still gives valid action indices.
"""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

from offrl.nn.members import Stream


def pick(values: Tensor, action: Tensor) -> Tensor:
    """Each sample's entry for its action: [M, B, A, ...], [M, B] -> [M, B, ...]."""
    rest = values.shape[3:]
    index = action.view(*action.shape, 1, *[1] * len(rest)).expand(*action.shape, 1, *rest)
    return values.gather(2, index).squeeze(2)


class Distribution(Protocol):
    @property
    def mode(self) -> Tensor: ...

    def sample(self, stream: Stream) -> Tensor: ...

    def log_prob(self, action: Tensor) -> Tensor: ...


@dataclass(frozen=True)
class Greedy:
    """Always the action of the highest value."""

    values: Tensor  # [M, B, A]

    @property
    def mode(self) -> Tensor:
        return self.values.argmax(-1)

    def sample(self, stream: Stream) -> Tensor:
        return self.mode

    def log_prob(self, action: Tensor) -> Tensor:
        return (action == self.mode).float().log()


@dataclass(frozen=True)
class Categorical:
    logits: Tensor  # [M, B, A]

    @property
    def mode(self) -> Tensor:
        return self.logits.argmax(-1)

    def sample(self, stream: Stream) -> Tensor:
        gumbel = -(-stream.uniform(*self.logits.shape[1:]).log()).log()
        return (self.logits + gumbel).argmax(-1)

    def log_prob(self, action: Tensor) -> Tensor:
        return pick(self.logits.log_softmax(-1), action)
