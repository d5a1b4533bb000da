"""All of a sweep's trials as one table, and that table as results.csv."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from offrl.files import write_text
from offrl.records.candidates import FINAL, estimator_names, load_estimates
from offrl.records.folder import OutFolder
from offrl.records.labels import label_settings
from offrl.records.plan import planned_trials
from offrl.records.trial import read_result

MEASURES = ["tq", "saco", "log_saco", "unique_state_actions", "dataset_return"]
SCORES = ["final_return", "best_return", "normalized_score"]
_NAMES = ["env", "dataset", "dataset_seed", "algo", "seed", "budget", "steps"]
_OTHERS = [
    "random_return",
    "online_return",
    "deterministic_return",
    "dataset_id",
    "curve",
    "diverged",
    "trajectories",
    "is_cost",
]
# The papers' orders. Anything else follows, alphabetically.
_ORDER = [
    *("cartpole", "mountaincar", "lavagap", "dynamic_obstacles", "breakout", "space_invaders"),
    *("pendulum", "halfcheetah", "hopper", "walker2d", "ib", "finance"),
    *("random", "mixed", "replay", "noisy", "expert", "low", "medium", "high"),
    *("discrete_bc", "bve", "mce", "dqn", "qrdqn", "rem"),
    *("discrete_bcq", "discrete_cql", "discrete_crr"),
    *("bc", "bcq", "plas", "cql", "crr", "bremen", "mopo", "iql", "td3_bc"),
]


@dataclass(frozen=True)
class Results:
    """`table` has a row for every planned trial, missing ones too.

    Its columns `task`, `data` and `method` are the env, dataset and algo, each followed by the
    settings that tell it from its namesakes. So rows with equal labels differ only in their seeds.
    """

    table: pd.DataFrame
    varied: list[str]
    estimates: pd.DataFrame

    @property
    def done(self) -> pd.DataFrame:
        return self.table[self.table.status == "done"]

    @property
    def published(self) -> pd.DataFrame:
        """What results.csv holds."""
        found = [*MEASURES, *SCORES, *estimator_names(self.estimates)]
        columns = ["trial_id", "status", *_NAMES, *found, *self.varied, "diverged", "error"]
        table = self.table[self.table.status != "missing"].reindex(columns=columns)
        return table.astype({"unique_state_actions": "Int64"}).reset_index(drop=True)


def load_results(out: OutFolder) -> Results:
    planned = planned_trials(out).values()
    labels, varied = label_settings(planned)
    rows = []
    for trial in planned:
        status = out.status(trial.id)
        rows.append(
            {
                "trial_id": trial.id,
                "status": status,
                "error": out.failure_message(trial.id) if status == "failed" else None,
                "seed": trial.seed,
                "dataset_seed": trial.dataset_seed,
                "trajectories": trial.settings.get("dataset.trajectories"),
                "is_cost": "dataset.is_cost" in trial.settings,
                **labels[trial.setting],
                **(read_result(out, trial.id) or {}),
            }
        )
    columns = ["trial_id", "status", *_NAMES, *MEASURES, *SCORES, *varied, "error", *_OTHERS]
    table = pd.DataFrame(rows, columns=[*columns, "task", "data", "method"])
    numbers = [*MEASURES, *SCORES, "random_return", "online_return", "deterministic_return"]
    table[numbers] = table[numbers].astype(float)
    table["diverged"] = table.diverged.astype("boolean")
    for label in ("task", "data", "method"):
        table[label] = pd.Categorical(table[label], sorted(set(table[label]), key=_rank))
    order = ["task", "data", "method", "dataset_seed", "seed"]
    estimates = load_estimates(out)
    final = estimates[estimates.snapshot == FINAL].groupby(["trial_id", "estimator"]).value.mean()
    table = table.join(final.unstack(), on="trial_id")
    return Results(table.sort_values(order, ignore_index=True), varied, estimates)


def _rank(label: str) -> tuple[int, str]:
    name = label.split(" ")[0]
    return _ORDER.index(name) if name in _ORDER else len(_ORDER), label


def inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def write_csv(results: Results, out: OutFolder) -> None:
    table = results.published.astype(object).map(inert)
    write_text(out.path / "results.csv", table.to_csv(index=False))
