"""Many copies of one task, of which any subset can be reset or stepped."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from offrl.data.spaces import Discrete
from offrl.envs.industrial import make_simulator
from offrl.errors import OffrlError

if TYPE_CHECKING:
    from offrl.envs.environment import Environment


class Step(NamedTuple):
    observations: np.ndarray  # [n, D] in the stored type
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class Simulators(Protocol):
    """`slots` names the copies to use, and every result has one row for each of them.

    gymnasium's vector API steps all copies, finished or not. Most episodes of an evaluation end
    long before the last, so that would spend most of the time on steps that nobody reads.
    """

    env: "Environment"

    def reset(self, slots: np.ndarray, seeds: np.ndarray) -> np.ndarray: ...

    def step(self, slots: np.ndarray, actions: np.ndarray) -> Step:
        """`actions` are as a dataset stores them."""

    def close(self) -> None: ...


class InProcess:
    """Copies of a gymnasium environment, made on first use and stepped one after another."""

    def __init__(self, env: "Environment") -> None:
        self.env = env
        self.copies: dict[int, Any] = {}

    def reset(self, slots: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        observations = np.empty((len(slots), self.env.spec.obs_dim), self.env.stored_type)
        for row, (slot, seed) in enumerate(zip(slots.tolist(), seeds.tolist(), strict=True)):
            if slot not in self.copies:
                self.copies[slot] = self.env.make().env
            observations[row] = self.copies[slot].reset(seed=seed)[0]
        return observations

    def step(self, slots: np.ndarray, actions: np.ndarray) -> Step:
        space = self.env.spec.actions
        if isinstance(space, Discrete):
            given = space.to_user(actions).tolist()
        else:
            given = list(actions.reshape(-1, *self.copies[int(slots[0])].action_space.shape))
        results = [
            self.copies[slot].step(action)
            for slot, action in zip(slots.tolist(), given, strict=True)
        ]
        observations, rewards, terminated, truncated, _ = zip(*results, strict=True)
        step = Step(
            np.array(observations, self.env.stored_type),
            np.array(rewards, np.float64),
            np.array(terminated, bool),
            np.array(truncated, bool),
        )
        for name, values in (("a reward", step.rewards), ("an observation", step.observations)):
            if not (finite := np.isfinite(values)).all():
                raise OffrlError(f"The simulator gave {name} of {values[~finite][0]} (not finite).")
        return step

    def close(self) -> None:
        while self.copies:
            self.copies.popitem()[1].close()


class Industrial:
    """One of our own simulators, which steps all its copies in NumPy at once."""

    def __init__(self, env: "Environment") -> None:
        self.env, self.batch = env, make_simulator(env.name, **env.options)

    def reset(self, slots: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        return self.batch.reset(slots, seeds)

    def step(self, slots: np.ndarray, actions: np.ndarray) -> Step:
        observations, rewards, truncated = self.batch.step(slots, actions)
        return Step(observations, rewards, np.zeros_like(truncated), truncated)

    def close(self) -> None:
        pass
