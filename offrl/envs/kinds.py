"""All that offrl knows of each named task."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from offrl.envs import make
from offrl.envs.cartpole import CartPoles
from offrl.envs.industrial.gym_api import IDS
from offrl.envs.simulators import Industrial, Simulators

_WORTH_A_VECTOR = 8  # copies


@dataclass(frozen=True)
class EnvKind:
    make: Callable[..., make.Coded]
    # From an Environment and a number of copies to a quicker way to step them, if there is one.
    batched: Callable[[Any, int], Simulators | None] = lambda env, copies: None
    termination: str = ""  # its rule in offrl.data.termination
    position: bool = False  # as in NeoRL, observation 0 is the x position
    # Observations, actions and steps, where the data must be fetched: planning fetches nothing.
    known_shape: tuple[int, int, int] | None = None
    # The random and the expert return in NeoRL's Tables 22 to 33 (arXiv:2102.00714), the arguments
    # under which they hold (... for any value), and those that its files were made with.
    published: tuple[int, int] | None = None
    as_published: dict[str, Any] = field(default_factory=dict)
    neorl_options: dict[str, Any] = field(default_factory=dict)
    legend: dict[str, list[str]] | None = None  # names of the observations and actions, for plots


def _cartpoles(env: Any, copies: int) -> Simulators | None:
    return CartPoles(env) if not env.options and copies >= _WORTH_A_VECTOR else None


def _mujoco(id: str, **facts: Any) -> EnvKind:
    return EnvKind(partial(make.from_mujoco, id), position=True, **facts)


def _industrial(name: str, **facts: Any) -> EnvKind:
    (id,) = (id for id, each in IDS.items() if each == name)
    return EnvKind(partial(make.from_industrial, id), lambda env, _: Industrial(env), **facts)


_OLD_FRICTION = {"xml_file": "walker2d.xml"}  # from before gymnasium changed that of one foot
KINDS = {
    "cartpole": EnvKind(partial(make.from_gymnasium, "CartPole-v1"), _cartpoles),
    "mountaincar": EnvKind(
        partial(make.from_gymnasium, "MountainCar-v0"),
        legend={"obs": ["position", "velocity"], "actions": ["push left", "coast", "push right"]},
    ),
    "lavagap": EnvKind(partial(make.from_minigrid, "MiniGrid-LavaGapS7-v0")),
    "dynamic_obstacles": EnvKind(partial(make.from_minigrid, "MiniGrid-Dynamic-Obstacles-8x8-v0")),
    "breakout": EnvKind(partial(make.from_minatar, "breakout")),
    "space_invaders": EnvKind(partial(make.from_minatar, "space_invaders")),
    "halfcheetah": _mujoco("HalfCheetah-v5", published=(-298, 12284)),
    "hopper": _mujoco("Hopper-v5", termination="hopper", published=(5, 3294)),
    "walker2d": _mujoco(
        "Walker2d-v5",
        termination="walker2d",
        published=(1, 5143),
        as_published=_OLD_FRICTION,
        neorl_options=_OLD_FRICTION,
    ),
    "pendulum": EnvKind(partial(make.from_gymnasium, "Pendulum-v1")),
    "ib": _industrial("ib", published=(-317624, -180240), as_published={"setpoint": 70}),
    "finance": _industrial("finance", known_shape=(181, 30, 2516), published=(206, 631)),
    "citylearn": _industrial("citylearn", known_shape=(74, 14, 1000)),
    "citylearn_neorl": _industrial(
        "citylearn_neorl",
        known_shape=(74, 14, 1000),
        published=(16280, 50350),
        as_published={"zones": [1, 2, 3, 4, 5], "clip": False, "data": ...},
    ),
    "gymnasium": EnvKind(make.from_gymnasium),
}
