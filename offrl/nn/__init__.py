"""Building blocks whose every tensor leads with the member axis.

Shapes: M members, E networks of an ensemble within a member, B samples, D inputs, A actions.
"""

from offrl.nn.distributions import (
    Categorical,
    Distribution,
    Fixed,
    Gaussian,
    Greedy,
    SquashedGaussian,
    one_hot,
    only_allowed,
    pick,
)
from offrl.nn.layers import MLP, Scaler, SoftBounds, Target, per_member
from offrl.nn.members import Members, Stream
from offrl.nn.mixture import Mixture
from offrl.nn.optimizer import Adam

__all__ = [
    "MLP",
    "Adam",
    "Categorical",
    "Distribution",
    "Fixed",
    "Gaussian",
    "Greedy",
    "Members",
    "Mixture",
    "Scaler",
    "SoftBounds",
    "SquashedGaussian",
    "Stream",
    "Target",
    "one_hot",
    "only_allowed",
    "per_member",
    "pick",
]
