"""The tasks that estimate a trial's policies from the data alone."""

from collections import defaultdict
from typing import Annotated

from pydantic import BaseModel, Field

from offrl.evaluate.fqe import FQEConfig
from offrl.models.density import DensityConfig
from offrl.models.dynamics import DynamicsConfig
from offrl.runs.checks import check
from offrl.runs.config import Seed, Share, Tree
from offrl.runs.stages.trial import snapshot_steps
from offrl.runs.tasks import Task
from offrl.training.settings import STRICT, Count, schema

# A model that judges a policy must not be the one that trained it, so its seed is another.
_SEED_OFFSET = 2**62
_LEARNERS = {
    "fqe": FQEConfig,
    "value": FQEConfig,
    "density": DensityConfig,
    "dynamics": DynamicsConfig,
}


class _Estimators(BaseModel):
    model_config = STRICT

    seeds: Annotated[list[Seed], Field(min_length=1)]
    discount: Share
    rollouts: Annotated[int, Field(ge=2)]
    horizon: Count
    fqe: Tree
    value: Tree
    density: Tree
    dynamics: Tree


def checked_settings(tree: Tree) -> Tree:
    settings = check(_Estimators, tree, "estimators.").model_dump()
    for name, config in _LEARNERS.items():
        settings[name] = check(schema(config), tree[name], f"estimators.{name}.").model_dump(
            mode="json"
        )
    return settings


def plan_estimates(trials: list[Task], estimators: list[str]) -> list[Task]:
    """One task an estimator, estimator seed and policy, snapshots included."""
    models: dict[str, Task] = {}
    tasks = []
    # Values under different discounts cannot be compared, so a dataset gets its largest.
    discounts: dict[str, float] = defaultdict(float)
    for trial in trials:
        name = trial.inputs["dataset"].id
        discounts[name] = max(discounts[name], trial.notes["estimators"]["discount"])
    for trial in trials:
        given = trial.notes["estimators"] | {"discount": discounts[trial.inputs["dataset"].id]}
        for estimator in dict.fromkeys(estimators):
            for seed in given["seeds"][:1] if estimator == "distance" else given["seeds"]:
                settings, needed = _settings(trial, given, estimator, seed)
                inputs = {"trial": trial, "dataset": trial.inputs["dataset"]}
                inputs |= {
                    role: models.setdefault(model.id, model) for role, model in needed.items()
                }
                for step in [*snapshot_steps(trial), None]:
                    tasks.append(
                        Task(
                            "estimate", estimator, settings | {"step": step}, inputs, {"seed": seed}
                        )
                    )
    return tasks


def _settings(trial: Task, given: Tree, estimator: str, seed: int) -> tuple[Tree, dict[str, Task]]:
    dataset = trial.inputs["dataset"]
    shared = ("spec", "held_out", "time_limits", "normalize_observations", "rescale_rewards")
    common = {key: trial.settings[key] for key in shared} | {"seed": _SEED_OFFSET + seed}
    own: Tree = {"estimator": estimator, "discount": given["discount"]}

    def model(name: str, part: str) -> dict[str, Task]:
        settings = {
            "model": name,
            "values": given[name],
            "steps": given[name]["steps"],
            "part": part,
        }
        return {name: Task("model", name, common | settings, {"dataset": dataset})}

    if estimator == "fqe":
        return common | own | {"values": given["fqe"]}, {}
    if estimator == "distance":
        return common | own, {}
    if estimator == "wis":
        needed = {} if dataset.notes["has_probs"] else model("density", "test")
        return common | own | {"values": given["density"]}, needed
    common |= {"normalize_observations": True, "rescale_rewards": True, "time_limits": "bootstrap"}
    own |= {key: given[key] for key in ("rollouts", "horizon")} | trial.notes["episodes"]
    if estimator == "model":
        return common | own, model("dynamics", "all")
    return common | own | {"values": given["value"]}, model("dynamics", "all") | model(
        "density", "all"
    )
