"""The online run: a behaviour policy, and the log of its training."""

from contextlib import closing
from dataclasses import dataclass, fields
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field

from offrl.algos.bellman import TargetConfig
from offrl.algos.discrete.dqn import DQN
from offrl.algos.policy import save_policy
from offrl.archive import Arrays
from offrl.collect.episodes import collect, generator
from offrl.collect.online import OnlineRun, decaying_epsilon
from offrl.collect.schemes import uniform
from offrl.data.file import save_dataset
from offrl.envs.simulators import InProcess
from offrl.envs.workers import open_simulators
from offrl.evaluate.online import online_returns
from offrl.nn import Members
from offrl.runs.stages.base import Cost, Stage, transition_bytes
from offrl.runs.tasks import Task, environment
from offrl.runs.workbench import Workbench
from offrl.training import Count
from offrl.training.buffer import Buffer
from offrl.training.footprint import footprint
from offrl.training.logged import fit_scaler
from offrl.training.loop import evaluation_marks

_PROBE_STEPS = 1000  # random steps whose statistics scale the online learner's observations


@dataclass(frozen=True)
class OnlineDQN(TargetConfig):
    buffer: Count
    warm_up: Annotated[int, Field(ge=0)]
    final_epsilon: Annotated[float, Field(ge=0, le=1)]
    epsilon_updates: Count


LEARNERS = {"discrete": ("dqn", OnlineDQN)}


def _agent_values(task: Task) -> dict[str, Any]:
    return {each.name: task.settings["dqn"][each.name] for each in fields(TargetConfig)}


class BehaviourStage(Stage):
    plural = "behaviour policies"

    def pack_key(self, task: Task) -> Any:
        return {**task.settings, "seed": None}

    def cost(self, task: Task) -> Cost:
        env, steps = environment(task.settings["env"]), task.settings["steps"]
        network = footprint(DQN, _agent_values(task), env.spec)
        log = steps * transition_bytes(env)
        buffer = 2 * min(task.settings["dqn"]["buffer"], steps) * transition_bytes(env)
        return Cost(disk=log + network.state // 4, device=network.total + 3 * buffer, host=2 * log)

    def run(self, tasks: list[Task], bench: Workbench) -> None:
        settings, online = tasks[0].settings, tasks[0].settings["dqn"]
        env, steps = environment(settings["env"]), settings["steps"]
        members = Members([task.settings["seed"] for task in tasks], bench.device)
        agent = DQN.build([_agent_values(task) for task in tasks], env.spec, members)
        stored_type = torch.from_numpy(np.empty(0, env.stored_type)).dtype
        buffer = Buffer(env.spec, members, min(online["buffer"], steps), stored_type)
        with closing(InProcess(env)) as own, closing(open_simulators(env, bench.cores)) as others:
            if settings["normalize_observations"]:
                probes = [
                    collect(others, uniform(env.spec), _PROBE_STEPS, generator(seed, "probe"))
                    for seed in members.seeds
                ]
                fit_scaler(buffer.scaler, probes)

            def evaluate(step: int, healthy: np.ndarray) -> Arrays:
                returns = online_returns(agent, others, healthy, settings["episodes"], bench.watch)
                return {"return": returns.mean(1)}

            run = OnlineRun(
                agent,
                buffer,
                evaluation_marks(steps, settings["points"]),
                evaluate,
                simulators=own,
                explore=decaying_epsilon(online["final_epsilon"], online["epsilon_updates"]),
                warm_up=online["warm_up"],
                time_limits_end=settings["time_limits"] == "terminal",
            )
            for member, task in bench.train(run, tasks):
                replay, policy = bench.places.outputs(task)
                curve = {
                    "steps": run.marks,
                    "returns": np.array(run.curves(member)["return"]).tolist(),
                }
                policy.unlink(missing_ok=True)  # it must never pair with another run's log
                save_dataset(run.finish(member), replay)
                save_policy(policy, agent, member, _agent_values(task), curve=curve)
