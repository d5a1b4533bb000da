"""When an episode ends, from its next observation. Column 0 is the x position.

The rules take NumPy arrays and tensors alike.
"""

from collections.abc import Callable
from typing import Any, Literal

Termination = Literal["learned", "never", "hopper", "walker2d"]


def _hopper(obs: Any) -> Any:
    upright = (obs[..., 1] > 0.7) & (abs(obs[..., 2]) < 0.2)
    return ~(upright & (abs(obs[..., 2:]) < 100).all(-1))


def _walker2d(obs: Any) -> Any:
    upright = (obs[..., 1] > 0.8) & (obs[..., 1] < 2) & (abs(obs[..., 2]) < 1)
    return ~(upright & (abs(obs[..., 3:]) < 100).all(-1))


RULES: dict[str, Callable[[Any], Any]] = {
    "never": lambda obs: obs[..., 0] < obs[..., 0],
    "hopper": _hopper,
    "walker2d": _walker2d,
}
