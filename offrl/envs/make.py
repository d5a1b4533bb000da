"""Each family of tasks, as a gymnasium environment with flat observations."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit, TransformAction, TransformObservation

from offrl.data.spaces import Box, Discrete, Encoding, Spec
from offrl.errors import OffrlError

log = logging.getLogger(__name__)
STEP_CAP = 10_000  # the time limit of tasks that have none, so that every rollout ends


@dataclass(frozen=True)
class Coded:
    """An environment whose observations are in their compact, stored form."""

    env: gym.Env
    time_limit: int
    encoding: Encoding = Encoding()  # noqa: RUF009 (frozen)
    grid: tuple[int, ...] | None = None

    @property
    def spec(self) -> Spec:
        space = self.env.action_space
        actions: Discrete | Box
        if isinstance(space, spaces.Discrete):
            actions = Discrete(tuple(range(space.start, space.start + space.n)))
        elif isinstance(space, spaces.Box) and space.is_bounded():
            actions = Box(tuple(space.low.flat), tuple(space.high.flat))
        else:
            raise OffrlError(
                f"The action space {space} is not supported. Wrap the environment so that it is "
                "Discrete or a bounded Box."
            )
        return Spec(spaces.flatdim(self.env.observation_space), actions, self.encoding, self.grid)


def from_gymnasium(id: str, **options: Any) -> Coded:
    env = gym.make(id, disable_env_checker=True, **options)
    limit = env.spec.max_episode_steps if env.spec else None
    if limit is None:
        env, limit = TimeLimit(env, STEP_CAP), STEP_CAP
    space = env.observation_space
    if not (isinstance(space, spaces.Box) and len(space.shape) == 1):
        try:
            env = gym.wrappers.FlattenObservation(env)
        except (NotImplementedError, ValueError) as error:
            raise OffrlError(f"The observations of {id} cannot be flattened: {space}.") from error
    return Coded(env, limit)


def from_minigrid(id: str, **options: Any) -> Coded:
    import minigrid  # noqa: F401 (registers its tasks)

    env = gym.make(id, disable_env_checker=True, **options)
    limit = env.get_wrapper_attr("max_steps")
    side = env.get_wrapper_attr("agent_view_size")
    codes = spaces.Box(0, 10, (2 * side**2,), np.uint8)
    env = TransformObservation(env, lambda obs: obs["image"][..., :2].ravel(), codes)
    # Left, right and forward. LavaGap offers four more actions, which do nothing.
    env = TransformAction(env, int, spaces.Discrete(3))
    return Coded(env, limit, Encoding(divisor=10), (side, side, 2))


class _ForgetStickyAction(gym.Wrapper):
    """MinAtar's reset keeps the last action, so a seed alone would not fix the episode."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        gym.Env.reset(self.unwrapped, seed=seed)
        self.get_wrapper_attr("game").last_action = 0
        return self.env.reset(seed=seed, options=options)


def from_minatar(game: str, max_episode_steps: int = STEP_CAP, **options: Any) -> Coded:
    from minatar.gym import BaseEnv

    env: gym.Env = _ForgetStickyAction(BaseEnv(game, use_minimal_action_set=False, **options))
    rows, columns, channels = env.observation_space.shape or ()
    numbers = np.arange(1, channels + 1, dtype=np.uint8)[:, None]

    def topmost_channel(obs: np.ndarray) -> np.ndarray:
        return (np.ascontiguousarray(obs.reshape(-1, channels).T) * numbers).max(0)

    codes = spaces.Box(0, channels, (rows * columns,), np.uint8)
    env = TimeLimit(TransformObservation(env, topmost_channel, codes), max_episode_steps)
    return Coded(env, max_episode_steps, Encoding(divisor=channels, shift=-0.5), (rows, columns))


def from_industrial(id: str, **options: Any) -> Coded:
    # The simulator keeps its own time, so its limit must not become gymnasium's wrapper.
    env = gym.make(
        replace(gym.spec(id), kwargs=gym.spec(id).kwargs | options), disable_env_checker=True
    )
    return Coded(env, env.get_wrapper_attr("simulator").time_limit)


def from_mujoco(id: str, **options: Any) -> Coded:
    import mujoco

    # MuJoCo would print a note on gymnasium's model file for each copy, and write a log file.
    mujoco.set_mju_user_warning(
        lambda text: log.log(logging.DEBUG if "deprecated" in text else logging.WARNING, text)
    )
    return from_gymnasium(id, **{"exclude_current_positions_from_observation": False, **options})
