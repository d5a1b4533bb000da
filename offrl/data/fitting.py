"""Fitting, once, how a log's observations and rewards are brought to the networks."""

import math
from dataclasses import replace

import numpy as np

from offrl.data.dataset import Dataset
from offrl.data.features import MOST_COLUMNS, Feature, Features
from offrl.data.lasting import remembers
from offrl.data.outliers import beyond, usual_range
from offrl.data.spaces import Rewards
from offrl.errors import OffrlError

_SHORTEST_STRETCH, USUAL_HORIZON, _LAGS = 20, 100, (200, 100, 50)  # steps


def fitted(dataset: Dataset, features: Features, rewards: Rewards) -> Dataset:
    """`features` and `rewards` hold what the file says, and get what its values show."""
    columns = tuple(map(_column, features.columns, dataset.observations.T))
    spec = dataset.spec
    if spec.encoding.divisor == 1 or features.history:  # a grid's codes are as they should be
        spec = spec.with_features(replace(features, columns=columns))
    if spec.features and spec.obs_dim > max(MOST_COLUMNS, spec.stored_dim):
        raise OffrlError(
            f"With its categories and history, an observation has {spec.obs_dim:,} values, and the "
            f"limit is {MOST_COLUMNS:,}."
        )
    dataset = replace(dataset, spec=replace(spec, rewards=rewards))
    return replace(dataset, spec=replace(spec, rewards=_scaled_rewards(dataset)))


def _column(given: Feature, values: np.ndarray) -> Feature:
    values = np.ascontiguousarray(values, float)
    known = values[~gaps] if (gaps := np.isnan(values)).any() else values
    feature = Feature(given.name, given.categories, len(known) < len(values), allows=given.allows)
    if feature.categories or feature.allows is not None or not len(known):
        return feature
    usual = usual_range(known)
    low, high = usual or (known.min(), known.max())
    # 32 bits keep seven digits. Four of them should be left for what varies.
    coarse = 0 < 1000 * (high - low) < max(abs(low), abs(high))
    origin = float(low) if coarse else 0
    fill = float(np.median(known)) - origin if feature.gaps else 0
    return replace(feature, origin=origin, fill=fill, usual=usual and (low - origin, high - origin))


def horizon(dataset: Dataset) -> int:
    """The steps over which an action's effects are counted: twice a long episode's.

    Looking far ahead makes values noisy. It goes beyond the usual only if the state remembers.
    """
    if dataset.spec.rewards.per_step:
        return USUAL_HORIZON
    longest = 2 * int(np.quantile(dataset.episode_lengths, 0.9))
    lasting = (5 * lag for lag in _LAGS if longest > USUAL_HORIZON and remembers(dataset, lag))
    return min(longest, next(lasting, USUAL_HORIZON))


def reward_unit(rewards: np.ndarray, steps: int = USUAL_HORIZON) -> float:
    """The power of ten that brings a typical reward between 0.1 and 10, or lower over many steps.

    For the usual benchmarks it is 1, so published settings keep their meaning.
    """
    if not (count := np.count_nonzero(rewards)):
        return 1.0
    typical = np.abs(rewards).sum(dtype=np.float64) / count
    size = math.log10(typical * max(1, steps / USUAL_HORIZON))
    return 1.0 if abs(size) <= 1 else 10.0 ** math.floor(size)


def _scaled_rewards(dataset: Dataset) -> Rewards:
    rewards = dataset.rewards.astype(float)
    usual = rewards[~beyond(rewards, usual_range(rewards))]
    # Where a policy can make an episode longer or shorter, a constant reward is a reason to.
    ended = dataset.episode_lengths[dataset.terminated[dataset.episode_ends - 1]]
    fixed_length = (ended == dataset.episode_lengths.max()).all()
    # Values begin at 0, and are learned best where a good policy's stay near it.
    stretch = int(np.clip(np.median(dataset.episode_lengths), _SHORTEST_STRETCH, USUAL_HORIZON))
    starts = np.arange(0, max(1, len(usual) - stretch + 1), stretch)
    means = np.add.reduceat(usual, starts) / np.diff(starts, append=len(usual))
    shift = float(np.quantile(means, 0.9)) if fixed_length and usual.std() else 0
    varying = usual - shift if 2 * usual.std() < abs(usual.mean()) else usual
    return replace(dataset.spec.rewards, shift=shift, unit=reward_unit(varying, horizon(dataset)))


def recoded(test: Dataset, train: Dataset) -> Dataset:
    """A second file of the same log, in the first one's encoding."""
    ours, theirs = train.spec.features, test.spec.features
    stored = test.observations.astype(float) if ours or theirs else test.observations
    names, given = (each.provenance.get("observation_names") for each in (train, test))
    order = [*range(stored.shape[1])]
    if names and given and names != given:
        stored = stored.take(order := [*map(given.index, names)], axis=1)
    for index, source in enumerate(order):
        own = ours.columns[index] if ours else Feature("")
        other = theirs.columns[source] if theirs else Feature("")
        new = [each for each in other.categories if each not in own.categories]
        if new or other.gaps > own.gaps or bool(own.categories) > bool(other.categories):
            what = f"the category {new[0]!r}" if new else "empty cells or numbers"
            raise OffrlError(
                f"The test set has {what} in {other.name or own.name!r}, and the log has not."
            )
        if own.categories:
            places = np.array([*map(own.categories.index, other.categories), np.nan])
            stored[:, index] = places[np.nan_to_num(stored[:, index], nan=-1).astype(int)]
    return replace(test, spec=train.spec, observations=stored, provenance=train.provenance)
