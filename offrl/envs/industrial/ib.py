"""The Industrial Benchmark as NeoRL plays it: a constant setpoint, and 30 frames observed."""

from numbers import Real
from typing import Any

import numpy as np

from offrl.envs.industrial.base import Batched, generator
from offrl.envs.industrial.ib_dynamics import NOISE_SIZE, Plant, advance, at_rest, draw_noise
from offrl.errors import OffrlError

FRAMES, SIGNALS = 30, 6
NOISE_BLOCK = 128  # steps drawn ahead, since a call to each copy's generator outweighs a step


class IndustrialBenchmark(Batched):
    obs_dim = FRAMES * SIGNALS
    num_actions = 3

    def __init__(self, *, setpoint: float = 70, max_episode_steps: int | None = None) -> None:
        number = isinstance(setpoint, Real) and not isinstance(setpoint, bool)
        if not (number and 0 <= setpoint <= 100):
            raise OffrlError(f"setpoint must be a number from 0 to 100, not {setpoint!r}.")
        self.setpoint = float(setpoint)
        self._generators: dict[int, np.random.Generator] = {}
        super().__init__(
            1000,
            max_episode_steps,
            frames=np.zeros(self.obs_dim, np.float32),
            noise=np.zeros((NOISE_BLOCK, NOISE_SIZE)),
            **{name: rows[0] for name, rows in at_rest(1, self.setpoint)._asdict().items()},
        )

    def _reset(self, slots: np.ndarray, seeds: list[int], options: dict[str, Any]) -> np.ndarray:
        self._generators.update(zip(slots.tolist(), map(generator, seeds), strict=True))
        idle = np.zeros((len(slots), self.num_actions))
        noise = self._noise(slots, np.zeros(len(slots), int))
        plant, frame, _ = advance(at_rest(len(slots), self.setpoint), idle, noise, self.setpoint)
        return self._keep(slots, plant, np.tile(frame.astype(np.float32), FRAMES))

    def _step(
        self, slots: np.ndarray, actions: np.ndarray, elapsed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        plant = Plant(*(self.state[name][slots] for name in Plant._fields))
        noise = self._noise(slots, elapsed + 1)
        plant, frame, rewards = advance(plant, actions, noise, self.setpoint)
        older = self.state["frames"][slots, :-SIGNALS]
        frames = np.concatenate([frame, older], axis=1, dtype=np.float32)
        return self._keep(slots, plant, frames), rewards

    def _noise(self, slots: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The noise of these steps, of which the reset's warm-up is number 0."""
        rows = steps % NOISE_BLOCK
        for slot in slots[rows == 0].tolist():
            self.state["noise"][slot] = draw_noise(self._generators[slot], NOISE_BLOCK)
        return self.state["noise"][slots, rows]

    def _keep(self, slots: np.ndarray, plant: Plant, frames: np.ndarray) -> np.ndarray:
        for name, rows in zip((*Plant._fields, "frames"), (*plant, frames), strict=True):
            self.state[name][slots] = rows
        return frames
