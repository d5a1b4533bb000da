"""The one place where a network meets the observations."""

import math
from collections.abc import Sequence

from offrl.data.spaces import Spec
from offrl.nn import MLP, Members
from offrl.nn.layers import Activation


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
    """Of the flat observations, followed by `extra_inputs` such as an action."""
    inputs = math.prod(spec.obs_shape) + extra_inputs
    return MLP(members, inputs, hidden, outputs, activation, ensemble)
