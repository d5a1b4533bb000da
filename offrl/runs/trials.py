"""From a trial's resolved config to its chain of tasks, refusing what cannot run."""

import json
from functools import cache
from pathlib import Path

from offrl.algos import ALGORITHMS, BY_KIND
from offrl.collect.learners import LEARNERS
from offrl.collect.schemes import LEVELS
from offrl.data.spaces import Spec
from offrl.envs.simulators import Environment
from offrl.errors import OffrlError, unknown
from offrl.runs.checks import check
from offrl.runs.config import DatasetConfig, Tree, TrialConfig
from offrl.runs.estimates import checked_settings
from offrl.runs.grid import flatten
from offrl.runs.sources import content_hash, open_supplied, plan_users_log
from offrl.runs.stages.base import transition_bytes
from offrl.runs.tasks import Task, environment, forget_environments
from offrl.training.footprint import footprint
from offrl.training.settings import schema


def plan_trials(configs: list[Tree]) -> list[Task]:
    """Configs that come to the same trial count once."""
    forget_environments()  # their files may have changed
    planner = _Planner()
    return list({trial.id: trial for trial in map(planner.trial, configs)}.values())


class _Planner:
    def __init__(self) -> None:
        self.tasks: dict[str, Task] = {}
        self.logs: dict[str, Task] = {}
        self.supplied = cache(_supplied)
        self.env = cache(lambda text: _env(*json.loads(text)))
        self.estimators = cache(lambda text: checked_settings(json.loads(text)))

    def shared(self, task: Task) -> Task:
        return self.tasks.setdefault(task.id, task)

    def trial(self, tree: Tree) -> Task:
        config = check(TrialConfig, tree)
        env = self.env(json.dumps([config.env.name, config.env.model_extra]))
        shown: Tree = {"steps": config.steps, **config.protocol}
        if config.dataset.path is not None:
            dataset = self._users_log(config.dataset, env)
            if env and env["name"] == "walker2d" and dataset.notes["format"] == "neorl":
                # Its files were made before gymnasium changed the friction of one foot.
                env = env | {"options": {"xml_file": "walker2d.xml"} | env["options"]}
            spec = Spec.from_json(dataset.settings["spec"])
            _check_simulator(env, spec)
            shown["dataset"] = {
                "path": config.dataset.path,
                "content": dataset.id[-12:],
                **dataset.settings["options"],
            }
        elif env is None:
            raise OffrlError(
                f"dataset={config.dataset.name} is generated in a simulator, and env=none has "
                "none. Name an env, or use dataset=file dataset.path=..."
            )
        else:
            spec = environment(env).spec
            behaviour = self._behaviour(config, env, spec)
            dataset = self._dataset(config, behaviour)
            shown["behaviour"] = behaviour.notes["config"]
            shown["dataset"] = {
                key: each for key, each in dataset.settings.items() if key != "scheme"
            }

        held_out = {"share": config.dataset.held_out, "seed": config.dataset.seed}
        if not dataset.has_test_set:
            shown["dataset"]["held_out"] = config.dataset.held_out
        common = {
            "seed": config.seed,
            "spec": spec.to_json(),
            "held_out": None if dataset.has_test_set else held_out,
            **config.protocol,
        }
        algo, values = _algorithm(config.algo, spec)
        inputs = {"dataset": dataset}
        for role, _ in ALGORITHMS[algo].pretrained:
            own = {
                "model": role,
                "values": values[role],
                "steps": values[role]["steps"],
                "part": "train",
            }
            inputs[role] = self.shared(Task("model", role, common | own, {"dataset": dataset}))

        budget, evaluation = config.budget["name"], config.evaluation.model_dump()
        own = {"algo": algo, "values": values, "steps": config.steps, "budget": budget}
        options = dict(config.env.model_extra or {})
        if env and "content" in env:
            options["content"] = env["content"]
        names = {
            "env": options.pop("id", config.env.name),
            "dataset": config.dataset.name,
            "algo": algo,
            "budget": budget,
            "seed": config.seed,
            "dataset.seed": config.dataset.seed,
        }
        flat = (
            names
            | flatten(shown | {"algo": values, "evaluation": evaluation})
            | flatten(options, "env.")
        )
        settings = common | own | {"env": env, "evaluation": evaluation}
        time_limit = environment(env).time_limit if env else dataset.notes.get("time_limit")
        notes = {
            "config": flat,
            "estimators": self.estimators(json.dumps(config.estimators)),
            "episodes": {"termination": config.env.termination, "time_limit": time_limit},
        }
        return Task("trial", algo, settings, inputs, notes)

    def _users_log(self, config: DatasetConfig, env: Tree | None) -> Task:
        key = config.model_dump_json(exclude={"seed", "held_out"}) + json.dumps(env)
        if key not in self.logs:
            self.logs[key] = self.shared(plan_users_log(config, env))
        return self.logs[key]

    def _behaviour(self, config: TrialConfig, env: Tree, spec: Spec) -> Task:
        online = config.behaviour.model_dump(include={"steps", "episodes"})
        paths = [str(Path(each).expanduser().resolve()) for each in config.behaviour.policies]
        if paths:
            online["supplied"] = [self.supplied(path, json.dumps(env)) for path in paths]
            settings = online
        else:
            learner = LEARNERS[spec.actions.kind]
            values = getattr(config.behaviour, learner.name)
            values = check(schema(learner.config), values, f"behaviour.{learner.name}.")
            online |= {
                "points": config.behaviour.points,
                learner.name: values.model_dump(mode="json"),
            }
            online["normalize"] = config.behaviour.normalize
            settings = online | {"time_limits": config.time_limits}
        settings = settings | {"env": env, "seed": config.dataset.seed}
        return self.shared(
            Task("behaviour", env["name"], settings, {}, {"paths": paths, "config": online})
        )

    def _dataset(self, config: TrialConfig, behaviour: Task) -> Task:
        given, env = config.dataset, environment(behaviour.settings["env"])

        def scheme(name: str, *keys: str, **inputs: Task) -> Task:
            settings = given.model_dump(include={"counter", "edges", *keys}, exclude_none=True)
            steps = settings.get("transitions") or settings["trajectories"] * env.time_limit
            size = {
                "bytes": int(steps * transition_bytes(env.spec, env.stored_type)),
                "has_probs": env.spec.actions.kind == "discrete",
            }
            inputs["behaviour"] = behaviour
            return self.shared(
                Task("dataset", f"{env.name}-{name}", {"scheme": name, **settings}, inputs, size)
            )

        # Every dataset's TQ is measured from the random one's return.
        random = scheme("random", "transitions")
        if given.name == "random":
            return random
        if given.name in LEVELS:
            return scheme(given.name, "trajectories", "epsilon", random=random)
        if given.name == "mixed":
            expert = scheme("expert", "transitions", random=random)
            return scheme("mixed", "transitions", "random_share", random=random, expert=expert)
        if given.name == "replay" and given.transitions > config.behaviour.steps:
            raise OffrlError(
                f"dataset=replay has only behaviour.steps={config.behaviour.steps} "
                f"transitions, not {given.transitions}. Raise behaviour.steps."
            )
        return scheme(given.name, "transitions", "epsilon", random=random)


def _env(name: str, options: Tree) -> Tree | None:
    if name == "none":
        return None
    if options.get("data") is not None:
        options["data"] = str(Path(str(options["data"])).expanduser().resolve())
    env = {"name": name, "options": options}
    content = Environment(name, options).content
    return env | {"content": content} if content else env


def _supplied(path: str, env: str) -> str:
    open_supplied(Path(path), environment(json.loads(env)))
    return content_hash(Path(path))


def _check_simulator(env: Tree | None, spec: Spec) -> None:
    if env and (own := environment(env).spec) != spec:
        raise OffrlError(
            f"The file does not fit env={env['name']}: it has {json.dumps(spec.to_json())}, and "
            f"the simulator has {json.dumps(own.to_json())}. Name its own env, or leave env out."
        )


def _algorithm(config: Tree, spec: Spec) -> tuple[str, Tree]:
    name, fitting = config["name"], BY_KIND[spec.actions.kind]
    if name not in ALGORITHMS:
        raise unknown("algo", name, ALGORITHMS)
    if name not in fitting:
        twins = {f"discrete_{name}", name.removeprefix("discrete_")} & fitting.keys()
        remedy = f"algo={twins.pop()}" if twins else f"one of: {', '.join(fitting)}"
        raise OffrlError(
            f"algo={name} cannot handle this task's {spec.actions.kind} actions. Use {remedy}."
        )
    values = {key: value for key, value in config.items() if key not in ("name", "steps")}
    values = check(schema(fitting[name].config()), values, "algo.").model_dump(mode="json")
    footprint(fitting[name], values, spec)  # builds the learner, which may refuse its settings
    return name, values
