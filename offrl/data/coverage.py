"""Counting a dataset's distinct state-action pairs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from hyperloglog import HyperLogLog

from offrl.data.dataset import Dataset
from offrl.data.spaces import Box

Counter = Literal["auto", "exact", "hyperloglog"]
EXACT_LIMIT_BYTES = 2**31  # `auto` counts exactly while the pairs fit in this much memory
_CHUNK_ROWS = 2**16
_STATE_AXES, _ACTION_AXES = 4, 2


@dataclass(frozen=True)
class Axes:
    """Evenly spaced edges over a range. A value's bin is the number of edges at or below it."""

    low: np.ndarray
    high: np.ndarray
    edges: int
    directions: np.ndarray | None = None  # [D, K] onto which values are projected first

    def bins(self, values: np.ndarray) -> np.ndarray:
        if self.directions is not None:
            values = values @ self.directions
        bins = np.empty(values.shape, np.min_scalar_type(self.edges))
        for column, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            edges = np.linspace(low, high, self.edges)
            bins[:, column] = np.searchsorted(edges, values[:, column], side="right")
        return bins

    @staticmethod
    def spanning(
        chunks: Callable[[], Iterable[np.ndarray]], edges: int, most: int | None
    ) -> "Axes":
        """Over the range of the values or, if they have over `most` columns, of their main axes."""
        directions = None
        if most and next(iter(chunks())).shape[1] > most:
            directions = _principal_directions(chunks, most)
        seen = (chunk if directions is None else chunk @ directions for chunk in chunks())
        extremes = np.array([(chunk.min(0), chunk.max(0)) for chunk in seen], np.float64)
        return Axes(extremes[:, 0].min(0), extremes[:, 1].max(0), edges, directions)


def _principal_directions(chunks: Callable[[], Iterable[np.ndarray]], count: int) -> np.ndarray:
    """Of the standardised columns, so that their units do not matter."""
    rows = sum(map(len, chunks()))
    mean = np.sum([chunk.sum(0, dtype=np.float64) for chunk in chunks()], 0) / rows
    covariance = np.sum([(chunk - mean).T @ (chunk - mean) for chunk in chunks()], 0) / rows
    spread = np.sqrt(covariance.diagonal())
    spread = np.where(spread > 1e-7 * np.abs(mean), spread, np.inf)
    return np.linalg.eigh(covariance / np.outer(spread, spread))[1][:, -count:] / spread[:, None]


@dataclass(frozen=True)
class Grid:
    """The cells in which pairs are counted. What has no axes is counted as it is."""

    observations: Axes | None
    actions: Axes | None = None

    @staticmethod
    def over(dataset: Dataset, edges: int | None = None) -> "Grid":
        """The grid that spans a dataset's pairs.

        With discrete actions it is the dataset study's. With real ones that would give nearly
        every step a cell of its own, so it is coarser and has only a few principal axes.
        """
        real = isinstance(dataset.spec.actions, Box)
        edges = edges or (10 if real else 100)
        observations = actions = None
        if dataset.observations.dtype.kind == "f":
            most = _STATE_AXES if real else None
            observations = Axes.spanning(lambda: (obs for obs, _ in _chunks(dataset)), edges, most)
        if real:
            actions = Axes.spanning(
                lambda: (each for _, each in _chunks(dataset)), edges, _ACTION_AXES
            )
        return Grid(observations, actions)


def _chunks(dataset: Dataset) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    rows = dataset.observation_rows
    for start in range(0, len(dataset), _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        obs = dataset.observations[rows[chunk]]
        yield np.nan_to_num(obs) if dataset.spec.features else obs, dataset.actions[chunk]


def pair_keys(dataset: Dataset, grid: Grid) -> Iterator[np.ndarray]:
    """Chunks of opaque items, one per transition, that are equal where the pairs are."""
    for obs, actions in _chunks(dataset):
        obs = grid.observations.bins(obs) if grid.observations else obs
        actions = grid.actions.bins(actions) if grid.actions else actions
        parts = [np.ascontiguousarray(part).reshape(len(obs), -1) for part in (obs, actions)]
        keys = np.hstack([part.view(np.uint8) for part in parts])
        yield keys.view(f"V{keys.shape[1]}")[:, 0]


def count_streamed(chunks: Iterable[np.ndarray]) -> int:
    """An estimate with about 1% error, in 16 kB of memory however long the stream is."""
    sketch = HyperLogLog(0.01)
    for keys in chunks:
        sketch.add_bulk(np.unique(keys).tolist())
    return len(sketch)


def count_pairs(dataset: Dataset, grid: Grid, counter: Counter = "auto") -> int:
    if counter == "auto":
        key_bytes = next(pair_keys(dataset, grid)).itemsize
        counter = "exact" if len(dataset) * key_bytes <= EXACT_LIMIT_BYTES else "hyperloglog"
    if counter == "hyperloglog":
        return count_streamed(pair_keys(dataset, grid))
    return len(np.unique(np.concatenate(list(pair_keys(dataset, grid)))))
