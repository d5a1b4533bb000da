"""Whether a log's state remembers for long. If it does not, no action can matter for long."""

import numpy as np

from offrl.data.dataset import Dataset
from offrl.data.regression import standard

_PAIRS, _MOST_CELLS, _MOST_SETTINGS = 20_000, 10**7, 30
_REMEMBERED = 0.3  # a correlation


def remembers(dataset: Dataset, lag: int) -> bool:
    """Whether any observation that can change is still like itself `lag` steps on.

    What never changes within an episode is beyond the actions' reach, and is regressed out.
    """
    stored, lengths = dataset.observations, dataset.episode_lengths + 1
    last, rows = (lengths.cumsum() - 1).repeat(lengths), np.arange(len(stored))
    if not len(rows := rows[rows + lag < last]):
        return False
    rows = np.random.default_rng(0).choice(rows, min(_PAIRS, _MOST_CELLS // stored.shape[1]))
    first = (last + 1 - lengths.repeat(lengths))[rows]
    start, now, later = (
        np.nan_to_num(stored[at].astype(float)) for at in (first, rows, rows + lag)
    )
    changes = (later != start).any(0)
    fixed = standard(now[:, ~changes][:, :_MOST_SETTINGS])
    known = np.c_[np.ones(len(rows)), fixed, fixed**2]
    now, later = (
        standard(each - known @ np.linalg.lstsq(known, each)[0])
        for each in (standard(now[:, changes]), standard(later[:, changes]))
    )
    return bool(((now * later).mean(0) > _REMEMBERED).any())
