"""Adam with a learning rate per member, on torch's fused kernel."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

import torch
from torch import Tensor, nn

from offrl.nn.layers import per_member
from offrl.nn.products import precision

_VECTOR = 16  # floats in the widest CPU register
_MOST_CALLS = 4  # on a GPU, beyond which they cost more than another pass over the weights


class Adam(nn.Module):
    steps: Tensor

    def __init__(
        self,
        weights: Iterable[nn.Parameter],
        lr: Tensor,
        weight_decay: float = 0,
        fading_over: int | None = None,
        normalized: bool = False,
    ) -> None:
        """The decay is decoupled, as in AdamW. The rate can fall to 0 over so many steps.

        A `normalized` gradient has length 1 in each member, so that no batch outweighs the rest.
        """
        super().__init__()
        self.weight_decay, self.fading_over, self.normalized = weight_decay, fading_over, normalized
        self.weights = list(weights)  # a plain list, since their network owns and saves them
        self.register_buffer("steps", torch.zeros(len(lr), device=lr.device))
        rates = [0.0] * len(lr) if lr.is_meta else lr.flatten().tolist()
        # The kernel takes one rate a call, so each call gets the slices of members that share it.
        # With many rates, it writes a step of rate 1 apart, which each member then scales.
        self.lr, self.changes = lr, []
        if lr.is_cuda and len(set(rates)) > _MOST_CALLS:
            rates, self.changes = [1.0] * len(lr), [*map(torch.zeros_like, self.weights)]
        self.calls: dict[float, list[tuple[int, slice, Tensor, Tensor, Tensor]]] = defaultdict(list)
        for index, weight in enumerate(self.weights):
            mean, square = torch.zeros_like(weight), torch.zeros_like(weight)
            self.register_buffer(f"mean{index}", mean)
            self.register_buffer(f"square{index}", square)
            for span in _spans(rates, weight):
                written = (self.changes or self.weights)[index].detach()
                entry = (index, span, written[span], mean[span], square[span])
                self.calls[rates[span.start]].append(entry)

    @property
    def has_faded(self) -> bool:
        """It reads the device, so it is not for an update."""
        return bool(self.fading_over and self.steps[0] >= self.fading_over)

    def minimize(self, loss: Tensor) -> None:
        """One step on a loss [M, ...]: the mean over samples, summed over members."""
        scale = precision.loss_scale
        shares = torch.full_like(loss, scale * len(loss) / loss.numel())
        found = torch.autograd.grad(loss, self.weights, shares)
        gradients = [(each if scale == 1 else each / scale).contiguous() for each in found]
        if self.normalized:
            size = torch.cat([each.flatten(1) for each in gradients], 1).norm(dim=1) + 1e-12
            gradients = [each / per_member(size, each) for each in gradients]
        share: Tensor | float = 1
        if self.fading_over and not self.steps.is_meta:  # where a rate must be a plain number
            share = (1 - self.steps[0] / self.fading_over).clamp(min=0)
        self.steps += 1
        for change, weight in zip(self.changes, self.weights, strict=False):
            torch.mul(weight.detach(), -self.weight_decay * share, out=change)
        for rate, entries in self.calls.items():
            indices, spans, weights, means, squares = zip(*entries, strict=True)
            torch._fused_adamw_(
                weights,
                [gradients[index][span] for index, span in zip(indices, spans, strict=True)],
                means,
                squares,
                [],
                [self.steps[0]] * len(entries),
                lr=rate * share,
                beta1=0.9,
                beta2=0.999,
                weight_decay=0 if self.changes else self.weight_decay,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )
        for change, weight in zip(self.changes, self.weights, strict=False):
            weight.detach().addcmul_(change, per_member(self.lr, change))


def _spans(rates: list[float], weight: Tensor) -> list[slice]:
    """Runs of neighbouring members that can take their step as one tensor."""
    if weight.is_cpu and weight[0].numel() % _VECTOR:
        # The CPU kernel rounds the tail of a tensor differently. Alone, a member keeps its tail.
        return [slice(member, member + 1) for member in range(len(rates))]
    runs = [list(run) for _, run in groupby(range(len(rates)), rates.__getitem__)]
    return [slice(run[0], run[-1] + 1) for run in runs]
