"""Users' own files: logs and behaviour policies. Each is known by its content, not by its path."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from offrl import archive
from offrl.algos.imported import import_actor
from offrl.algos.policy import load_agents
from offrl.data.coverage import Grid, count_pairs
from offrl.data.dataset import Dataset
from offrl.data.file import load_dataset
from offrl.envs.make import WITH_POSITION
from offrl.envs.simulators import Environment
from offrl.errors import OffrlError
from offrl.nn import Members
from offrl.runs.tasks import Task
from offrl.training import Agent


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


def plan_users_log(path: str) -> Task:
    file = Path(path).expanduser().resolve()
    dataset = load_dataset(file)
    spec = dataset.spec
    settings = {"scheme": "file", "sha256": content_hash(file), "spec": spec.to_json()}
    return Task(
        "dataset",
        "file",
        settings,
        {},
        {
            "path": str(file),
            "bytes": file.stat().st_size,
            "has_probs": dataset.action_probs is not None,
        },
    )


def read_users_log(task: Task) -> Dataset:
    file = Path(task.notes["path"])
    dataset = load_dataset(file)
    content_hash(file, expected=task.settings["sha256"])
    counted = {
        "dataset_return": dataset.mean_return,
        "unique_state_actions": count_pairs(dataset, Grid.over(dataset)),
    }
    return replace(dataset, measures=counted | dataset.measures)
