"""A dataset of one scheme with its TQ and SACo, or the store's copy of a user's file."""

import hashlib
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from offrl import archive
from offrl.algos.policy import load_agents
from offrl.collect.episodes import collect, generator
from offrl.collect.schemes import epsilon_greedy, mix, uniform
from offrl.data.coverage import Grid, count_pairs
from offrl.data.dataset import Dataset
from offrl.data.file import load_dataset, save_dataset
from offrl.data.measures import References, measure
from offrl.envs.workers import open_simulators
from offrl.errors import OffrlError
from offrl.nn import Members
from offrl.runs.stages.base import Cost, Stage, transition_bytes
from offrl.runs.tasks import Places, Task, environment
from offrl.runs.workbench import Workbench


def open_dataset(task: Task, places: Places) -> Dataset:
    return load_dataset(places.outputs(task)[0])


class DatasetStage(Stage):
    plural = "datasets"
    trains = False

    def pack_key(self, task: Task) -> Any:
        # The datasets of one online run are inputs to each other, so they are made in one job.
        return task.inputs.get("behaviour", task).id

    def cost(self, task: Task) -> Cost:
        if "path" in task.notes:
            return Cost(disk=Path(task.notes["path"]).stat().st_size)
        env = environment(task.inputs["behaviour"].settings["env"])
        return Cost(disk=task.settings["transitions"] * transition_bytes(env))

    def run(self, tasks: list[Task], bench: Workbench) -> None:
        (task,) = tasks
        dataset = _read(task) if "path" in task.notes else _generate(task, bench)
        save_dataset(dataset, bench.places.outputs(task)[0])


def _read(task: Task) -> Dataset:
    file = Path(task.notes["path"])
    dataset = load_dataset(file)
    with file.open("rb") as content:
        if hashlib.file_digest(content, "sha256").hexdigest() != task.settings["sha256"]:
            raise OffrlError(f"{file} changed after the sweep began. Repeat the command.")
    counted = {
        "dataset_return": dataset.mean_return,
        "unique_state_actions": count_pairs(dataset, Grid.over(dataset, 100)),
    }
    return replace(dataset, measures=counted | dataset.measures)


def _generate(task: Task, bench: Workbench) -> Dataset:
    settings, online = task.settings, task.inputs["behaviour"]
    scheme, size, seed = settings["scheme"], settings["transitions"], online.settings["seed"]
    replay_file, policy_file = bench.places.outputs(online)
    replay = load_dataset(replay_file)
    others = {
        role: open_dataset(each, bench.places)
        for role, each in task.inputs.items()
        if each.stage == "dataset"
    }
    if scheme == "replay":
        dataset = replay.section(0, size)
    elif scheme == "mixed":
        dataset = mix(others["random"], others["expert"], settings["random_share"])
    else:
        env = environment(online.settings["env"])
        behaviour = uniform(env.spec)
        if scheme != "random":
            agent = load_agents([policy_file], Members([seed]))
            behaviour = epsilon_greedy(agent, settings.get("epsilon", 0))
        with closing(open_simulators(env, bench.cores)) as simulators:
            dataset = collect(simulators, behaviour, size, generator(seed, scheme), bench.watch)

    curve = archive.read_info(policy_file, "policy")["curve"]
    grid = Grid.over(replay, settings["edges"])
    references = References(
        random_return=others.get("random", dataset).mean_return,
        online_return=max(curve["returns"]),
        replay_state_actions=count_pairs(replay, grid, settings["counter"]),
    )
    pairs = count_pairs(dataset, grid, settings["counter"])
    provenance = {**settings, "behaviour": online.settings, "online_curve": curve}
    measures = measure(dataset.mean_return, pairs, references)
    return replace(dataset, provenance=provenance, measures=measures)
