"""Environments with known answers or known faults: env.id=tests.toys:Name-v0."""

import os
import signal
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Lottery(gym.Env):
    """The reset decides whether an episode lasts 1 step or 30. Each step pays 1.

    Files in `switches` set off faults: `raise`, `exit`, `void`, `crash`, `slow` or `hang`.
    Where there is a file `tally`, each reset adds a byte to it.
    """

    observation_space = spaces.Box(0, 30, (1,), np.float32)
    action_space = spaces.Discrete(2, start=5)

    def __init__(self, fault=None, switches=None):
        self.fault, self.switches = fault, switches

    def on(self, name):
        return self.fault == name or (self.switches and Path(self.switches, name).exists())

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if self.on("tally"):
            with Path(self.switches, "tally").open("a") as tally:
                tally.write(".")
        self.left = self.np_random.choice([1, 30])
        return np.array([self.left], np.float32), {}

    def step(self, action):
        assert action in (5, 6)
        if self.on("raise"):
            raise RuntimeError("the pump is broken")
        if self.on("exit"):
            sys.exit("licence expired")
        if self.on("hang"):
            Path(self.switches, "hanging").touch()
            time.sleep(600)
        if self.on("slow"):
            time.sleep(0.02)
        if self.on("crash"):
            os.kill(os.getpid(), signal.SIGKILL)
        self.left -= 1
        return (
            np.array([self.left], np.float32),
            np.nan if self.on("void") else 1.0,
            self.left == 0,
            False,
            {},
        )


gym.register("Lottery-v0", Lottery)
