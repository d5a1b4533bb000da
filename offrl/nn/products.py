"""The batched product behind every layer, by the quickest route for the device."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

_LARGE = 2**22  # multiplications in one member's product, above which a call per member pays
_NARROW = 12  # outputs, below which MKL is slow
_ZEN_5 = 26  # its "cpu family"
_WIDE = 128  # inputs and outputs, from which a product repays its casts to 16 bits


@dataclass
class _Precision:
    """Of wide products. Weights, losses and all else keep 32 bits."""

    kind: torch.dtype = torch.float32

    @property
    def loss_scale(self) -> float:
        """float16 would round small gradients to zero."""
        return 256 if self.kind == torch.float16 else 1


precision = _Precision()


def affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """[M, B, I] @ [M, I, O] + [M, 1, O]. The route never depends on M, so neither do the bits."""
    if precision.kind != torch.float32 and min(weight.shape[1:]) >= _WIDE:
        return torch.bmm(x.to(precision.kind), weight.to(precision.kind)) + bias
    if on_plain_cpu(x) and _route(x, weight) is not _batched:
        return _Product.apply(x, weight, bias)
    return torch.baddbmm(bias, x, weight)


def on_plain_cpu(x: Tensor) -> bool:
    """Not while a policy is being exported, which needs the usual operations."""
    return x.is_cpu and not torch.compiler.is_compiling()


def _route(left: Tensor, right: Tensor) -> Callable[[Tensor, Tensor, Tensor | None], Tensor]:
    rows, inner, columns = *left.shape[1:], right.shape[2]
    if columns == 1:
        return _one_by_one
    if inner == 1:
        return _outer
    if columns < _NARROW and min(rows, inner) >= 4 * _NARROW:
        return _turned
    large = min(rows, inner, columns) >= 96 and rows * inner * columns >= _LARGE
    return _by_onednn if large and _mkl_is_throttled() else _batched


def _batched(left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
    return torch.bmm(left, right) if bias is None else torch.baddbmm(bias, left, right)


def _one_by_one(left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
    """MKL takes a slower path for a batch of matrix-vector products, and rounds it differently."""
    product = left.new_empty(*left.shape[:2], 1)
    for one, other, out in zip(left, right, product, strict=True):
        torch.mm(one, other, out=out)
    return product if bias is None else product.add_(bias)


def _outer(left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
    """Left to itself, torch may lay this out by columns, which slows all that follows."""
    product = torch.mul(left, right, out=left.new_empty(*left.shape[:2], right.shape[2]))
    return product if bias is None else product.add_(bias)


def _turned(left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
    """MKL is three times as quick with few rows as with few columns."""
    product = torch.bmm(right.mT.contiguous(), left.mT).mT
    if bias is None:
        return product.contiguous()
    return torch.add(product, bias, out=left.new_empty(product.shape))


def _by_onednn(left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
    linear = torch.ops.mkldnn._linear_pointwise.default
    parts = zip(left, right.mT, [None] * len(left) if bias is None else bias[:, 0], strict=True)
    return torch.stack([linear(*part, "none", [], "") for part in parts])


@cache
def _mkl_is_throttled() -> bool:
    """MKL leaves AVX-512 unused on AMD processors. From Zen 5 on, that halves its speed."""
    if sys.platform != "linux" or torch.backends.cpu.get_cpu_capability() != "AVX512":
        return False
    family = re.search(r"AuthenticAMD\ncpu family\s*: (\d+)", Path("/proc/cpuinfo").read_text())
    return torch.backends.mkldnn.is_available() and bool(family and int(family[1]) >= _ZEN_5)


class _Product(torch.autograd.Function):
    """Its backward pass is made of itself, so it can be differentiated twice."""

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(left, right)
        return _route(left, right)(left, right, bias)

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        left, right = ctx.saved_tensors
        wanted = ctx.needs_input_grad
        return (
            _Product.apply(slope, right.mT, None) if wanted[0] else None,
            _Product.apply(left.mT, slope, None) if wanted[1] else None,
            slope.sum(1, keepdim=True) if wanted[2] else None,
        )
