"""Random search: values drawn from Hydra's `interval`."""

import math
import random
from typing import Any, cast

from hydra.core.override_parser.types import IntervalSweep

from offrl.errors import OffrlError
from offrl.runs.config.options import Search

_DIGITS = 3  # so that a value can be read, and typed again


class Drawn(list[Any]):
    """An axis that advances together with the others of its kind, where a grid's are crossed."""


def draw(key: str, interval: IntervalSweep, search: Search) -> Drawn:
    """Each key has its own stream, so more samples or more keys leave the earlier values alone."""
    low, high = cast(float, interval.start), cast(float, interval.end)
    by_log = "log" in interval.tags
    if unknown := interval.tags - {"log"}:
        raise OffrlError(f"{key} has the tag '{unknown.pop()}'. The only one is 'log'.")
    if not (0 if by_log else -math.inf) < low < high < math.inf:
        raise OffrlError(
            f"{key} cannot be drawn from {low:g} to {high:g}. The first must be below the second"
            f"{', and above 0' * by_log}."
        )
    whole, dice = isinstance(low, int), random.Random(f"{search.seed} {key}")
    values = Drawn()
    for _ in range(search.samples):
        share, end = dice.random(), high + whole
        value = low * (end / low) ** share if by_log else low + (end - low) * share
        size = min(high - low, value if by_log else math.inf)
        rounded = round(value, _DIGITS - math.ceil(math.log10(size)))
        values.append(min(max(math.floor(value) if whole else rounded, low), high))
    return values
