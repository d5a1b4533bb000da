"""Whether the log's actions vary given the observation. If not, it cannot tell what others do."""

import numpy as np

from offrl.data import regression
from offrl.data.dataset import Dataset
from offrl.data.regression import Ridge, standard

_ROWS, _FEWEST_ROWS = 8000, 40


def action_variation(dataset: Dataset) -> float | None:
    """The share of the actions' variance that no function of the observation explains.

    Smooth rules are found by regression and thresholds by a tree, and the better of the two counts.
    """
    from sklearn.tree import DecisionTreeRegressor  # slow to import

    if len(dataset) < _FEWEST_ROWS:
        return None
    steps = np.random.default_rng(0).permutation(len(dataset))[:_ROWS]
    obs = standard(regression.observations(dataset, dataset.observation_rows[steps]))
    action = regression.actions(dataset, steps)
    if not (total := action.var(0).sum()) > 1e-12:
        return 0.0
    smooth = Ridge(regression.bent(obs)).errors(action)
    # With the linear fit among its inputs, the tree also finds a threshold on a sum.
    inputs, unseen = np.hstack([obs, action - Ridge(obs).left(action)]), len(steps) // 4
    tree = DecisionTreeRegressor(min_samples_leaf=3, random_state=0)
    guessed = tree.fit(inputs[unseen:], action[unseen:]).predict(inputs[:unseen])
    sharp = action[:unseen] - guessed.reshape(unseen, -1)
    return float(min(1, *(np.square(each).sum(1).mean() / total for each in (smooth, sharp))))
