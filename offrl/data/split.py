"""Holding out whole episodes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from offrl.data.dataset import Dataset, concatenate

Part = Literal["train", "test", "all"]
_FEWEST_STRETCHES, _MOST_STRETCHES, _USUAL_STRETCH = 20, 1000, 100


@dataclass(frozen=True, eq=False)
class Parts:
    whole: Dataset  # as it was made or read, without a separate test set
    train: Dataset
    test: Dataset | None

    def named(self, part: Part) -> Dataset:
        """Where nothing is held out, the three are the same."""
        if part == "train" or self.test is None:
            return self.train
        # With a separate test set, `whole` is the training set, and ten times the larger.
        return self.test if part == "test" else self.whole

    def with_history(self, steps: int, exactly: bool = False) -> "Parts":
        whole, train = (each.with_history(steps, exactly) for each in (self.whole, self.train))
        return Parts(whole, train, self.test and self.test.with_history(steps, exactly))


def take_episodes(dataset: Dataset, chosen: np.ndarray) -> Dataset:
    """The episodes marked in `chosen` [E], in their order."""
    steps, lengths = chosen.repeat(dataset.episode_lengths), dataset.episode_lengths[chosen]
    return replace(
        dataset,
        observations=dataset.observations[chosen.repeat(dataset.episode_lengths + 1)],
        actions=dataset.actions[steps],
        rewards=dataset.rewards[steps],
        terminated=dataset.terminated[steps],
        truncated=dataset.truncated[steps],
        action_probs=None if dataset.action_probs is None else dataset.action_probs[steps],
        episode_ends=lengths.cumsum(),
        starts_at_reset=dataset.starts_at_reset[chosen],
        has_final_observation=dataset.has_final_observation[chosen],
    )


def hold_out(dataset: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset | None]:
    """The episodes to train on, and a random share of the whole ones, at least one.

    Nothing is held out of a dataset with fewer than two whole episodes. Where nothing ends,
    stretches of the histories take the place of episodes.
    """
    if share and dataset.spec.rewards.per_step and len(dataset) >= _FEWEST_STRETCHES:
        return _hold_out_stretches(dataset, share, seed)
    whole = np.flatnonzero(dataset.is_whole)
    count = min(max(1, round(share * len(whole))), len(whole) - 1)
    if not share or count < 1:
        return dataset, None
    chosen = np.zeros(dataset.num_episodes, bool)
    chosen[np.random.default_rng(seed).choice(whole, count, replace=False)] = True
    return take_episodes(dataset, ~chosen), take_episodes(dataset, chosen)


def _hold_out_stretches(dataset: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    count = int(np.clip(len(dataset) // _USUAL_STRETCH, _FEWEST_STRETCHES, _MOST_STRETCHES))
    taken = np.clip(round(share * count), 1, count - 1)
    chosen = np.random.default_rng(seed).permutation(count) < taken
    edges = len(dataset) * np.arange(count + 1) // count

    def joined(own: np.ndarray) -> Dataset:
        runs = edges[np.diff(own, prepend=False, append=False)].reshape(-1, 2)
        sections = concatenate([dataset.section(start, stop) for start, stop in runs])
        return replace(sections, provenance=dataset.provenance)

    return joined(~chosen), joined(chosen)
