"""An ensemble that gives the distribution of some columns, of amounts and of choices.

Shapes: I inputs, C amounts, G choices, H hidden units.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from offrl.nn import MLP, Categorical, Members, Mixture, one_hot
from offrl.nn.layers import Activation

# A low tail, a narrow part, a wide part and a high tail.
PARTS = 4
LINEAR_INPUTS = 512  # at most; further inputs reach only the network


class Columns(NamedTuple):
    amounts: Tensor  # [M, E or 1, B, C]
    choices: Sequence[Tensor] = ()  # each [M, E or 1, B]


class Prediction(NamedTuple):
    amounts: Mixture
    choices: list[Categorical]
    hidden: Tensor  # [M, E, B, H]

    def log_probs(self, target: Columns) -> Tensor:
        """[M, E, B, C + G]"""
        pairs = zip(self.choices, target.choices, strict=True)
        chosen = [
            each.logits.log_softmax(-1).take_along_dim(code[..., None], -1) for each, code in pairs
        ]
        return torch.cat([self.amounts.log_probs(target.amounts), *chosen], -1)


class Predictor(nn.Module):
    """Each network adds to a linear map, and to what the columns are like over the whole log."""

    slope: Tensor  # [M, E, I, C]
    intercept: Tensor  # [M, E, 1, C]
    prior: Tensor  # [M, 1, 1, outputs], added to the network's
    unit: Tensor  # [M, 1, 1, C], like the next five: the size of what the linear map leaves
    commonest: Tensor
    low: Tensor
    high: Tensor
    step: Tensor
    whole: Tensor
    mixing: Tensor  # [M, 1, C, C]

    def __init__(
        self,
        members: Members,
        inputs: int,
        hidden: Sequence[int],
        ensemble: int,
        rounds: Sequence[bool],
        choices: Sequence[int] = (),
        first: Activation | None = None,
    ) -> None:
        """`rounds` says of each amount whether it may be whole. `choices` counts each's options."""
        super().__init__()
        self.rounds, amounts = rounds, len(rounds)
        # A choice has one more output, which favours the option that it had before.
        self.sizes = [(3 * PARTS + 1) * amounts, *(options + 1 for options in choices)]
        self.network = MLP(members, inputs, hidden, sum(self.sizes), "swish", ensemble, first)
        self.network.last.weight.detach().mul_(0.1)
        self.count = ensemble
        linear = min(inputs, LINEAR_INPUTS)
        self.register_buffer("slope", members.full(0, ensemble, linear, amounts))
        self.register_buffer("intercept", members.full(0, ensemble, 1, amounts))
        self.register_buffer("prior", members.full(0, 1, 1, sum(self.sizes)))
        for name in ("unit", "commonest", "low", "high", "step"):
            self.register_buffer(name, members.full(1, 1, 1, amounts))
        self.register_buffer("whole", members.full(False, 1, 1, amounts, dtype=torch.bool))
        self.register_buffer("mixing", members.full(0, 1, amounts, amounts))

    def forward(
        self, inputs: Tensor, before: Columns | None = None, network: MLP | None = None
    ) -> Prediction:
        """[M, E or 1, B, I]. `before` has the columns' last values, which they may well keep."""
        network, pack = network or self.network, (-1, self.count)
        hidden = network.features(inputs.expand(*pack, -1, -1).flatten(0, 1))
        outputs = network.last(hidden).unflatten(0, pack) + self.prior
        amounts, *choices = outputs.split(self.sizes, -1)
        shaped = amounts.unflatten(-1, (3 * PARTS + 1, self.unit.shape[-1]))
        logits, shift, log_scale = shaped.split([PARTS + 1, PARTS, PARTS], -2)
        linear = inputs[..., :LINEAR_INPUTS] @ self.slope + self.intercept
        unit, step = self.unit[..., None, :], self.step[..., None, :]
        # A wider part could put any shares on both bounds, and its centre would learn no more.
        widest = (self.high - self.low)[..., None, :] / 4 + step / 4
        mixture = Mixture(
            logits,
            centre=(linear + before.amounts if before else linear)[..., None, :] + unit * shift,
            scale=step / 50 + 1 / (1 / widest + (-log_scale).clamp(max=20).exp() / unit),
            anchor=before.amounts if before else self.commonest,
            low=self.low,
            high=self.high,
            step=self.step,
            whole=self.whole,
            mixing=self.mixing,
        )
        scores = [each[..., :-1] for each in choices]
        for index, code in enumerate(before.choices if before else ()):
            kept = one_hot(code, scores[index].shape[-1])
            scores[index] = scores[index] + choices[index][..., -1:] * kept
        return Prediction(mixture, [*map(Categorical, scores)], hidden.unflatten(0, pack))
