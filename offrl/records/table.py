"""All of a sweep's trials as one table, and that table as results.csv."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pandas as pd

from offrl.files import write_text
from offrl.records.candidates import FINAL, estimator_names, load_estimates
from offrl.records.folder import OutFolder
from offrl.records.plan import Flat, planned_trials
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
        columns = ["trial_id", "status", *_NAMES, *found, *self.varied, "error"]
        table = self.table[self.table.status != "missing"].reindex(columns=columns)
        return table.astype({"unique_state_actions": "Int64"}).reset_index(drop=True)


def load_results(out: OutFolder) -> Results:
    planned = planned_trials(out).values()
    settings = {trial.setting: trial.settings for trial in planned}
    labels, varied = label_settings(settings)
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


def _part(key: str) -> str:
    if key.startswith("algo.") or key == "steps":
        return "algo"
    return "dataset" if key.startswith("dataset.") else "env"


def label_settings(settings: dict[str, Flat]) -> tuple[dict[str, Flat], list[str]]:
    """Each setting's columns, and the keys that varied within one env, algo and budget."""

    def scope(each: Flat, key: str) -> tuple[str, ...]:
        owner = each[_part(key)] if _part(key) != "env" else ""
        return key, each["env"], each["budget"], owner

    # A file is known by its content, wherever it was found.
    paths: dict[str, str] = {}
    settings = {
        name: each
        | {"dataset.path": paths.setdefault(each["dataset.content"], each["dataset.path"])}
        if "dataset.content" in each
        else each
        for name, each in settings.items()
    }
    seen = defaultdict(set)
    for each in settings.values():
        for key in each.keys() - {"env", "dataset", "algo", "budget"}:
            seen[scope(each, key)].add(json.dumps(each[key]))
    # A setting that only some trials have varies too.
    for key, *rest in list(seen):
        if key.startswith(
            ("env.", "dataset.", "behaviour.supplied", "algo.target", "algo.recipe", "recipe")
        ):
            alike = (each for each in settings.values() if scope(each, key) == (key, *rest))
            seen[key, *rest] |= {json.dumps(each.get(key)) for each in alike}
    varied = sorted({key for (key, *_), values in seen.items() if len(values) > 1})
    several_budgets = len({each["budget"] for each in settings.values()}) > 1

    labels = {}
    for name, each in settings.items():
        details: dict[str, list[str]] = {"env": [], "dataset": [], "algo": []}
        if several_budgets:
            details["env"].append(f"budget={each['budget']}")
        for key in varied:
            if key in each and len(seen[scope(each, key)]) > 1:
                short = key.removeprefix(f"{_part(key)}.")
                details[_part(key)].append(f"{short}={_text(each[key])}")
        labels[name] = {key: _text(each[key]) for key in [*_NAMES, *varied] if key in each}
        for label, part in [("task", "env"), ("data", "dataset"), ("method", "algo")]:
            suffix = f" ({', '.join(details[part])})" if details[part] else ""
            labels[name][label] = each[part] + suffix
    return labels, [key for key in varied if key not in _NAMES]


def _text(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list) else value


def inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def write_csv(results: Results, out: OutFolder) -> None:
    table = results.published.astype(object).map(inert)
    write_text(out.path / "results.csv", table.to_csv(index=False))
