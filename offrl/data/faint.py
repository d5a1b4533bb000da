"""Whether the actions move a slow state that the observations show only through heavy noise.

A model of such readings learns that an unusual state fades by itself, where it was really the
log's actions that put it right. It then sees no harm in a policy that neglects the state, and
no replay of the log shows the fault.
"""

import numpy as np

from offrl.data import regression
from offrl.data.dataset import Dataset
from offrl.data.regression import Ridge, standard

_ROWS, _FEWEST_ROWS, _LAG = 16_000, 500, 16
_NOISE = 0.15  # the share of a reading's variance that is gone after one step, at least
_KEPT, _LASTING = 0.4, 0.2  # after `_LAG` steps: of what is left, and of the whole
_CHANCE = 4  # standard errors


def has_faint_state(dataset: Dataset) -> bool:
    lengths = dataset.episode_lengths
    left = dataset.episode_ends.repeat(lengths) - np.arange(len(dataset))
    if len(steps := np.flatnonzero(left > _LAG)) < _FEWEST_ROWS:
        return False
    steps = steps[:: len(steps) // _ROWS + 1]
    rows = np.add.outer([0, 1, 2, _LAG], dataset.observation_rows[steps])
    found = np.array(np.split(standard(regression.observations(dataset, rows.ravel())), 4))
    spectrum, basis = np.linalg.eigh(found[0].T @ found[0] / len(steps))
    found = found @ (basis / np.sqrt(spectrum.clip(1e-9)))[:, spectrum > 1e-3]
    # These mixtures of the observations are uncorrelated, and each lasts for its own time.
    lasting, mixtures = np.linalg.eigh(found[0].T @ found[3] + found[3].T @ found[0])
    now, following, second, later = found @ mixtures[:, lasting > 2 * _LASTING * len(steps)]
    once, twice, last = ((now * each).mean(0) for each in (following, second, later))
    # Noise is gone at once, where a quick state would lose as much again at the second step.
    # A cycle, such as the week's, comes back and does not fade.
    faint = (
        (2 * once - twice < 1 - _NOISE) & (last > _KEPT * once) & (last < np.minimum(once, twice))
    )
    known = Ridge(found[0])
    action = standard(known.left(regression.actions(dataset, steps)))
    moved = abs(action.T @ standard(known.left(following))).max(0) > _CHANCE * len(steps) ** 0.5
    return bool((faint & moved).any())
