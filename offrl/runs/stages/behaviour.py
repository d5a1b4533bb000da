"""The policies that make the data, and their log: from an online run, or from a user's files."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import torch

from offrl.algos.policy import load_agents, save_policy
from offrl.archive import Arrays
from offrl.collect.episodes import collect, generator
from offrl.collect.learners import LEARNERS
from offrl.collect.online import OnlineRun
from offrl.collect.schemes import in_turn, level_policies, noisy, uniform
from offrl.data.dataset import Dataset
from offrl.data.file import save_dataset
from offrl.envs.rollouts import ROUND
from offrl.envs.simulators import Simulators
from offrl.envs.workers import open_simulators
from offrl.evaluate.online import online_returns
from offrl.files import write_json
from offrl.nn import Members
from offrl.runs.sources import open_supplied
from offrl.runs.stages.base import Cost, Stage, transition_bytes
from offrl.runs.tasks import Task, environment
from offrl.runs.workbench import Workbench
from offrl.training.buffer import Buffer
from offrl.training.footprint import footprint
from offrl.training.loop import evaluation_marks
from offrl.training.scaling import fit_scales

_PROBE_STEPS = 1000  # at least; random steps that give the scales
_KEPT_POLICIES = 13
Made = Iterator[tuple[Task, Dataset, dict[str, Any]]]  # with its log, and its policies' returns


def policy_file(folder: Path, index: int) -> Path:
    return folder / "policies" / f"{index}.safetensors"


class BehaviourStage(Stage):
    plural = "behaviour policies"

    def pack_key(self, task: Task) -> Any:
        return task.id if "supplied" in task.settings else {**task.settings, "seed": None}

    def cost(self, task: Task) -> Cost:
        env, steps = environment(task.settings["env"]), task.settings["steps"]
        log = steps * transition_bytes(env.spec, env.stored_type)
        if "supplied" in task.settings:
            return Cost(disk=log, device=1, host=2 * log)
        learner = LEARNERS[env.spec.actions.kind]
        values = task.settings[learner.name]
        network = footprint(learner.agent, values, env.spec)
        buffer = 2 * log * min(values["buffer"], steps) // steps
        return Cost(log + _KEPT_POLICIES * network.product, network.total + buffer, 2 * log)

    def run(self, tasks: list[Task], bench: Workbench) -> None:
        env = environment(tasks[0].settings["env"])
        with closing(
            open_simulators(
                env, bench.cores, len(tasks) * min(ROUND, tasks[0].settings["episodes"])
            )
        ) as simulators:
            train = _adopt if "supplied" in tasks[0].settings else _train
            for task, log, curve in train(tasks, simulators, bench):
                random = generator(task.settings["seed"], "lowest level")
                floor = collect(
                    simulators, uniform(env.spec), random, episodes=task.settings["episodes"]
                )
                _finish(task, log, curve, float(floor.episode_returns.mean()), bench)


def _train(tasks: list[Task], simulators: Simulators, bench: Workbench) -> Made:
    settings, env = tasks[0].settings, simulators.env
    learner = LEARNERS[env.spec.actions.kind]
    online, steps = settings[learner.name], settings["steps"]
    values = learner.agent_values(online)
    members = Members([task.settings["seed"] for task in tasks], bench.device)
    agent = learner.agent.build([values] * len(tasks), env.spec, members)
    stored_type = torch.from_numpy(np.empty(0, env.stored_type)).dtype
    buffer = Buffer(env.spec, members, min(online["buffer"], steps), stored_type)
    size, explore = max(_PROBE_STEPS, env.time_limit), uniform(env.spec)
    probes = [
        collect(simulators, explore, generator(seed, "probe"), transitions=size)
        for seed in members.seeds
    ]
    fit_scales(buffer, probes, settings["normalize"], settings["normalize"])

    def evaluate(step: int, healthy: np.ndarray) -> Arrays:
        for member, task in enumerate(tasks):
            save_policy(
                policy_file(bench.places.folder(task), len(run.history)), agent, member, values
            )
        returns = online_returns(agent, simulators, healthy, settings["episodes"], bench.watch)
        return {"return": returns.mean(1)}

    with closing(open_simulators(env, 1, len(tasks))) as own:
        run = OnlineRun(
            agent,
            buffer,
            evaluation_marks(steps, settings["points"]),
            evaluate,
            simulators=own,
            explore=learner.explore(online),
            warm_up=online["warm_up"],
            time_limits_end=settings["time_limits"] == "terminal",
        )
        for member, task in bench.train(run, tasks):
            returns = np.array(run.curves(member)["return"]).tolist()
            curve = {"steps": run.marks, "returns": returns, "expert": len(returns) - 1}
            yield task, run.finish(member), curve


def _adopt(tasks: list[Task], simulators: Simulators, bench: Workbench) -> Made:
    """There is no training log, so the policies and a random one take turns to make one."""
    (task,) = tasks
    env, settings, folder = simulators.env, task.settings, bench.places.folder(task)
    returns, behaviours = [], [uniform(env.spec)]
    for index, (path, content) in enumerate(
        zip(task.notes["paths"], settings["supplied"], strict=True)
    ):
        agent, values = open_supplied(Path(path), env, content)
        save_policy(policy_file(folder, index), agent, 0, values)
        agent = load_agents([policy_file(folder, index)], Members([settings["seed"] + index]))
        played = online_returns(
            agent, simulators, np.ones(1, bool), settings["episodes"], bench.watch
        )
        returns.append(float(played.mean()))
        behaviours.append(noisy(agent, 0.2, own_noise=True))
    random = generator(settings["seed"], "replay")
    log = collect(
        simulators, in_turn(behaviours), random, bench.watch, transitions=settings["steps"]
    )
    yield task, log, {"returns": returns, "expert": int(np.argmax(returns))}


def _finish(
    task: Task, log: Dataset, curve: dict[str, Any], random_return: float, bench: Workbench
) -> None:
    replay, summary = bench.places.outputs(task)
    levels = level_policies(curve["returns"], random_return)
    summary.unlink(missing_ok=True)  # it must never pair with another run's log
    save_dataset(log, replay)
    write_json(summary, curve | {"levels": levels})
    used = {index for level in levels.values() for part in level.values() for index in part}
    for index in set(range(len(curve["returns"]))) - used - {curve["expert"]}:
        policy_file(summary.parent, index).unlink(missing_ok=True)
