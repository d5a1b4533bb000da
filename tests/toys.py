"""Environments with known answers or known faults: env.id=tests.toys:Name-v0."""

import os
import signal

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Lottery(gym.Env):
    """The first step decides whether an episode lasts 1 step or 30. Each step pays 1."""

    observation_space = spaces.Box(0, 30, (1,), np.float32)
    action_space = spaces.Discrete(2, start=5)

    def __init__(self, fault=None):
        self.fault = fault

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = self.np_random.choice([1, 30])
        return np.array([self.left], np.float32), {}

    def step(self, action):
        assert action in (5, 6)
        if self.fault == "raise":
            raise RuntimeError("the pump is broken")
        if self.fault == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        self.left -= 1
        return np.array([self.left], np.float32), 1.0, self.left == 0, False, {}


gym.register("Lottery-v0", Lottery)
