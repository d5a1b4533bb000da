"""What an estimator says of one candidate, and its file."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel
from scipy.special import stdtrit

from offrl.records.folder import REDO, RESULTS_VERSION, OutFolder, is_clone, read_record
from offrl.records.plan import Candidate, planned_estimates

Trust = Literal["low", "medium", "high"]
Details = dict[str, float | int | bool | str | list[float] | None]
PER_STEP = "reward a step"  # what an estimate measures where nothing ends


def half_width(standard_error: Any, samples: Any) -> Any:
    """Of Student's 95% interval. NaN for a single sample."""
    return stdtrit(samples - 1, 0.975) * standard_error


@dataclass(frozen=True)
class Interval:
    """A value, with its 95% interval where there are enough samples for one."""

    value: float | None
    low: float | None = None
    high: float | None = None

    @property
    def half_width(self) -> float:
        return 0 if self.low is None or self.high is None else (self.high - self.low) / 2

    @staticmethod
    def around(value: float, standard_error: float, samples: float) -> "Interval":
        if samples < 2:
            return Interval(value)
        half = float(half_width(standard_error, samples))
        return Interval(value, value - half, value + half)

    @staticmethod
    def of_mean(values: np.ndarray) -> "Interval":
        error = float(values.std(ddof=1) / len(values) ** 0.5) if len(values) > 1 else 0
        return Interval.around(float(values.mean()), error, len(values))


@dataclass(frozen=True)
class Estimate:
    interval: Interval
    trust: Trust
    reason: str  # for that trust, in a few words
    details: Details = field(default_factory=dict)
    measures: str = "discounted return"
    logged: Interval | None = None  # what the log itself has of that
    gain: Interval | None = None  # over the log's clone, from the selector


class EstimateRecord(BaseModel):
    version: int = RESULTS_VERSION
    measures: str
    discount: float
    logged: Interval | None
    logged_discounted: Interval
    held_out: bool
    interval: Interval
    trust: Trust
    reason: str
    details: Details
    higher_is_better: bool
    is_cost: bool = False  # the log's rewards are negated costs
    # These three are the selector's.
    gain: Interval | None = None
    clones: list[str] = []  # the one that varies as the log does, and its likeliest action
    discrete: bool = False


def read_estimates(out: OutFolder) -> dict[Candidate, EstimateRecord]:
    """The finished ones. Files of 0.1.0 do not say which way is better: only a distance fell."""
    done = cache(lambda trial: out.status(trial) == "done")
    files = {key: out.estimate(name) for key, name in planned_estimates(out).items()}
    return {
        key: EstimateRecord(**{"higher_is_better": key.estimator != "distance"} | read_record(file))
        for key, file in files.items()
        if file.exists()
        and not file.with_name(REDO).exists()
        and (is_clone(key.trial) or done(key.trial))
    }


def figure(interval: Interval, negated: bool = False) -> str:
    """As people read it."""
    value, low, high = interval.value, interval.low, interval.high
    if negated:
        value, low, high = (None if each is None else 0 - each for each in (value, high, low))
    if value is None:
        return "no estimate"
    form = "z,.0f" if max(abs(each or 0) for each in (value, low, high)) >= 100 else "z.3g"
    return f"{value:{form}}" + ("" if low is None else f" [{low:{form}}, {high:{form}}]")


def in_own_words(measures: str, is_cost: bool) -> str:
    return re.sub("return|reward", "cost", measures) if is_cost else measures
