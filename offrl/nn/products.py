"""The batched product behind every layer, by the quickest route for the device."""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

_LARGE = 2**21  # multiplications in one member's product, above which a call per member pays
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
    if not x.is_cpu or torch.compiler.is_compiling():
        return torch.baddbmm(bias, x, weight)
    # MKL takes a slower path for a batch of matrix-vector products, and rounds it differently.
    if weight.shape[2] == 1 or _suits_onednn(x, weight):
        return _OneByOne.apply(x, weight, bias)
    return torch.baddbmm(bias, x, weight)


@cache
def _mkl_is_throttled() -> bool:
    """MKL leaves AVX-512 unused on AMD processors, where oneDNN is twice as fast."""
    return (
        sys.platform == "linux"
        and torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and "AuthenticAMD" in Path("/proc/cpuinfo").read_text()
    )


def _suits_onednn(left: Tensor, right: Tensor) -> bool:
    sizes = (*left.shape[1:], right.shape[2])
    return min(sizes) >= 96 and sizes[0] * sizes[1] * sizes[2] >= _LARGE and _mkl_is_throttled()


class _OneByOne(torch.autograd.Function):
    """Its backward pass is made of itself, so it can be differentiated twice."""

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(left, right)
        if _suits_onednn(left, right):
            linear = torch.ops.mkldnn._linear_pointwise.default
            biases = [None] * len(left) if bias is None else bias[:, 0]
            parts = zip(left, right.mT, biases, strict=True)
            return torch.stack([linear(*part, "none", [], "") for part in parts])
        if left.shape[2] == 1:
            # Left to itself, torch may lay this out by columns, which slows all that follows.
            product = torch.mul(left, right, out=left.new_empty(*left.shape[:2], right.shape[2]))
        else:
            product = torch.stack([a @ b for a, b in zip(left, right, strict=True)])
        return product if bias is None else product.add_(bias)

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        left, right = ctx.saved_tensors
        wanted = ctx.needs_input_grad
        return (
            _OneByOne.apply(slope, right.mT, None) if wanted[0] else None,
            _OneByOne.apply(left.mT, slope, None) if wanted[1] else None,
            slope.sum(1, keepdim=True) if wanted[2] else None,
        )
