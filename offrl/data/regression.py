"""Quick, smooth regressions, with which a log can be questioned before any network is trained."""

import numpy as np

from offrl.data.dataset import Dataset
from offrl.data.spaces import Box

_WIDEST = 64  # columns; more are projected onto so many


def standard(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(0)) / np.maximum(columns.std(0), 1e-9)


def _narrow(columns: np.ndarray, width: int) -> np.ndarray:
    if columns.shape[1] <= width:
        return columns
    return columns @ np.random.default_rng(0).normal(size=(columns.shape[1], width))


def _coded(codes: np.ndarray, count: int, width: int) -> np.ndarray:
    """One column for each option, or a random point for each where they are many."""
    points = (
        np.eye(count) if count <= width else np.random.default_rng(0).normal(size=(count, width))
    )
    return points[codes]


def observations(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Those stored in `rows`, as numbers: [n, at most 64]."""
    stored, features = dataset.observations[rows].astype(float), dataset.spec.features
    parts = [stored[:, :0] if features else stored]
    for column, values in zip(features.columns if features else (), stored.T, strict=False):
        if count := len(column.categories):
            parts.append(_coded(np.nan_to_num(values, nan=count).astype(int), count + 1, 16))
        else:
            number = np.nan_to_num(values - column.origin, nan=column.fill)
            parts.append(number.clip(*(column.usual or (-np.inf, np.inf)))[:, None])
    if (found := np.hstack(parts)).shape[1] > _WIDEST:
        found = _narrow(found / np.maximum(found.std(0), 1e-9), _WIDEST)
    return found


def actions(dataset: Dataset, steps: np.ndarray) -> np.ndarray:
    """[n, at most 16]"""
    space, taken = dataset.spec.actions, dataset.actions[steps]
    if isinstance(space, Box):
        return _narrow(space.to_unit(taken).astype(float), 16)
    return _coded(taken, space.size, 16)


def bent(inputs: np.ndarray) -> np.ndarray:
    """Standardised inputs, and random kinks in them: as many as the rows can carry."""
    random, (rows, width) = np.random.default_rng(0), inputs.shape
    count = min(400, rows // 16)
    # A kink in a few inputs is what rules and limits are made of.
    slopes = random.normal(size=(width, count)) * (random.random((width, count)) < 3 / width)
    slopes /= np.maximum((inputs @ slopes).std(0), 1e-9)
    return np.hstack([inputs, (inputs @ slopes + random.normal(size=count)).clip(0)])


class Ridge:
    """Least squares on fixed inputs, for any targets."""

    def __init__(self, inputs: np.ndarray) -> None:
        centred = inputs - inputs.mean(0)
        spectrum, basis = np.linalg.eigh(centred.T @ centred)
        self.basis = centred @ (basis / np.sqrt(spectrum.clip(0) + 1e-6 * len(inputs) + 1e-9))
        self.leverage = np.minimum(1 / len(inputs) + np.square(self.basis).sum(1), 0.99)[:, None]

    def left(self, targets: np.ndarray) -> np.ndarray:
        """What the fit leaves of each column [n, C]."""
        centred = targets - targets.mean(0)
        return centred - self.basis @ (self.basis.T @ centred)

    def errors(self, targets: np.ndarray) -> np.ndarray:
        """As each row's would be, had the fit not seen it."""
        return self.left(targets) / (1 - self.leverage)
