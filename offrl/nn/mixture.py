"""Amounts as real logs have them: skewed, bounded, in whole steps, or often exactly the same."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

from offrl.nn.members import Stream

_NEVER = -1e4


@dataclass(frozen=True)
class Mixture:
    """For each of C columns, K logistic parts and then a point mass at `anchor`.

    As in PixelCNN++ (arXiv:1701.05517), a value stands for a bin of width `step`, and the first
    and the last bin take in the tails. All tensors broadcast over the leading axes.
    """

    logits: Tensor  # [..., K + 1, C]
    centre: Tensor  # [..., K, C]
    scale: Tensor
    anchor: Tensor  # [..., C], like the next four
    low: Tensor
    high: Tensor
    step: Tensor
    whole: Tensor  # true where only multiples of `step` occur
    mixing: Tensor | None = None  # [..., C, C] makes the columns' draws go together

    def _standard(self, value: Tensor) -> Tensor:
        return (value[..., None, :] - self.centre) / self.scale

    def at_anchor(self, value: Tensor) -> Tensor:
        return (value - self.anchor).abs() < torch.where(self.whole, 0.5, 0.05) * self.step

    def log_probs(self, value: Tensor) -> Tensor:
        """Of each column's bin: [..., C]."""
        middle, width = self._standard(value), self.step[..., None, :] / self.scale
        below_top = (value < self.high - self.step / 2)[..., None, :]
        above_bottom = (value > self.low + self.step / 2)[..., None, :]
        parts = (
            logsigmoid(middle + width / 2) * below_top
            + logsigmoid(-middle + width / 2) * above_bottom
            + (-(-width).expm1()).log() * (below_top & above_bottom)
        )
        point = (_NEVER * ~self.at_anchor(value))[..., None, :].expand_as(parts[..., :1, :])
        return (self.logits.log_softmax(-2) + torch.cat([parts, point], -2)).logsumexp(-2)

    def sides(self, value: Tensor, slack: Tensor) -> tuple[Tensor, Tensor]:
        """The chances of a draw of at least `value - slack`, and of at most `value + slack`."""
        weights = self.logits.softmax(-2)

        def reaching(sign: int, first: Tensor, last: Tensor) -> Tensor:
            bound = value - sign * slack
            point = (sign * (self.anchor - bound) >= 0)[..., None, :]
            parts = (-sign * self._standard(bound)).sigmoid()
            chances = torch.cat([parts, point.expand_as(parts[..., :1, :])], -2)
            within = (weights * chances).sum(-2) * (sign * (last - bound) >= 0)
            return torch.where(sign * (first - bound) >= 0, 1, within)

        return reaching(1, self.low, self.high), reaching(-1, self.high, self.low)

    def normal_scores(self, value: Tensor) -> Tensor:
        """Standard normal where the value is drawn from the parts, and 0 at the anchor."""
        below = (self.logits[..., :-1, :].softmax(-2) * self._standard(value).sigmoid()).sum(-2)
        return torch.special.ndtri(below.clamp(1e-3, 1 - 1e-3)) * ~self.at_anchor(value)

    @property
    def mean(self) -> Tensor:
        """Of an amount that is not whole."""
        rise = softplus(-self._standard(self.low)) - softplus(-self._standard(self.high))
        parts = self.low[..., None, :] + self.scale * rise
        return (self.logits.softmax(-2) * self._with_anchor(parts)).sum(-2)

    @property
    def mode(self) -> Tensor:
        """The amount without its noise. Overlapping parts have no one peak, so it is the mean."""
        return self._rounded(self.mean)

    def sample(self, stream: Stream) -> Tensor:
        if not self.logits.shape[-1]:  # as where every observation is a category
            return self.centre[..., 0, :]
        normal = stream.normal(*self.logits.shape[1:-2], 2, self.logits.shape[-1])
        if self.mixing is not None:
            normal = (normal.flatten(-3, -2) @ self.mixing).view_as(normal)
        which, where = ((1 + (normal / 2**0.5).erf()) / 2).clamp(1e-7, 1 - 1e-7).split(1, -2)
        passed = which > self.logits.softmax(-2).cumsum(-2)[..., :-1, :]
        drawn = self.centre + self.scale * (where / (1 - where)).log()
        return self._rounded(self._with_anchor(drawn).gather(-2, passed.sum(-2, True))[..., 0, :])

    def _with_anchor(self, parts: Tensor) -> Tensor:
        return torch.cat([parts, self.anchor[..., None, :].expand_as(parts[..., :1, :])], -2)

    def _rounded(self, value: Tensor) -> Tensor:
        rounded = self.low + ((value - self.low) / self.step).round() * self.step
        return torch.where(self.whole, rounded, value).maximum(self.low).minimum(self.high)
