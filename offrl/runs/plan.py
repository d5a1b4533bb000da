"""From resolved configs to chains of tasks, refusing what cannot run."""

import json
import logging
import math
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from offrl.algos import ALGORITHMS
from offrl.checks import Tree, check
from offrl.data.spaces import Spec
from offrl.envs.environment import Environment
from offrl.errors import OffrlError, unknown
from offrl.evaluate.base import ESTIMATORS, Episodes, ModelRequest
from offrl.plugins import is_ours
from offrl.records.plan import Flat
from offrl.runs.config.expander import flatten
from offrl.runs.config.trial import AlgoConfig, Choice, EstimatorsConfig, TrialConfig
from offrl.runs.horizon import with_horizon, with_refreshes
from offrl.runs.stages.behaviour import OnlineTask, SuppliedTask
from offrl.runs.stages.dataset import DatasetTask, SchemeTask
from offrl.runs.stages.estimate import EstimateTask
from offrl.runs.stages.log import LogTask
from offrl.runs.stages.model import MODELS, HeldOut, ModelTask, steps_on_log
from offrl.runs.stages.task import Named
from offrl.runs.stages.trial import PlayTask, TrialTask
from offrl.training import Agent
from offrl.training.declarations import check_class, check_instance
from offrl.training.footprint import footprint
from offrl.training.settings import checked, declared, schema

T = TypeVar("T")
log = logging.getLogger(__name__)


class Planner:
    """It remembers what its trials share, so it must not outlive a change to their files."""

    def __init__(self, given: Container[str] = ()) -> None:
        """`given` holds the keys that the user has set."""
        self.given = given
        self._known: dict[str, Any] = {}

    def _once(self, make: Callable[[], T], *key: object) -> T:
        if (text := repr(key)) not in self._known:
            self._known[text] = make()
        return self._known[text]

    def trials(self, configs: list[Tree]) -> dict[TrialTask, Tree]:
        """Each with its settings under `estimators.`. Configs that come to one trial count once."""
        checked_configs = (check(TrialConfig, tree) for tree in configs)
        trials = dict(self._trial(each) for each in checked_configs if not self._skipped(each))
        if not trials:
            raise OffrlError("None of these algorithms can handle this task's kind of action.")
        return trials

    def _skipped(self, config: TrialConfig) -> bool:
        if config.unfit == "refuse":
            return False
        kind = ALGORITHMS.find(config.algo.name, config.algo.target)
        return not kind.takes(self._view(config)[0]["spec"].actions.kind)

    def judge(self, tree: Tree) -> EstimateTask:
        """The selector's task for a config's dataset. Its algorithm plays no part."""
        config = check(TrialConfig, tree)
        view, env, shown, horizon = self._view(config)
        _need_rewards("Scoring on a log", view["spec"])
        shared, (named,) = estimators(with_horizon(config.estimators, horizon), ["selector"])
        episodes = _episodes(config, env, shown)
        return EstimateTask.of_log(view, episodes, named, shared.seeds[0], shared.discount)

    def _view(self, config: TrialConfig) -> tuple[Tree, Environment | None, Flat, int]:
        """The fields of a task on its dataset, its simulator, its settings and its horizon."""
        name, options = config.env.name, dict(config.env.model_extra or {})
        for key, value in flatten(options, "env.").items():
            if isinstance(value, float) and not math.isfinite(value):
                raise OffrlError(f"{key}={value} cannot be recorded. Give a finite number.")
        env = self._once(
            lambda: None if name == "none" else Environment.pinned(name, dict(options)),
            name,
            options,
        )
        dataset, spec, env, shown = self._dataset(config, env)
        follows = config.follow_horizon and env is None
        horizon = dataset.horizon if follows and isinstance(dataset, LogTask) else 0
        held_out = (
            None if dataset.test_set else HeldOut(config.dataset.held_out, config.dataset.seed)
        )
        shown |= {"dataset.held_out": held_out.share} if held_out else {}
        view: Tree = {"dataset": dataset, "spec": spec, "held_out": held_out}
        return view | {"protocol": config.protocol, "seed": config.seed}, env, shown, horizon

    def _trial(self, config: TrialConfig) -> tuple[TrialTask, Tree]:
        view, env, shown, horizon = self._view(config)
        name, options, spec = config.env.name, dict(config.env.model_extra or {}), view["spec"]
        kind = self._once(
            lambda: _fitting(config.algo, spec),
            config.algo.name,
            config.algo.target,
            spec,
            spec.rewards,
        )
        steps = config.steps
        if "steps" not in self.given:
            steps = steps_on_log(kind, steps, view)
        decisive = (config.algo, steps, horizon, spec.to_json())
        algo = self._once(lambda: self._algorithm(config.algo, steps, spec, horizon), *decisive)
        shared = with_horizon(config.estimators, horizon)

        models = {}
        for key, _, learner in kind.pretrained:
            request = ModelRequest(learner or MODELS.find(key), algo.values[key], "train")
            models[key] = ModelTask.plan(request, view)

        if env and env.content:
            options["content"] = env.content
        flat = {
            "env": options.pop("id", name),
            "dataset": config.dataset.name,
            "algo": algo.name,
            "budget": config.budget["name"],
            "seed": config.seed,
            "dataset.seed": config.dataset.seed,
            "steps": steps,
            **vars(config.protocol),
            **shown,
            **flatten({"algo": algo.values | algo.origin, "evaluation": vars(config.evaluation)}),
            **flatten(options, "env."),
        }
        trial = TrialTask(
            **view,
            learner=algo,
            steps=steps,
            others=models,
            budget=config.budget["name"],
            env=env,
            evaluation=config.evaluation,
            config=flat,
            estimators={key: shared[key] for key in _shared_keys()},
            episodes=_episodes(config, env, shown),
        )
        # So that a report never pools it with a trial whose inputs came from earlier code.
        # The counts stay apart, so that all algorithms on one dataset still share a ranking.
        earlier = {
            "recipe": trial.recipe - 1,
            "dataset.recipes": trial.dataset.raised,
            "algo.recipes": sum(each.raised - trial.dataset.raised for each in models.values()),
        }
        trial.config.update({key: 1 + raised for key, raised in earlier.items() if raised})
        return trial, shared

    def _algorithm(self, config: AlgoConfig, steps: int, spec: Spec, horizon: int) -> Named:
        kind = ALGORITHMS.find(config.name, config.target)
        own = config.own | ({"steps": steps} if "steps" in declared(kind.config()) else {})
        values = checked(kind.config(), with_horizon(own, horizon), "algo.")
        if horizon > 2:  # single decisions have none
            values, said = with_refreshes(values, steps, horizon, self.given)
            if said:
                self._once(lambda: log.warning("Note: %s (%s).", said, config.name), said)
        if not is_ours(kind):
            check_instance(kind, values, spec)
        footprint(kind, values, spec)  # builds the learner, which may refuse its settings
        return Named.of(ALGORITHMS, kind, values, config.name)

    def _dataset(
        self, config: TrialConfig, env: Environment | None
    ) -> tuple[DatasetTask, Spec, Environment | None, Flat]:
        """With the simulator that fits it, and its settings as the user would write them."""
        given = config.dataset
        if given.name == "file":
            key = given.model_dump(exclude={"seed", "held_out"})
            file = self._once(lambda: LogTask.plan(given, env), key, env)
            if env and file.format == "neorl":
                older = replace(env, options=env.kind.neorl_options | env.options)
                env = self._once(lambda: older, older)
            if env and env.spec != replace(file.spec, obs_dim=file.spec.stored_dim, features=None):
                ours, theirs = (json.dumps(each.spec.to_json()) for each in (file, env))
                raise OffrlError(
                    f"The file does not fit env={env.name}: it has {ours}, and the simulator has "
                    f"{theirs}. Name its own env, or leave env out."
                )
            shown = {"path": given.own["path"], "content": file.id[-12:]}
            shown |= file.identity()["options"]
            shown |= {"is_cost": True} if file.spec.rewards.kind == "cost" else {}
            return file, file.spec, env, flatten(shown, "dataset.")
        if env is None:
            raise OffrlError(
                f"dataset={given.name} is generated in a simulator, and env=none has none. Name "
                "an env, or use dataset=file dataset.path=..."
            )

        def plan() -> tuple[SchemeTask, Flat]:
            behaviour = (SuppliedTask if config.behaviour.policies else OnlineTask).plan(
                config, env
            )
            dataset = SchemeTask.plan(given, behaviour)
            shown = {"behaviour": behaviour.identity(), "dataset": dataset.identity()}
            elsewhere = (
                "behaviour.env.",
                "behaviour.seed",
                "behaviour.time_limits",
                "dataset.scheme",
            )
            return dataset, {k: v for k, v in flatten(shown).items() if not k.startswith(elsewhere)}

        dataset, shown = self._once(plan, given, config.behaviour, config.time_limits, env)
        return dataset, env.spec, env, dict(shown)


def _episodes(config: TrialConfig, env: Environment | None, shown: Flat) -> Episodes:
    return Episodes(
        config.env.termination, env.time_limit if env else shown.get("dataset.time_limit")
    )


def _fitting(config: AlgoConfig, spec: Spec) -> type[Agent]:
    name, kind = config.name, ALGORITHMS.find(config.name, config.target)
    check_class(kind)
    if not kind.takes(spec.actions.kind):
        fitting = [each for each in ALGORITHMS if ALGORITHMS[each].takes(spec.actions.kind)]
        twins = {f"discrete_{name}", name.removeprefix("discrete_")} & {*fitting} - {name}
        remedy = f"algo={twins.pop()}" if twins else f"one of: {', '.join(fitting)}"
        if getattr(spec.actions, "whole", ()):
            remedy += ". If the log's numbers are labels, add dataset.action_kind=discrete instead"
        raise OffrlError(
            f"algo={name} cannot handle this task's {spec.actions.kind} actions. Use {remedy}."
        )
    if kind.needs != "action":
        _need_rewards(f"algo={name}", spec)
    return kind


def _need_rewards(who: str, spec: Spec) -> None:
    if spec.rewards.kind == "none":
        raise OffrlError(
            f"{who} needs rewards, and the log has no column for reward or cost. Name one with "
            "dataset.columns.reward= or dataset.columns.cost=. Without, only cloning can learn."
        )


def _keys(name: str) -> list[str]:
    """Those under `estimators.` that a built-in estimator reads."""
    kind: type = ESTIMATORS[name]
    fields = schema(kind).model_fields
    return [str(field.validation_alias or key) for key, field in fields.items()]


@cache
def _shared_keys() -> list[str]:
    own = (key for name in ESTIMATORS for key in _keys(name))
    return list(dict.fromkeys([*EstimatorsConfig.model_fields, *own]))


def estimators(tree: Tree, names: Sequence[str]) -> tuple[EstimatorsConfig, list[Named]]:
    """Checks all of `estimators.`, where one from outside has a branch under its own name."""
    found = {}
    for name, kind in ESTIMATORS.items():
        values = checked(kind, {key: tree[key] for key in _keys(name)}, "estimators.")
        found[name] = Named.of(ESTIMATORS, kind, values)
    for name in tree.keys() - _shared_keys():
        if not isinstance(tree[name], dict):
            raise unknown("setting", f"estimators.{name}", (f"estimators.{key}" for key in tree))
        given = check(Choice, tree[name] | {"name": name}, f"estimators.{name}.")
        kind = ESTIMATORS.find(name, given.target)
        found[name] = Named.of(
            ESTIMATORS, kind, checked(kind, given.own, f"estimators.{name}."), name
        )
    for name in set(names) - found.keys():
        raise unknown("estimator", name, found)
    return check(EstimatorsConfig, tree, "estimators."), [
        found[name] for name in dict.fromkeys(names)
    ]


def plan_estimates(trees: dict[TrialTask, Tree], names: Sequence[str]) -> list[EstimateTask]:
    """`trees` has each trial's settings under `estimators.`."""
    read = cache(lambda text: estimators(json.loads(text), names))
    settings = {trial: read(json.dumps(tree)) for trial, tree in trees.items()}
    # Values under different discounts cannot be compared, so a dataset gets its largest.
    discounts: dict[DatasetTask, float] = defaultdict(float)
    for trial, (shared, _) in settings.items():
        for name in (name for name in names if name in ESTIMATORS.keys() - {"distance"}):
            _need_rewards(f"The estimator {name}", trial.spec)
        discounts[trial.dataset] = max(discounts[trial.dataset], shared.discount)
    tasks = (
        task
        for trial, (shared, chosen) in settings.items()
        for named in chosen
        for task in EstimateTask.plan(trial, named, shared.seeds, discounts[trial.dataset])
    )
    return list(dict.fromkeys(tasks))  # a dataset's trials share their clones


def train_once(trials: Sequence[TrialTask], finished: Sequence[TrialTask]) -> list[TrialTask]:
    """Of trials that differ only in their final scoring, one trains and the others only play."""
    trained = {trial.training(): trial for trial in finished if trial.env}
    sources = (trained.setdefault(each.training(), each) if each.env else each for each in trials)
    pairs = zip(trials, sources, strict=True)
    return [each if each == source else PlayTask.plan(each, source) for each, source in pairs]
