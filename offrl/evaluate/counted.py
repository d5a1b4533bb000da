"""A model made by counting, for logs that come back to the same states again and again.

A step repeats a logged step from the same state and action. A Gaussian cannot stand in for such
jumps between a few states.
"""

from collections.abc import Callable

import numpy as np

from offrl.data.dataset import Dataset
from offrl.data.spaces import Discrete
from offrl.evaluate.answers import answers
from offrl.evaluate.estimate import poor_reward, start_rows
from offrl.evaluate.imagined import Rollouts
from offrl.training import Agent


class CountedWorld:
    def __init__(self, dataset: Dataset, seed: int) -> None:
        self.dataset, self.seed, self.choices = dataset, seed, dataset.spec.num_actions
        observations = np.ascontiguousarray(dataset.observations)
        keys = observations.view(f"V{observations[0].nbytes}")[:, 0]
        self.state = np.unique(keys, return_inverse=True)[1]  # of each stored observation
        usable = np.ones(len(dataset), bool)
        last = dataset.episode_ends - 1
        usable[last] = dataset.terminated[last] | dataset.has_final_observation
        self.rows = dataset.observation_rows
        pairs = (self.state[self.rows] * self.choices + dataset.actions)[usable]
        self.steps = np.flatnonzero(usable)[pairs.argsort(kind="stable")]  # grouped by pair
        self.counts = np.bincount(pairs, minlength=(self.state.max() + 1) * self.choices)
        self.first = self.counts.cumsum() - self.counts
        # Good and Turing: the share of pairs seen once is the chance that the next one is new.
        self.unexplained = float((self.counts == 1).sum() / len(pairs))

    @staticmethod
    def if_it_fits(dataset: Dataset, seed: int) -> "CountedWorld | None":
        if not isinstance(dataset.spec.actions, Discrete):
            return None
        world = CountedWorld(dataset, seed)
        return world if world.unexplained < 0.05 else None

    def play(
        self, candidate: Agent, count: int, horizon: int, discount: float, watch: Callable[[], None]
    ) -> Rollouts:
        data, random = self.dataset, np.random.default_rng(self.seed)
        thresholds, poor = answers(candidate, data).cumsum(1)[:, :-1], poor_reward(data)
        count *= 16  # these steps cost next to nothing
        row = random.choice(start_rows(data), count)
        alive, lost = np.ones(count, bool), np.zeros(count, bool)
        plain, careful, discounted, within, length = np.zeros((5, count))
        for time in range(horizon):
            watch()
            action = (random.random((count, 1)) >= thresholds[row]).sum(1)
            pair = self.state[row] * self.choices + action
            length += alive | lost
            lost |= alive & (self.counts[pair] == 0)
            alive &= ~lost
            place = self.first[pair] + (random.random(count) * self.counts[pair]).astype(int)
            step = self.steps[np.where(alive, place, 0)]
            earned = alive * data.rewards[step]
            plain += earned
            careful += earned + lost * poor
            discounted += discount**time * (earned + lost * poor)
            within += alive
            row, alive = self.rows[step] + 1, alive & ~data.terminated[step]
        return Rollouts(plain, careful, discounted, within / length)
