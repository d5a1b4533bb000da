"""CartPole through gymnasium's own vectorised version, which steps a pack's episodes at once."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.envs.classic_control.cartpole import CartPoleEnv, CartPoleVectorEnv

from offrl.envs.simulators import Step

if TYPE_CHECKING:
    from offrl.envs.environment import Environment


class CartPoles:
    """The vector environment has one seed for all its copies, and steps them all. So the states
    are kept here, and it is handed those that are to move."""

    def __init__(self, env: "Environment") -> None:
        self.env = env
        self.physics: Any = CartPoleVectorEnv(max_episode_steps=env.time_limit)
        self.states, self.steps = np.zeros((4, 0)), np.zeros(0, np.int32)
        self._single: Any = CartPoleEnv()
        self._start = lru_cache(1024)(self._seeded_start)

    def _seeded_start(self, seed: int) -> np.ndarray:
        self._single.reset(seed=seed)
        return np.array(self._single.state)

    def reset(self, slots: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        if (more := slots.max() + 1 - len(self.steps)) > 0:
            self.states = np.pad(self.states, [(0, 0), (0, more)])
            self.steps = np.pad(self.steps, (0, more))
        starts = np.array([self._start(seed) for seed in seeds.tolist()])
        self.states[:, slots], self.steps[slots] = starts.T, 0
        return starts.astype(np.float32)

    def step(self, slots: np.ndarray, actions: np.ndarray) -> Step:
        physics = self.physics
        physics.state, physics.steps = self.states[:, slots], self.steps[slots]
        physics.prev_done, physics.action_space = np.zeros(len(slots), bool), _ANY_ACTIONS
        observations, rewards, terminated, truncated, _ = physics.step(actions.astype(np.int64))
        self.states[:, slots], self.steps[slots] = physics.state, physics.steps
        return Step(observations, rewards.astype(np.float64), terminated, truncated)

    def close(self) -> None:
        pass


class _AnyActions:
    """Its own action space would insist on one fixed number of copies."""

    def contains(self, actions: np.ndarray) -> bool:
        return True


_ANY_ACTIONS = _AnyActions()
