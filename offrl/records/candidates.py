"""The candidate policies of a sweep with their estimates, one row an estimate."""

import numpy as np
import pandas as pd

from offrl.records.estimate import read_estimates
from offrl.records.folder import OutFolder

_ORDER = ["selector", "fqe", "wis", "model", "distance"]
PROBLEM = ["task", "data", "dataset_seed"]  # policies compete only with those of the same data
FINAL = 0  # stands for the step of a trial's final policy


def estimator_names(estimates: pd.DataFrame) -> list[str]:
    """The built-in ones that have run, and then any others."""
    present = set(estimates.estimator)
    return [name for name in dict.fromkeys([*_ORDER, *sorted(present)]) if name in present]


def load_estimates(out: OutFolder) -> pd.DataFrame:
    """`merit` is the value, signed so that more is better, and lowest where there is none."""
    rows = [
        (key.trial, key.step or FINAL, key.estimator, key.seed, found.interval.value, found)
        for key, found in read_estimates(out).items()
    ]
    columns = ["trial_id", "snapshot", "estimator", "estimator_seed", "value", "found"]
    table = pd.DataFrame(rows, columns=columns).astype({"value": float})
    # The selector's seeds may each turn to another method, whose values cannot be averaged.
    unit = table.sort_values("estimator_seed").found.map(lambda found: found.measures)
    first = unit.groupby([table.trial_id, table.snapshot, table.estimator]).transform("first")
    table = table[(unit == first).sort_index()]
    merit = table.value * [1 if found.higher_is_better else -1 for found in table.found]
    return table.assign(merit=merit.fillna(-np.inf))


def with_truth(estimates: pd.DataFrame, done: pd.DataFrame) -> pd.DataFrame:
    """The estimates of policies that were also played, with that return as `truth`."""
    played = done[done.final_return.notna()].drop(
        columns=estimator_names(estimates), errors="ignore"
    )
    joined = played.merge(estimates, on="trial_id")
    truth = [
        curve["returns"][-1 if step == FINAL else curve["steps"].index(step)]
        for curve, step in zip(joined.curve, joined.snapshot, strict=True)
    ]
    return joined.assign(truth=truth)
