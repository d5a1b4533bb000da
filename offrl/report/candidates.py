"""The candidate policies of a sweep with their estimates, one row an estimate."""

import numpy as np
import pandas as pd

from offrl.report.folder import OutFolder

ESTIMATORS = ["selector", "fqe", "wis", "model", "distance"]
PROBLEM = ["task", "data", "dataset_seed"]  # policies compete only with those of the same data
FINAL = 0  # stands for the step of a trial's final policy


def load_estimates(out: OutFolder) -> pd.DataFrame:
    """`merit` is the value, signed so that more is better, and lowest where there is none."""
    rows = [
        (key.trial, key.step or FINAL, key.estimator, key.seed, found["interval"]["value"], found)
        for key, found in out.estimates().items()
    ]
    columns = ["trial_id", "snapshot", "estimator", "estimator_seed", "value", "found"]
    table = pd.DataFrame(rows, columns=columns).astype({"value": float})
    # The selector's seeds may each turn to another method, whose values cannot be averaged.
    unit = table.sort_values("estimator_seed").found.map(lambda found: found["measures"])
    table = table[
        (
            unit
            == unit.groupby([table.trial_id, table.snapshot, table.estimator]).transform("first")
        ).sort_index()
    ]
    merit = table.value.where(table.estimator != "distance", -table.value)
    return table.assign(merit=merit.fillna(-np.inf))


def with_truth(estimates: pd.DataFrame, done: pd.DataFrame) -> pd.DataFrame:
    """The estimates of policies that were also played, with that return as `truth`."""
    played = done[done.final_return.notna()].drop(columns=ESTIMATORS, errors="ignore")
    joined = played.merge(estimates, on="trial_id")
    truth = [
        curve["returns"][-1 if step == FINAL else curve["steps"].index(step)]
        for curve, step in zip(joined.curve, joined.snapshot, strict=True)
    ]
    return joined.assign(truth=truth)
