"""How long a log lets its episodes last."""

import numpy as np

from offrl.data.dataset import Dataset

_PILED = 0.05  # the share of the episodes that must end at one length for it to be a limit


def timed_out(dataset: Dataset) -> np.ndarray:
    """[E] whether an episode ran its full time, whichever flag the log then set."""
    if dataset.spec.rewards.per_step:
        return np.zeros(dataset.num_episodes, bool)
    lengths, whole = dataset.episode_lengths, dataset.is_whole
    longest = whole & (lengths == lengths.max())
    piled = longest.sum() >= min(whole.sum(), max(2, _PILED * whole.sum()))
    return dataset.truncated[dataset.episode_ends - 1] | (longest & piled)


def closing(dataset: Dataset) -> np.ndarray:
    """[N] true at the last step of each such episode."""
    found = np.zeros(len(dataset), bool)
    found[dataset.episode_ends - 1] = timed_out(dataset)
    return found


def time_left(dataset: Dataset) -> np.ndarray:
    """[N] the most steps that an episode may still take, with the present one."""
    lengths, timed = dataset.episode_lengths, timed_out(dataset)
    age = np.arange(len(dataset)) - dataset.episode_starts.repeat(lengths)
    return (lengths.max() if timed.any() else np.inf) - age
