"""Whether earlier steps help to predict the next observation or the reward."""

from dataclasses import dataclass

import numpy as np

from offrl.data import regression
from offrl.data.dataset import Dataset
from offrl.data.regression import Ridge, standard
from offrl.data.spaces import Encoding

_ROWS, _FEWEST_ROWS = 12_000, 200
_LONGEST, _WIDEST = 12, 600  # the steps and the inputs that a model can be given
_FAR = (range(13, 19), range(19, 33), range(33, 65))  # lags, of which the mean action is tried
# The past counts if it explains so much of a column, and so much of what the present leaves.
_OF_ALL, _OF_REST = 0.02, 0.05
_CHANCE = 5  # standard errors


@dataclass(frozen=True)
class Memory:
    steps: int  # earlier ones that matter
    usable: bool = True  # false if more of the past matters than a model can be given


def memory(dataset: Dataset) -> Memory:
    usable = np.flatnonzero(dataset.has_successor & ~dataset.terminated)
    if len(usable) < _FEWEST_ROWS:
        return Memory(0)
    steps = np.sort(np.random.default_rng(0).permutation(usable)[:_ROWS])
    rows = dataset.observation_rows[steps]
    age = steps - dataset.episode_starts[np.searchsorted(dataset.episode_ends, steps, "right")]
    now, later = np.split(regression.observations(dataset, np.r_[rows, rows + 1]), 2)
    action = standard(regression.actions(dataset, steps))
    present = regression.bent(np.hstack([standard(now), action]))
    # A far value would be all of its column's variance.
    targets = standard(np.c_[later - now, dataset.rewards[steps]]).clip(-6, 6)
    fit = Ridge(present)
    errors = fit.left(targets)

    def earlier_actions(lag: int) -> np.ndarray:
        return regression.actions(dataset, steps - lag * (age >= lag)) * (age >= lag)[:, None]

    accepted = np.empty((len(steps), 0))

    def helps(past: np.ndarray) -> bool:
        nonlocal accepted, errors
        past = fit.left(standard(past))
        past -= accepted @ (accepted.T @ past)
        own = Ridge(past)
        # Heavy tails make chance gains larger than an F test allows for, so rows count one by one.
        gains = np.square(errors) - np.square(own.errors(errors))
        least = np.maximum(_OF_ALL * targets.var(0), _OF_REST * errors.var(0))
        least = np.maximum(least, _CHANCE * gains.std(0) / len(gains) ** 0.5)
        if found := bool((gains.mean(0) > least + 1e-9).any()):
            accepted, errors = np.hstack([accepted, own.basis]), own.left(errors)
        return found

    needed = 0
    for lag in range(1, min(_LONGEST, age.max()) + 1):
        back = lag * (age >= lag)
        then, again = np.split(regression.observations(dataset, np.r_[rows - back, rows]), 2)
        past = np.hstack([then - again, earlier_actions(lag)])
        if past.shape[1] * action.shape[1] <= 64:  # the past may say which action is right now
            past = np.hstack([past, *(standard(past) * each[:, None] for each in action.T)])
        needed = lag if helps(past) else needed
    far = (np.sum([*map(earlier_actions, lags)], 0) for lags in _FAR if lags[0] <= age.max())
    spec = dataset.spec
    width = (spec.features.present if spec.features else spec.obs_dim) + spec.num_actions + 1
    # Cells of a grid are stored in another form than policies take them, so they have no history.
    room = _WIDEST // width if spec.encoding == Encoding() else 0
    room = max(room, spec.history)
    return Memory(min(needed, room), needed <= room and not any(map(helps, far)))
