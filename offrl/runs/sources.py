"""Users' own files: logs and behaviour policies. Each is known by its content, not by its path."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from offrl import archive
from offrl.algos.imported import import_actor
from offrl.algos.policy import load_agents
from offrl.data.coverage import Grid, count_pairs
from offrl.data.dataset import Dataset
from offrl.data.measures import normalize
from offrl.data.readers import Log, ReadOptions, source_files
from offrl.envs.make import WITH_POSITION
from offrl.envs.simulators import Environment
from offrl.errors import OffrlError
from offrl.nn import Members
from offrl.report.neorl import published
from offrl.runs.config import DatasetConfig, Tree
from offrl.runs.reading import read_for, settled
from offrl.runs.tasks import Task, environment
from offrl.training import Agent

log = logging.getLogger(__name__)
# The arguments under which a task is the one whose returns NeoRL published.
_AS_PUBLISHED = {
    "setpoint": 70,
    "zones": [1, 2, 3, 4, 5],
    "clip": False,
    "xml_file": "walker2d.xml",
}


def content_hash(*files: Path, expected: str | None = None) -> str:
    total = hashlib.sha256()
    for file in files:
        try:
            with file.open("rb") as content:
                total.update(hashlib.file_digest(content, "sha256").digest())
        except OSError as error:
            raise OffrlError(f"Cannot read {file}: {error.strerror}.") from error
    if expected not in (None, total.hexdigest()):
        raise OffrlError(f"{files[0]} changed after the sweep began. Repeat the command.")
    return total.hexdigest()


def open_supplied(
    path: Path, env: Environment, expected: str | None = None
) -> tuple[Agent, dict[str, Any]]:
    """A behaviour policy of the user's, and its settings."""
    content_hash(path, expected=expected)
    if path.suffix == ".npz":
        return import_actor(path, env.spec, without_position=env.name in WITH_POSITION)
    agent = load_agents([path], Members([0]))
    if agent.spec != env.spec:
        raise OffrlError(f"The policy {path} is for {agent.spec}, but {env.name} has {env.spec}.")
    return agent, archive.read_info(path, "policy")["settings"]


def _read(paths: list[str], settings: Tree) -> list[Log]:
    """The log, and its test set if it has one."""
    options, env = (
        ReadOptions(**settings["options"]),
        settings["for"] and environment(settings["for"]),
    )
    logs = [settled(read_for(Path(paths[0]), options, env))]
    for path in paths[1:]:
        logs.append(settled(read_for(Path(path), options, env, logs[0].dataset.spec.actions)))
        first, second = (
            (each.dataset.spec, each.dataset.provenance.get("observation_names")) for each in logs
        )
        if first != second:
            raise OffrlError(f"{path} has other observations or actions than {paths[0]}.")
    return logs


def _files(paths: list[str]) -> list[Path]:
    return [file for path in paths for file in source_files(Path(path))]


def plan_users_log(config: DatasetConfig, env: Tree | None) -> Task:
    """Reads the whole log, so that any fault in it shows before training."""
    paths = [
        str(Path(each).expanduser().resolve()) for each in (config.path, config.test_path) if each
    ]
    settings = config.model_dump(include={"counter", "edges"}) | {
        "scheme": "file",
        "options": config.model_dump(include=set(ReadOptions.model_fields), exclude_none=True),
        "for": env,
        "test_set": len(paths) > 1,
    }
    logs = _read(paths, settings)
    for note in dict.fromkeys(note for each in logs for note in each.notes):
        log.warning("Note: %s", note)
    dataset = logs[0].dataset
    notes = {
        "paths": paths,
        "format": dataset.provenance["format"],
        "bytes": dataset.observations.nbytes + dataset.actions.nbytes + 14 * len(dataset),
        "has_probs": logs[-1].dataset.action_probs is not None,
        "time_limit": config.time_limit,
    }
    settings |= {"sha256": content_hash(*_files(paths)), "spec": dataset.spec.to_json()}
    return Task("dataset", "file", settings, {}, notes)


def read_users_log(task: Task) -> list[Dataset]:
    settings, paths = task.settings, task.notes["paths"]
    dataset, *test = (each.dataset for each in _read(paths, settings))
    content_hash(*_files(paths), expected=settings["sha256"])
    known = dataset.measures
    if task.notes["format"] == "neorl" and settings["for"]:
        known = known | _published_references(**settings["for"])
    measures = {
        "dataset_return": dataset.mean_return,
        "unique_state_actions": count_pairs(
            dataset, Grid.over(dataset, settings["edges"]), settings["counter"]
        ),
        "tq": normalize(
            dataset.mean_return, known.get("random_return"), known.get("online_return")
        ),
    }
    return [replace(dataset, measures=measures | known), *test]


def _published_references(name: str, options: Tree, content: str | None = None) -> Tree:
    as_published = all(
        value in (None, _AS_PUBLISHED.get(key)) for key, value in options.items() if key != "data"
    )
    theirs = published("references", 2).get((name, "low"))
    # A folder of CityLearn's files is the same task, but a table of prices may be any market.
    if not theirs or not as_published or (name == "finance" and content):
        return {}
    return {"random_return": theirs["random"], "online_return": theirs["expert"]}
