"""The simulators as gymnasium environments. Importing this module registers their ids."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from offrl.envs.industrial import make_simulator
from offrl.envs.industrial.base import Batched, is_whole
from offrl.errors import OffrlError

IDS = {
    "offrl/IB-v0": "ib",
    "offrl/Finance-v0": "finance",
    "offrl/CityLearn-v0": "citylearn",
    "offrl/CityLearnNeoRL-v0": "citylearn_neorl",
}
_ONLY_SLOT = np.zeros(1, np.intp)


class Single(gym.Env):
    """One copy. `reset(seed=s)` starts the episode that the simulator gives for the seed s."""

    def __init__(self, name: str, render_mode: None = None, **options: Any) -> None:
        self.simulator = _simulator(name, render_mode, options)
        self.observation_space, self.action_space = _spaces(self.simulator)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        seeds = np.array([_next_seed(self.np_random) if seed is None else seed])
        return self.simulator.reset(_ONLY_SLOT, seeds, options)[0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observations, rewards, truncated = self.simulator.step(_ONLY_SLOT, np.asarray(action)[None])
        return observations[0], float(rewards[0]), False, bool(truncated[0]), {}


class Vector(VectorEnv):
    """Gives what gymnasium's SyncVectorEnv gives over `Single` copies, in one batched step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(self, name: str, num_envs: int, render_mode: None = None, **options: Any) -> None:
        if not is_whole(num_envs) or num_envs < 1:
            raise OffrlError(f"num_envs must be a whole number from 1, not {num_envs!r}.")
        self.num_envs = int(num_envs)
        self.simulator = _simulator(name, render_mode, options)
        self.single_observation_space, self.single_action_space = _spaces(self.simulator)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._generators = np.random.default_rng().spawn(self.num_envs)
        self._observations = np.zeros((num_envs, self.simulator.obs_dim), np.float32)
        self._ended = np.zeros(num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        seeds: Sequence[int | None]
        if seed is None:
            seeds = [None] * self.num_envs
        elif isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seeds = range(seed, seed + self.num_envs)
        else:
            seeds = seed
        options = dict(options or {})
        chosen = options.pop("reset_mask", np.ones(self.num_envs, bool))
        if len(seeds) != self.num_envs or len(chosen) != self.num_envs:
            raise OffrlError(f"A list of seeds or a reset_mask needs {self.num_envs} entries.")
        slots = np.flatnonzero(chosen)
        self._restart(slots, [seeds[slot] for slot in slots.tolist()], options)
        return self._observations.copy(), {}

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        actions = np.asarray(actions)
        if actions.shape != self.action_space.shape:
            raise OffrlError(
                f"Expected actions of shape {self.action_space.shape}, not {actions.shape}."
            )
        running, ended = np.flatnonzero(~self._ended), np.flatnonzero(self._ended)
        rewards = np.zeros(self.num_envs)
        self._observations[running], rewards[running], self._ended[running] = self.simulator.step(
            running, actions[running]
        )
        if len(ended):
            self._restart(ended, [None] * len(ended), None)
        terminated = np.zeros(self.num_envs, bool)
        return self._observations.copy(), rewards, terminated, self._ended.copy(), {}

    def _restart(
        self, slots: np.ndarray, given: Sequence[int | None], options: dict[str, Any] | None
    ) -> None:
        seeds = []
        for slot, seed in zip(slots.tolist(), given, strict=True):
            if seed is not None:
                self._generators[slot] = np_random(int(seed))[0]
            seeds.append(_next_seed(self._generators[slot]) if seed is None else seed)
        self._observations[slots] = self.simulator.reset(slots, np.array(seeds), options)
        self._ended[slots] = False


def register() -> None:
    for env_id, name in IDS.items():
        if env_id not in gym.registry:
            gym.register(
                env_id,
                entry_point=f"{__name__}:Single",
                vector_entry_point=f"{__name__}:Vector",
                kwargs={"name": name},
            )


def _simulator(name: str, render_mode: str | None, options: dict[str, Any]) -> Batched:
    if render_mode is not None:
        raise OffrlError(f"{name} draws nothing. Leave out render_mode={render_mode!r}.")
    return make_simulator(name, **options)


def _spaces(simulator: Batched) -> tuple[gym.spaces.Box, gym.spaces.Box]:
    return (
        gym.spaces.Box(-np.inf, np.inf, (simulator.obs_dim,), np.float32),
        gym.spaces.Box(-1, 1, (simulator.num_actions,), np.float32),
    )


def _next_seed(random: np.random.Generator) -> int:
    return int(random.integers(2**63))


register()
