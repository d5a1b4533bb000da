"""Cells that lie far from all others of their column."""

import re

import numpy as np

_LEAST_ROWS = 30
_FILLER = re.compile(r"-?9{3,}(\.[09]+)?")  # what loggers write where they have no value


def usual_range(values: np.ndarray, reach: float = 10) -> tuple[float, float] | None:
    """That of the values which hang together, or None if all do.

    From the middle four fifths it takes in whatever lies within `reach` times its own width, for
    as long as it grows. So a heavy tail belongs to it, and a value beyond a void does not.
    """
    ordered = np.sort(values).astype(float, copy=False)
    ordered = ordered[: np.searchsorted(ordered, np.inf)]  # without the missing
    if len(ordered) < _LEAST_ROWS or ordered[0] == ordered[-1]:
        return None
    # A filler may stand in any share of the rows.
    fillers = [each for each in ordered[[0, -1]].tolist() if _FILLER.fullmatch(f"{each}")]
    real = ordered[~np.isin(ordered, fillers)] if fillers else ordered
    real = real if len(real) >= _LEAST_ROWS else ordered
    low, high = real[len(real) // 10], real[-len(real) // 10]
    # A column that is mostly one value takes its scale from that, or from the nearest other.
    width = high - low or abs(low) or np.abs(ordered[ordered != 0]).min()
    while True:
        first = np.searchsorted(ordered, low - reach * width)
        last = np.searchsorted(ordered, high + reach * width, side="right") - 1
        if (first, last) == (0, len(ordered) - 1):
            return None
        if (ordered[first], ordered[last]) == (low, high):
            return float(low), float(high)
        low, high = ordered[first], ordered[last]
        width = max(width, high - low)


def beyond(values: np.ndarray, usual: tuple[float, float] | None) -> np.ndarray:
    low, high = usual or (-np.inf, np.inf)
    return (values < low) | (values > high)


def suspects(values: np.ndarray, most: int, exempt: np.ndarray | bool = False) -> np.ndarray:
    """Far values that are likelier slips than facts: fillers such as -9999, or at most `most`."""
    far = np.unique(values[beyond(values, usual_range(values))])
    fillers = [
        each for each in far[:100].tolist() + far[-100:].tolist() if _FILLER.fullmatch(f"{each}")
    ]
    lone = beyond(values, usual_range(values, 50) if len(far) else None)
    return np.isin(values, fillers) | (lone & ~np.asarray(exempt) & (lone.sum() <= most))
