"""Action distributions.

torch's own check their arguments on the host and share one generator among the members. These do
neither, and a member full of NaN still gives valid action indices.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from offrl.nn.members import Stream

_FORBIDDEN = -1e9  # finite, so that a weight of 0 removes it


def pick(values: Tensor, action: Tensor) -> Tensor:
    """Each sample's entry for its action: [M, B, A, ...], [M, B] -> [M, B, ...]."""
    rest = values.shape[3:]
    index = action.view(*action.shape, 1, *[1] * len(rest)).expand(*action.shape, 1, *rest)
    return values.gather(2, index).squeeze(2)


def one_hot(action: Tensor, choices: int) -> Tensor:
    return (action[..., None] == torch.arange(choices, device=action.device)).float()


def only_allowed(scores: Tensor, obs: Tensor, axis: int = -1) -> Tensor:
    """Scores of the actions along `axis`, at rock bottom where the end of `obs` forbids them."""
    allowed = obs[..., obs.shape[-1] - scores.shape[axis] :] > 0.5
    return torch.where(allowed.view(*allowed.shape, *[1] * (-1 - axis)), scores, _FORBIDDEN)


class Distribution(Protocol):
    @property
    def mode(self) -> Tensor: ...

    def sample(self, stream: Stream) -> Tensor: ...


@dataclass(frozen=True)
class Greedy:
    """Always the action of the highest value."""

    values: Tensor  # [M, B, A]

    @property
    def mode(self) -> Tensor:
        return self.values.argmax(-1)

    def sample(self, stream: Stream) -> Tensor:
        return self.mode

    @property
    def probs(self) -> Tensor:
        return one_hot(self.mode, self.values.shape[-1])


@dataclass(frozen=True)
class Categorical:
    logits: Tensor  # [M, B, A]

    @property
    def mode(self) -> Tensor:
        return self.logits.argmax(-1)

    def perturbed(self, stream: Stream) -> Tensor:
        """Scores whose order is that of draws without replacement (the Gumbel trick)."""
        return self.logits - (-stream.uniform(*self.logits.shape[1:]).log()).log()

    def sample(self, stream: Stream) -> Tensor:
        return self.perturbed(stream).argmax(-1)

    def log_prob(self, action: Tensor) -> Tensor:
        return pick(self.logits.log_softmax(-1), action)

    @property
    def probs(self) -> Tensor:
        return self.logits.softmax(-1)


@dataclass(frozen=True)
class Fixed:
    """One real-valued action, without noise."""

    mode: Tensor  # [M, B, A]

    def sample(self, stream: Stream) -> Tensor:
        return self.mode


@dataclass(frozen=True)
class Gaussian:
    """Independent in each dimension of the last axis."""

    mean: Tensor
    log_std: Tensor

    @property
    def mode(self) -> Tensor:
        return self.mean

    def sample(self, stream: Stream) -> Tensor:
        return self.mean + self.log_std.exp() * stream.normal(*self.mean.shape[1:])

    def log_density(self, value: Tensor) -> Tensor:
        """Of each dimension."""
        standard = (value - self.mean) * (-self.log_std).exp()
        return -0.5 * standard.square() - self.log_std - 0.5 * math.log(2 * math.pi)

    def log_prob(self, value: Tensor) -> Tensor:
        return self.log_density(value).sum(-1)

    def divergence(self, other: "Gaussian") -> Tensor:
        """KL(self, other) in each dimension."""
        log_ratio = self.log_std - other.log_std
        distance = (self.mean - other.mean) * (-other.log_std).exp()
        return 0.5 * ((2 * log_ratio).exp() + distance.square() - 1) - log_ratio


@dataclass(frozen=True)
class SquashedGaussian:
    """The tanh of a Gaussian."""

    inner: Gaussian

    @property
    def mode(self) -> Tensor:
        return self.inner.mean.tanh()

    def repeated(self, times: int) -> "SquashedGaussian":
        """[M, B, A] -> [M, B, times, A]"""
        mean, log_std = self.inner.mean[:, :, None], self.inner.log_std[:, :, None]
        return SquashedGaussian(Gaussian(mean.expand(-1, -1, times, -1), log_std))

    def sample(self, stream: Stream) -> Tensor:
        return self.inner.sample(stream).tanh()

    def sample_with_log_prob(self, stream: Stream) -> tuple[Tensor, Tensor]:
        raw = self.inner.sample(stream)
        action = raw.tanh()
        return action, self._log_prob(raw, action)

    def log_prob(self, action: Tensor, margin: float = 1e-6) -> Tensor:
        inside = action.clamp(margin - 1, 1 - margin)
        return self._log_prob((inside.log1p() - (-inside).log1p()) / 2, inside)

    def _log_prob(self, raw: Tensor, action: Tensor) -> Tensor:
        return (self.inner.log_density(raw) - (1 + 1e-6 - action.square()).log()).sum(-1)
