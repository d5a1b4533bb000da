"""Trust-region policy optimisation (Schulman et al. 2015, arXiv:1502.05477), member by member.

The members' objectives are separate, so one derivative of their sum gives each member its own.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from offrl.nn import Gaussian

_DAMPING, _SHRINK, _TRIES = 0.1, 0.8, 10


def generalised_advantages(error: Tensor, terminated: Tensor, decay: Tensor) -> Tensor:
    """Decaying sums of the TD errors [M, T, B] that follow within the same episode."""
    following, sums = torch.zeros_like(error[:, 0]), []
    for step in reversed(range(error.shape[1])):
        following = error[:, step] + decay * following * ~terminated[:, step]
        sums.append(following)
    return torch.stack(sums[::-1], 1)


def _dot(left: Tensor, right: Tensor) -> Tensor:
    return (left * right).sum(1, keepdim=True)


def conjugate_gradient(
    multiply: Callable[[Tensor], Tensor], target: Tensor, steps: int = 10
) -> Tensor:
    """Solve multiply(x) = target for each member: [M, P]."""
    solution, residual, direction = torch.zeros_like(target), target, target
    size = _dot(residual, residual)
    for _ in range(steps):
        image = multiply(direction)
        length = size / _dot(direction, image).clamp(min=1e-30)
        solution, residual = solution + length * direction, residual - length * image
        size, before = _dot(residual, residual), size
        direction = residual + size / before.clamp(min=1e-30) * direction
    return solution


def trust_region_step(
    weights: Sequence[Tensor],
    policy: Callable[[], Gaussian],
    action: Tensor,
    advantage: Tensor,
    limit: Tensor,
) -> tuple[Tensor, Tensor]:
    """Change `weights` in place. Gives the gain and the divergence [M, 1] of the step taken.

    As in NeoRL, the divergence is KL(new, old), averaged over the action's dimensions.
    """

    def flat(tensors: Sequence[Tensor]) -> Tensor:
        return torch.cat([each.flatten(1) for each in tensors], 1)

    def slope(total: Tensor, create_graph: bool = False) -> Tensor:
        return flat(
            torch.autograd.grad(total.sum(), weights, retain_graph=True, create_graph=create_graph)
        )

    def assign(vector: Tensor) -> None:
        parts = vector.split([each[0].numel() for each in weights], 1)
        for weight, part in zip(weights, parts, strict=True):
            weight.copy_(part.reshape(weight.shape))

    def judge(new: Gaussian) -> tuple[Tensor, Tensor]:
        ratio = (new.log_prob(action) - old_log_prob).exp()
        gain = ((ratio - 1) * advantage).mean(1, keepdim=True)
        return gain, new.divergence(old).mean((1, 2))[:, None]

    current = policy()
    old = Gaussian(current.mean.detach(), current.log_std.detach())
    old_log_prob = old.log_prob(action)
    gain, divergence = judge(current)
    divergence_slope = slope(divergence, create_graph=True)

    def fisher(vector: Tensor) -> Tensor:
        return slope(_dot(divergence_slope, vector)) + _DAMPING * vector

    direction = conjugate_gradient(fisher, slope(gain))
    step = (2 * limit / _dot(direction, fisher(direction)).clamp(min=1e-30)).sqrt() * direction

    with torch.no_grad():
        start = chosen = flat(weights)
        searching = torch.ones_like(limit, dtype=torch.bool)
        gain, divergence = torch.zeros_like(limit), torch.zeros_like(limit)
        for attempt in range(_TRIES):
            tried = start + _SHRINK**attempt * step
            assign(tried)
            tried_gain, tried_divergence = judge(policy())
            accepted = searching & (tried_divergence <= limit) & (tried_gain > 0)
            chosen = torch.where(accepted, tried, chosen)
            gain = torch.where(accepted, tried_gain, gain)
            divergence = torch.where(accepted, tried_divergence, divergence)
            searching &= ~accepted
            if not searching.any():
                break
        assign(chosen)
    return gain, divergence
