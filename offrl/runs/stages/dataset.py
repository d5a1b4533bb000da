"""A dataset of one scheme with its TQ and SACo, or the store's copy of a user's log."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from offrl.algos.policy import load_agents
from offrl.collect.episodes import AT_ONCE, Behaviour, collect, generator
from offrl.collect.schemes import LEVELS, in_turn, mix, noisy, uniform
from offrl.data.coverage import Grid, count_pairs
from offrl.data.dataset import Dataset
from offrl.data.file import load_dataset, save_dataset
from offrl.data.measures import References, measure
from offrl.data.split import hold_out
from offrl.envs.workers import open_simulators
from offrl.files import read_json
from offrl.nn import Members
from offrl.runs.sources import read_users_log
from offrl.runs.stages.base import Cost, Stage
from offrl.runs.stages.behaviour import policy_file
from offrl.runs.tasks import Places, Task, environment
from offrl.runs.workbench import Workbench


@dataclass(frozen=True, eq=False)
class Parts:
    whole: Dataset  # as it was made or read, without a separate test set
    train: Dataset
    test: Dataset | None

    def named(self, part: str) -> Dataset:
        """`train`, `test` or `all`. Where nothing is held out, the three are the same."""
        if part == "train" or self.test is None:
            return self.train
        # With a separate test set, `whole` is the training set, and ten times the larger.
        return self.test if part == "test" else self.whole


def open_parts(tasks: list[Task], places: Places) -> list[Parts]:
    """The data of each task of a pack. Tasks that share a dataset get the same objects."""
    opened: dict[tuple[str, str], Parts] = {}
    keys = [(task.inputs["dataset"].id, str(task.settings["held_out"])) for task in tasks]
    for key, task in zip(keys, tasks, strict=True):
        if key not in opened:
            whole, *test = map(load_dataset, places.outputs(task.inputs["dataset"]))
            parts = (whole, test[0]) if test else hold_out(whole, **task.settings["held_out"])
            opened[key] = Parts(whole, *parts)
    return [opened[key] for key in keys]


class DatasetStage(Stage):
    plural = "datasets"
    trains = False

    def pack_key(self, task: Task) -> Any:
        # The datasets of one online run are inputs to each other, so they are made in one job.
        return task.inputs.get("behaviour", task).id

    def cost(self, task: Task) -> Cost:
        return Cost(disk=task.notes["bytes"])

    def run(self, tasks: list[Task], bench: Workbench) -> None:
        (task,) = tasks
        made = read_users_log(task) if "paths" in task.notes else _Generator(task, bench).make()
        for dataset, file in reversed(list(zip(made, bench.places.outputs(task), strict=True))):
            save_dataset(dataset, file)


class _Generator:
    def __init__(self, task: Task, bench: Workbench) -> None:
        self.settings, self.bench = task.settings, bench
        self.online = task.inputs["behaviour"].settings
        self.env, self.scheme = environment(self.online["env"]), task.settings["scheme"]
        replay, summary = bench.places.outputs(task.inputs["behaviour"])
        self.folder, self.replay, self.summary = (
            summary.parent,
            load_dataset(replay),
            read_json(summary),
        )
        self.others = {
            role: load_dataset(bench.places.outputs(each)[0])
            for role, each in task.inputs.items()
            if each.stage == "dataset"
        }

    def make(self) -> list[Dataset]:
        """The dataset, and its test set if the scheme has one."""
        if self.scheme in LEVELS:
            level, count = self.summary["levels"][self.scheme], self.settings["trajectories"]
            train = self._play(self._policies(level["train"]), episodes=count)
            test = self._play(self._policies(level["test"]), " test", episodes=max(1, count // 10))
            return [self._measured(train, level["train"]), test]
        size, players = self.settings["transitions"], []
        if self.scheme == "replay":
            dataset = self.replay.section(0, size)
        elif self.scheme == "mixed":
            dataset = mix(
                self.others["random"], self.others["expert"], self.settings["random_share"]
            )
        elif self.scheme == "random":
            dataset = self._play(uniform(self.env.spec), transitions=size)
        else:
            players = [self.summary["expert"]]
            dataset = self._play(self._policies(players), transitions=size)
        return [self._measured(dataset, players)]

    def _policies(self, indices: list[int]) -> Behaviour:
        epsilon, seed = self.settings.get("epsilon", 0), self.online["seed"]
        agents = [
            load_agents([policy_file(self.folder, each)], Members([seed + each]))
            for each in indices
        ]
        return in_turn([noisy(agent, epsilon, own_noise=self.scheme in LEVELS) for agent in agents])

    def _play(self, behaviour: Behaviour, purpose: str = "", **size: int) -> Dataset:
        random = generator(self.online["seed"], self.scheme + purpose)
        with closing(open_simulators(self.env, self.bench.cores, AT_ONCE)) as simulators:
            return collect(simulators, behaviour, random, self.bench.watch, **size)

    def _measured(self, dataset: Dataset, players: list[int]) -> Dataset:
        grid, counter = Grid.over(self.replay, self.settings.get("edges")), self.settings["counter"]
        returns = np.array(self.summary["returns"])
        references = References(
            random_return=self.others.get("random", dataset).mean_return,
            online_return=float(returns.max()),
            replay_state_actions=count_pairs(self.replay, grid, counter),
        )
        measures = measure(dataset.mean_return, count_pairs(dataset, grid, counter), references)
        measures["deterministic_return"] = float(returns[players].mean()) if players else None
        provenance = {**self.settings, "behaviour": self.online, "behaviour_returns": self.summary}
        return replace(dataset, provenance=provenance, measures=measures)
