"""The policies that make the data, and their log: from an online run, or from a user's files."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch

from offrl.archive import Arrays
from offrl.checks import Tree
from offrl.collect.behaviour_run import (
    REPLAY,
    SUMMARY,
    BehaviourSummary,
    level_policies,
    policy_file,
)
from offrl.collect.behaviours import in_turn, noisy, uniform
from offrl.collect.episodes import collect, generator
from offrl.collect.learners import LEARNERS, Online
from offrl.collect.online import OnlineRun
from offrl.data.dataset import Dataset
from offrl.data.file import save_dataset
from offrl.envs.environment import Environment
from offrl.envs.rollouts import ROUND
from offrl.envs.simulators import Simulators
from offrl.envs.workers import open_simulators
from offrl.errors import OffrlError
from offrl.evaluate.online import online_returns
from offrl.files import content_hash, read_json, write_json
from offrl.nn import Members
from offrl.policy.file import load_agent, save_policy
from offrl.policy.imported import import_actor
from offrl.runs.config.trial import TrialConfig
from offrl.runs.stages.task import Cost, Env, Named, Note, Task
from offrl.runs.stages.workbench import Places, Workbench
from offrl.training import Agent
from offrl.training.buffer import Buffer
from offrl.training.footprint import footprint
from offrl.training.loop import evaluation_marks
from offrl.training.scaling import fit_scales
from offrl.training.settings import checked, stack
from offrl.training.work import Work

_PROBE_STEPS = 1000  # at least; random steps that give the scales
_KEPT_POLICIES = 13
_ACTING = Work(eager_calls=60)  # at each online step, beside the update


class BehaviourTask(Task):
    stage = "behaviour"

    steps: int
    episodes: int
    env: Env
    seed: int

    @property
    def name(self) -> str:
        return self.env.name

    def outputs(self) -> Sequence[str]:
        return REPLAY, SUMMARY

    def files(self, places: Places) -> list[Path]:
        folder = self.folder(places)
        kept = BehaviourSummary(**read_json(folder / SUMMARY)).kept
        return [*places.outputs(self), *(policy_file(folder, index) for index in kept)]

    def best_policy(self, places: Places) -> Path:
        folder = self.folder(places)
        return policy_file(folder, BehaviourSummary(**read_json(folder / SUMMARY)).best)

    def simulator(self) -> Environment:
        return self.env

    def cost(self) -> Cost:
        log = self.steps * self.env.transition_bytes
        return Cost(disk=log, device=1, host=2 * log)

    def _open(self, count: int, bench: Workbench) -> closing[Simulators]:
        return closing(open_simulators(self.env, bench.cores, count * min(ROUND, self.episodes)))

    def _finish(
        self, log: Dataset, curve: BehaviourSummary, simulators: Simulators, bench: Workbench
    ) -> None:
        random, folder = generator(self.seed, "lowest level"), self.folder(bench.places)
        floor = collect(simulators, uniform(self.env.spec), random, episodes=self.episodes)
        curve.levels = level_policies(curve.returns, float(floor.episode_returns.mean()))
        (folder / SUMMARY).unlink(missing_ok=True)  # it must never pair with another run's log
        save_dataset(log, folder / REPLAY)
        write_json(folder / SUMMARY, curve.model_dump(exclude_none=True))
        for index in set(range(len(curve.returns))) - curve.kept - {curve.best}:
            policy_file(folder, index).unlink(missing_ok=True)


class OnlineTask(BehaviourTask):
    points: int
    learner: Note[Named]
    normalize: bool
    time_limits: Literal["bootstrap", "terminal"]

    @classmethod
    def plan(cls, config: TrialConfig, env: Environment) -> Self:
        given, online = config.behaviour, LEARNERS[env.spec.actions.kind]
        values = checked(online, getattr(given, online.name), f"behaviour.{online.name}.")
        return cls(
            steps=given.steps,
            episodes=given.episodes,
            env=env,
            seed=config.dataset.seed,
            points=given.points,
            learner=Named(name=online.name, values=values, recipe=online.agent.recipe),
            normalize=given.normalize,
            time_limits=config.time_limits,
        )

    @property
    def online(self) -> Online:
        return stack(LEARNERS[self.env.spec.actions.kind], [self.learner.values])

    def identity(self) -> Tree:
        values = self.learner.essential(LEARNERS[self.env.spec.actions.kind])
        return super().identity() | {self.learner.name: values} | self.learner.origin

    def pack_key(self) -> Any:
        return self.identity() | {"seed": None}

    def cost(self) -> Cost:
        log, online = super().cost().disk, self.online
        network = footprint(online.agent, self.learner.values, self.env.spec)
        buffer = 2 * log * min(online.buffer, self.steps) // self.steps
        disk = log + _KEPT_POLICIES * network.product
        work = network.work.plus(_ACTING).times(self.steps)
        return Cost(disk, network.total + buffer, 2 * log, work=work)

    @classmethod
    def run(cls, tasks: Sequence[Self], bench: Workbench) -> None:
        first, env, online = tasks[0], tasks[0].env, tasks[0].online
        members, values = Members([task.seed for task in tasks], bench.device), first.learner.values
        agent = online.agent.build([values] * len(tasks), env.spec, members)
        stored_type = torch.from_numpy(np.empty(0, env.stored_type)).dtype
        buffer = Buffer(env.spec, members, min(online.buffer, first.steps), stored_type)

        def evaluate(step: int, healthy: np.ndarray) -> Arrays:
            for member, task in enumerate(tasks):
                file = policy_file(task.folder(bench.places), len(run.history))
                save_policy(file, agent, member, values)
            returns = online_returns(agent, simulators, healthy, first.episodes, bench.watch)
            return {"return": returns.mean(1)}

        with (
            first._open(len(tasks), bench) as simulators,
            closing(open_simulators(env, 1, len(tasks))) as own,
        ):
            size, explore = max(_PROBE_STEPS, env.time_limit), uniform(env.spec)
            probes = [
                collect(simulators, explore, generator(seed, "probe"), transitions=size)
                for seed in members.seeds
            ]
            fit_scales(buffer, probes, first.normalize, first.normalize)
            run = OnlineRun(
                agent,
                buffer,
                evaluation_marks(first.steps, first.points),
                evaluate,
                simulators=own,
                explore=online.explore,
                warm_up=online.warm_up,
                time_limits_end=first.time_limits == "terminal",
            )
            for member, task in bench.train(run, tasks):
                returns = np.array(run.curves(member)["return"]).tolist()
                curve = BehaviourSummary(
                    steps=[*run.marks], returns=returns, expert=len(returns) - 1
                )
                task._finish(run.finish(member), curve, simulators, bench)


class SuppliedTask(BehaviourTask):
    """There is no training log, so a user's policies and a random one take turns to make one."""

    uses_gpu = False

    supplied: list[str]  # the hashes of the files
    paths: Note[list[Path]]

    @classmethod
    def plan(cls, config: TrialConfig, env: Environment) -> Self:
        given = config.behaviour
        paths = [Path(each).expanduser().resolve() for each in given.policies]
        hashes = list(map(content_hash, paths))
        for path in paths:
            _open_supplied(path, env)
        size: Tree = {"steps": given.steps, "episodes": given.episodes}
        return cls(**size, env=env, seed=config.dataset.seed, supplied=hashes, paths=paths)

    def pack_key(self) -> Any:
        return self.id

    @classmethod
    def run(cls, tasks: Sequence[Self], bench: Workbench) -> None:
        (task,) = tasks
        returns, behaviours = [], [uniform(task.env.spec)]
        with task._open(1, bench) as simulators:
            for index, (path, content) in enumerate(zip(task.paths, task.supplied, strict=True)):
                content_hash(path, expected=content)
                agent, values = _open_supplied(path, task.env)
                save_policy(file := policy_file(task.folder(bench.places), index), agent, 0, values)
                agent, _ = load_agent(file, Members([task.seed + index]))
                playing = np.ones(1, bool)
                played = online_returns(agent, simulators, playing, task.episodes, bench.watch)
                returns.append(float(played.mean()))
                behaviours.append(noisy(agent, 0.2, own_noise=True))
            random, turns = generator(task.seed, "replay"), in_turn(behaviours)
            log = collect(simulators, turns, random, bench.watch, transitions=task.steps)
            curve = BehaviourSummary(returns=returns, expert=int(np.argmax(returns)))
            task._finish(log, curve, simulators, bench)


def _open_supplied(path: Path, env: Environment) -> tuple[Agent, Tree]:
    """A behaviour policy of the user's, and its settings."""
    if path.suffix == ".npz":
        return import_actor(path, env.spec, without_position=env.kind.position)
    agent, info = load_agent(path, Members([0]))
    if agent.spec != env.spec:
        raise OffrlError(f"The policy {path} is for {agent.spec}, but {env.name} has {env.spec}.")
    return agent, info["settings"]
