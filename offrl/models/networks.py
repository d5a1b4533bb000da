"""The one place where a network meets the observations."""

import math
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from offrl.data.spaces import Spec
from offrl.nn import MLP, Members, only_allowed
from offrl.nn.layers import Activation


class Masked(MLP):
    """One output for each action, of which the forbidden ones are never the highest."""

    def forward(self, x: Tensor, frozen: bool = False) -> Tensor:
        obs = x[:, None] if self.ensemble and x.ndim == 3 else x
        return only_allowed(super().forward(x, frozen), obs, -len(self.outputs))


def network(
    members: Members,
    spec: Spec,
    hidden: Sequence[int],
    outputs: int | tuple[int, ...],
    activation: Activation = "selu",
    *,
    extra_inputs: int = 0,
    ensemble: int | None = None,
) -> MLP:
    """Of the flat observations, followed by `extra_inputs` such as an action.

    Where a log says which actions are allowed, outputs [A, ...] of the observations alone obey it.
    """
    inputs = math.prod(spec.obs_shape) + extra_inputs
    per_action = not extra_inputs and np.ravel(outputs)[0] == spec.num_actions > 1
    kind = Masked if spec.masked and per_action else MLP
    return kind(members, inputs, hidden, outputs, activation, ensemble)
