"""A model made by counting, for logs that come back to the same states again and again.

A step repeats a logged step from the same state and action. A Gaussian cannot stand in for such
jumps between a few states.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from offrl.data.dataset import Dataset
from offrl.data.spaces import Discrete
from offrl.evaluate.answers import answers
from offrl.evaluate.imagined import Rollouts
from offrl.evaluate.logged import poor_reward, start_rows
from offrl.training import Agent

_OTHER_LOGS = 16


class CountedWorld:
    def __init__(self, dataset: Dataset, seed: int) -> None:
        self.dataset, self.seed, self.choices = dataset, seed, dataset.spec.num_actions
        observations = np.ascontiguousarray(dataset.observations)
        keys = observations.view(f"V{observations[0].nbytes}")[:, 0]
        self.state = np.unique(keys, return_inverse=True)[1]  # of each stored observation
        usable = dataset.has_successor
        self.poor_reward = poor_reward(dataset)
        self.rows = dataset.observation_rows
        pairs = (self.state[self.rows] * self.choices + dataset.actions)[usable]
        self.steps = np.flatnonzero(usable)[pairs.argsort(kind="stable")]  # grouped by pair
        self.pairs = pairs
        # Good and Turing: the share of pairs seen once is the chance that the next one is new.
        self.unexplained = float((np.unique_counts(pairs).counts == 1).sum() / len(pairs))

    @cached_property
    def counts(self) -> np.ndarray:
        """Of every pair. That is large unless the states are few."""
        return np.bincount(self.pairs, minlength=(self.state.max() + 1) * self.choices)

    @cached_property
    def first(self) -> np.ndarray:
        return self.counts.cumsum() - self.counts

    @staticmethod
    def if_it_fits(dataset: Dataset, seed: int) -> "CountedWorld | None":
        if not isinstance(dataset.spec.actions, Discrete) or dataset.spec.history:
            return None
        world = CountedWorld(dataset, seed)
        return world if world.unexplained < 0.05 else None

    def play(
        self, candidate: Agent, count: int, horizon: int, discount: float, watch: Callable[[], None]
    ) -> Rollouts:
        thresholds = answers(candidate, self.dataset).cumsum(1)[:, :-1]
        count *= 16  # these steps cost next to nothing
        play = partial(self._play, thresholds, count, horizon, discount, watch)
        # More rollouts say nothing of how another log might have turned out. Resampling it does.
        random = np.random.default_rng(self.seed + 1)
        first, counts = self.first.repeat(self.counts), self.counts.repeat(self.counts)
        others = (self.steps[first + random.integers(counts)] for _ in range(_OTHER_LOGS))
        means = [play(steps).careful.mean() for steps in others]
        return replace(play(self.steps), data_error=float(np.std(means, ddof=1)))

    def _play(
        self,
        thresholds: np.ndarray,
        count: int,
        horizon: int,
        discount: float,
        watch: Callable[[], None],
        steps: np.ndarray,
    ) -> Rollouts:
        data, random, poor = self.dataset, np.random.default_rng(self.seed), self.poor_reward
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
            step = steps[np.where(alive, place, 0)]
            earned = alive * data.rewards[step]
            plain += earned
            careful += earned + lost * poor
            discounted += discount**time * (earned + lost * poor)
            within += alive
            row, alive = self.rows[step] + 1, alive & ~data.terminated[step]
            if not alive.any() and not (poor and lost.any()):
                length += lost * (horizon - 1 - time)
                break
        return Rollouts(plain, careful, discounted, within / length)
