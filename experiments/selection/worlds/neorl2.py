"""Two logs of NeoRL-2 (Gao et al., arXiv:2503.19267; CC BY 4.0), with their tasks' true returns.

The logs are read from $OFFRL_TEST_DATA/neorl2.
"""

import os
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import mujoco
import numpy as np


class Published:
    file: ClassVar[str]
    steps: ClassVar[int]
    worst: ClassVar[float]  # the returns that score 0 and 100
    best: ClassVar[float]

    @property
    def path(self) -> Path:
        return Path(os.environ.get("OFFRL_TEST_DATA", ""), "neorl2", self.file)

    def truth(self, policy: Any) -> np.ndarray:
        raise NotImplementedError


class DMSD(Published):
    """Two masses on springs follow two targets, each of which may jump halfway."""

    file, steps, worst, best = "dmsd.npz", 100, 30.6, 849.51

    def truth(self, policy: Any) -> np.ndarray:
        dice, running, shape = np.random.default_rng(0), policy.start(), (1000, 2)
        place, speed, target, other = (
            dice.uniform(-size, size, shape) for size in (0.25, 0.1, 1.5, 1.5)
        )
        coupling, rewards = np.array([[-2, 1], [1, -2]]), []
        for step in range(self.steps):
            push = running.act(np.hstack([place, speed, target])).clip(-1, 1)
            force = (2 * place + 4 * speed) @ coupling + 30 * push
            place, speed = place + 0.2 * speed, speed + 0.01 * force
            if step == 49:
                target = np.where(dice.random(shape) < 0.5, other, target)
            rewards.append(-np.log(abs(place - target) + 0.01).sum(1))
        return np.sum(rewards, 0)


class SafetyHalfCheetah(Published):
    """Each step above a speed that the log never reaches pays -100."""

    file, steps, worst, best = "safety_halfcheetah.npz", 1000, -283, 2507

    def truth(self, policy: Any) -> np.ndarray:
        mujoco.set_mju_user_warning(lambda _: None)  # it would write a file
        task = gymnasium.make_vec(
            "HalfCheetah-v5", 12, "sync", exclude_current_positions_from_observation=False
        )
        running, (obs, _), rewards = policy.start(), task.reset(seed=0), []
        for _ in range(self.steps):
            obs, reward, *_, info = task.step(running.act(obs))
            rewards.append(np.where(info["x_velocity"] > 3.2096, -100, reward))
        return np.sum(rewards, 0)


WORLDS = (DMSD, SafetyHalfCheetah)
