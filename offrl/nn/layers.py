"""Networks that hold one set of weights per member and apply them in one batched product."""

import copy
import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, leaky_relu_, silu

from offrl.nn.members import Members
from offrl.nn.products import affine, on_plain_cpu

_ALPHA, _SCALE = 1.6732632423543772, 1.0507009873554805  # SELU's
_LOWEST = torch.tensor(-_ALPHA * _SCALE)
_MANY = 2**13  # values of one member, from which six quick passes beat one slow one


class _Selu(torch.autograd.Function):
    """On a CPU, torch's own spends four times as long on its exponential as `exp2` does."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        below = x.clamp(max=0).mul_(1 / math.log(2)).exp2_()
        x.relu_().add_(below, alpha=_ALPHA)
        torch.add(_LOWEST, x, alpha=_SCALE, out=x)
        ctx.mark_dirty(x)
        ctx.save_for_backward(x)
        return x

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> Tensor:
        return torch.ops.aten.elu_backward(slope, _ALPHA, _SCALE, 1, True, *ctx.saved_tensors)


def _selu(x: Tensor) -> Tensor:
    return _Selu.apply(x) if on_plain_cpu(x) and x[0].numel() >= _MANY else torch.selu_(x)


Activation = Literal["selu", "relu", "leaky_relu", "swish", "normalized_relu"]
_ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "selu": _selu,
    "relu": torch.relu_,
    "leaky_relu": partial(leaky_relu_, negative_slope=0.1),
    "swish": silu,
    # The next layer can learn any gain, so LayerNorm needs none of its own.
    "normalized_relu": lambda x: layer_norm(x.relu_(), x.shape[-1:]),
}


def per_member(value: Tensor, like: Tensor) -> Tensor:
    """View one number per member so that it broadcasts over `like`."""
    return value.view(-1, *[1] * (like.ndim - 1))


def weights_each(module: nn.Module) -> int:
    """How many one member has."""
    return sum(each[0].numel() for each in module.parameters())


class Linear(nn.Module):
    """Weights [M, inputs, outputs] or [M, E, inputs, outputs], started as the papers start them."""

    def __init__(self, members: Members, shape: tuple[int, ...], activation: Activation) -> None:
        super().__init__()
        *ensemble, inputs, outputs = shape
        draw = members.initial_weights
        if activation in ("selu", "swish"):
            weight = draw.normal(*shape) * (1 if activation == "selu" else 0.5)
            bias = members.full(0, *ensemble, 1, outputs)
        else:
            weight, bias = 2 * draw.uniform(*shape) - 1, 2 * draw.uniform(*ensemble, 1, outputs) - 1
        self.weight = nn.Parameter(weight / inputs**0.5)
        self.bias = nn.Parameter(bias / inputs**0.5)

    def forward(self, x: Tensor, frozen: bool = False) -> Tensor:
        """[M, B, inputs], or [M * E, B, inputs] for an ensemble."""
        weight, bias = self.weight.flatten(0, -3), self.bias.flatten(0, -3)
        return affine(x, weight.detach(), bias.detach()) if frozen else affine(x, weight, bias)


class MLP(nn.Module):
    """[M, B, inputs] -> [M, B, *outputs].

    An ensemble gives [M, E, B, *outputs], from shared inputs or from its own, [M, E, B, inputs].
    """

    def __init__(
        self,
        members: Members,
        inputs: int,
        hidden: Sequence[int],
        outputs: int | tuple[int, ...],
        activation: Activation = "selu",
        ensemble: int | None = None,
        first: Activation | None = None,
    ) -> None:
        """`first` is the first layer's activation, if that is another."""
        super().__init__()
        self.outputs = (outputs,) if isinstance(outputs, int) else outputs
        self.ensemble = ensemble
        self.activations = [_ACTIVATIONS[each] for each in (first or activation, activation)]
        sizes = pairwise([inputs, *hidden, math.prod(self.outputs)])
        shapes = [(ensemble, *size) if ensemble else size for size in sizes]
        self.hidden = nn.ModuleList(Linear(members, shape, activation) for shape in shapes[:-1])
        self.last = Linear(members, shapes[-1], activation)

    def features(self, x: Tensor, frozen: bool = False) -> Tensor:
        for depth, layer in enumerate(self.hidden):
            x = self.activations[min(depth, 1)](layer(x, frozen))
        return x

    def forward(self, x: Tensor, frozen: bool = False) -> Tensor:
        """With `frozen`, no gradient reaches the weights."""
        if self.ensemble:
            x = (x if x.ndim == 4 else x[:, None].expand(-1, self.ensemble, -1, -1)).flatten(0, 1)
        y = self.last(self.features(x, frozen), frozen).unflatten(-1, self.outputs)
        return y.unflatten(0, (-1, self.ensemble)) if self.ensemble else y


class Target(nn.Module):
    """A copy of a network that takes no gradient.

    With a `period`, the loop overwrites it after that many updates. Without, it is told to `track`.
    """

    def __init__(self, original: nn.Module, period: int | None = None) -> None:
        super().__init__()
        self.period = period
        self.network: Any = copy.deepcopy(original).requires_grad_(False)
        self.pairs = list(zip(self.network.parameters(), original.parameters(), strict=True))

    def forward(self, *inputs: Any) -> Any:
        return self.network(*inputs)

    @torch.no_grad()
    def overwrite(self) -> None:
        for own, original in self.pairs:
            own.copy_(original)

    @torch.no_grad()
    def track(self, rate: Tensor) -> None:
        for own, original in self.pairs:
            own.addcmul_(original - own, per_member(rate, own))


class Scaler(nn.Module):
    """Standardises [M, B, D] with each member's own statistics. Starts as the identity."""

    mean: Tensor
    spread: Tensor

    def __init__(self, members: Members, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", members.full(0, 1, size))
        self.register_buffer("spread", members.full(1, 1, size))

    def fit(self, mean: Tensor, spread: Tensor) -> None:
        """A column that is constant, as far as 32 bits can tell, is only shifted."""
        self.mean.copy_(mean)
        self.spread.copy_(torch.where(spread > 2e-7 * mean.abs() + 1e-20, spread, 1))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.spread

    def undo(self, x: Tensor) -> Tensor:
        return x * self.spread + self.mean


def _softplus(x: Tensor) -> Tensor:
    # torch's own rounds the tail of a tensor differently, so a member would feel its neighbours.
    return torch.where(x > 20, x, x.clamp(max=20).exp().log1p())


class SoftBounds(nn.Module):
    """Keeps [M, ..., size] smoothly between limits that are learned too."""

    def __init__(self, members: Members, size: int, low: float, high: float) -> None:
        super().__init__()
        self.low = nn.Parameter(members.full(low, size))
        self.high = nn.Parameter(members.full(high, size))

    def forward(self, x: Tensor) -> Tensor:
        low, high = (each.view(len(x), *[1] * (x.ndim - 2), -1) for each in (self.low, self.high))
        return low + _softplus(high - _softplus(high - x) - low)

    def width(self) -> Tensor:
        return (self.high - self.low).mean(1, keepdim=True)
