"""From a trial's resolved config to its chain of tasks, refusing what cannot run."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from offrl.algos import ALGORITHMS, BY_KIND
from offrl.data.coverage import Counter
from offrl.data.file import load_dataset
from offrl.data.spaces import Spec
from offrl.errors import OffrlError, unknown
from offrl.runs.checks import check
from offrl.runs.grid import Tree, flatten
from offrl.runs.stages.behaviour import LEARNERS
from offrl.runs.tasks import Task, environment
from offrl.training.settings import STRICT, Count, schema

Seed = Annotated[int, Field(ge=0, lt=2**63)]
Share = Annotated[float, Field(ge=0, le=1)]


class _Env(BaseModel):
    model_config = ConfigDict(extra="allow")  # the rest are the environment's own arguments

    name: str
    discount: Share
    scale: str
    edges: int


class _Dataset(BaseModel):
    model_config = STRICT | ConfigDict(coerce_numbers_to_str=True)

    name: str
    seed: Seed
    transitions: Count
    counter: Counter
    edges: Annotated[int, Field(ge=2, lt=2**16)]
    epsilon: Share | None = None
    random_share: Share | None = None
    path: str | None = None


class _Behaviour(BaseModel):
    model_config = STRICT

    steps: Count
    points: Count
    episodes: Count
    dqn: Tree


class _Evaluation(BaseModel):
    model_config = STRICT

    points: Count
    episodes: Count
    final_episodes: Count


class _Trial(BaseModel):
    model_config = STRICT

    seed: Seed
    steps: Count
    time_limits: Literal["bootstrap", "terminal"]
    normalize_observations: bool
    env: _Env
    dataset: _Dataset
    behaviour: _Behaviour
    evaluation: _Evaluation
    algo: Tree
    budget: Tree


def plan_trials(configs: list[Tree]) -> list[Task]:
    """Configs that come to the same trial count once."""
    planner = _Planner()
    return list({trial.id: trial for trial in map(planner.trial, configs)}.values())


class _Planner:
    def __init__(self) -> None:
        self.tasks: dict[str, Task] = {}
        self.file = cache(_file)

    def task(self, stage: str, name: str, settings: Tree, **inputs: Task) -> Task:
        task = Task(stage, name, settings, inputs)
        return self.tasks.setdefault(task.id, task)

    def trial(self, tree: Tree) -> Task:
        config = check(_Trial, tree)
        env = None
        if config.env.name != "none":
            env = {"name": config.env.name, "options": config.env.model_extra}
        shown = config.model_dump(include={"steps", "time_limits", "normalize_observations"})
        if config.dataset.path is not None:
            dataset = self.file(config.dataset.path)
            spec = Spec.from_json(dataset.settings["spec"])
            _check_simulator(env, spec)
            shown["dataset"] = {"path": config.dataset.path, "content": dataset.id[-12:]}
        elif env is None:
            raise OffrlError(
                f"dataset={config.dataset.name} is generated in a simulator, and env=none has "
                "none. Name an env, or use dataset=file dataset.path=..."
            )
        else:
            spec = environment(env).spec
            dataset, shown["behaviour"] = self._generated(config, env, spec)
            shown["dataset"] = config.dataset.model_dump(
                exclude={"name", "seed"}, exclude_none=True
            )

        algo, values = _algorithm(config.algo, spec)
        evaluation = config.evaluation.model_dump()
        settings = {
            "algo": algo,
            "values": values,
            "seed": config.seed,
            "steps": config.steps,
            "budget": config.budget["name"],
            "time_limits": config.time_limits,
            "normalize_observations": config.normalize_observations,
            "env": env,
            "spec": spec.to_json(),
            "evaluation": evaluation,
        }
        options = dict(config.env.model_extra or {})
        names = {
            "env": options.pop("id", config.env.name),
            "dataset": config.dataset.name,
            "algo": algo,
            "budget": config.budget["name"],
        }
        flat = names | flatten(shown | {"env": options, "algo": values, "evaluation": evaluation})
        seeds = {"seed": config.seed, "dataset.seed": config.dataset.seed}
        return Task("trial", algo, settings, {"dataset": dataset}, {"config": flat | seeds})

    def _generated(self, config: _Trial, env: Tree, spec: Spec) -> tuple[Task, Tree]:
        if spec.actions.kind not in LEARNERS:
            raise OffrlError(f"There is no algorithm for {spec.actions.kind} actions.")
        name, learner = LEARNERS[spec.actions.kind]
        values = check(schema(learner), getattr(config.behaviour, name), f"behaviour.{name}.")
        online = config.behaviour.model_dump(include={"steps", "points", "episodes"})
        online[name] = values.model_dump(mode="json")
        shared = config.model_dump(include={"time_limits", "normalize_observations"})
        seed = config.dataset.seed
        behaviour = self.task(
            "behaviour", env["name"], {"env": env, "seed": seed, **shared, **online}
        )
        common = config.dataset.model_dump(include={"transitions", "counter", "edges"})

        def scheme(name: str, extra: Tree, **inputs: Task) -> Task:
            settings = {"scheme": name, **common, **extra}
            return self.task(
                "dataset", f"{env['name']}-{name}", settings, behaviour=behaviour, **inputs
            )

        # Every dataset's TQ is measured from the random one's return.
        random = scheme("random", {})
        extra = config.dataset.model_dump(include={"epsilon", "random_share"}, exclude_none=True)
        match config.dataset.name:
            case "random":
                return random, online
            case "mixed":
                expert = scheme("expert", {}, random=random)
                return scheme("mixed", extra, random=random, expert=expert), online
            case "replay" if config.dataset.transitions > config.behaviour.steps:
                raise OffrlError(
                    f"dataset=replay has only behaviour.steps={config.behaviour.steps} "
                    f"transitions, not {config.dataset.transitions}. Raise behaviour.steps."
                )
        return scheme(config.dataset.name, extra, random=random), online


def _file(path: str) -> Task:
    """Known by its content, so that an edited file is a new dataset and a moved one is not."""
    file = Path(path).expanduser().resolve()
    spec = load_dataset(file).spec
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    settings = {"scheme": "file", "sha256": digest, "spec": spec.to_json()}
    return Task("dataset", "file", settings, {}, {"path": str(file)})


def _check_simulator(env: Tree | None, spec: Spec) -> None:
    if env and (own := environment(env).spec) != spec:
        raise OffrlError(
            f"The file does not fit env={env['name']}: it has {json.dumps(spec.to_json())}, and "
            f"the simulator has {json.dumps(own.to_json())}. Name its own env, or leave env out."
        )


def _algorithm(config: Tree, spec: Spec) -> tuple[str, dict[str, Any]]:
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
    return name, check(schema(fitting[name].config()), values, "algo.").model_dump(mode="json")
