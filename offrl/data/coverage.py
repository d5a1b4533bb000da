"""Counting a dataset's distinct state-action pairs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from hyperloglog import HyperLogLog

from offrl.data.dataset import Dataset
from offrl.data.spaces import Box

Counter = Literal["auto", "exact", "hyperloglog"]
EXACT_LIMIT_BYTES = 2**31  # `auto` counts exactly while the pairs fit in this much memory
_CHUNK_ROWS = 2**16


@dataclass(frozen=True)
class Grid:
    """Evenly spaced edges over a range. A value's bin is the number of edges at or below it."""

    low: np.ndarray
    high: np.ndarray
    edges: int

    @staticmethod
    def over(dataset: Dataset, edges: int) -> "Grid":
        """The grid that spans the observations from which the dataset's actions were taken."""
        extremes = np.array([(obs.min(0), obs.max(0)) for obs, _ in _chunks(dataset)], np.float64)
        return Grid(extremes[:, 0].min(0), extremes[:, 1].max(0), edges)

    def bins(self, values: np.ndarray) -> np.ndarray:
        bins = np.empty(values.shape, np.min_scalar_type(self.edges))
        for column, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            edges = np.linspace(low, high, self.edges)
            bins[:, column] = np.searchsorted(edges, values[:, column], side="right")
        return bins


def _chunks(dataset: Dataset) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    rows = dataset.observation_rows
    for start in range(0, len(dataset), _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        yield dataset.observations[rows[chunk]], dataset.actions[chunk]


def pair_keys(dataset: Dataset, grid: Grid) -> Iterator[np.ndarray]:
    """Chunks of opaque items, one per transition, that are equal where the pairs are."""
    space = dataset.spec.actions
    for obs, actions in _chunks(dataset):
        if obs.dtype.kind == "f":
            obs = grid.bins(obs)
        if isinstance(space, Box):
            actions = Grid(np.array(space.low), np.array(space.high), grid.edges).bins(actions)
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
    """Integer observations count as they are. Real ones, and real actions, go into bins."""
    if counter == "auto":
        key_bytes = next(pair_keys(dataset, grid)).itemsize
        counter = "exact" if len(dataset) * key_bytes <= EXACT_LIMIT_BYTES else "hyperloglog"
    if counter == "hyperloglog":
        return count_streamed(pair_keys(dataset, grid))
    return len(np.unique(np.concatenate(list(pair_keys(dataset, grid)))))
