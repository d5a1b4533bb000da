"""A task is one cached step towards a trial, known by the hash of all that affects it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from offrl.envs.simulators import Environment
from offrl.files import digest
from offrl.report.folder import OutFolder

# Raise this when a change to the code changes results, so that old ones are not reused.
RECIPE = 1
# The files whose presence says that a task of each stage is finished.
OUTPUTS = {
    "behaviour": ("replay.safetensors", "behaviour.json"),
    "dataset": ("dataset.safetensors",),
    "model": ("model.safetensors",),
    "trial": ("result.json",),
    "estimate": ("estimate.json",),
}


@dataclass(frozen=True, eq=False)
class Task:
    stage: str
    name: str  # makes the id readable
    settings: dict[str, Any]
    inputs: dict[str, "Task"] = field(default_factory=dict)
    # Not part of the identity: the path of a user's file, or a trial's config as the user wrote it.
    notes: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def id(self) -> str:
        inputs = {role: task.id for role, task in self.inputs.items()}
        return f"{self.name}-{digest([RECIPE, self.stage, self.settings, inputs])}"

    @property
    def has_test_set(self) -> bool:
        return "trajectories" in self.settings or self.settings.get("test_set", False)

    def to_json(self) -> dict[str, Any]:
        inputs = {role: task.to_json() for role, task in self.inputs.items()}
        return {**vars(self), "id": self.id, "inputs": inputs}

    @staticmethod
    def from_json(content: dict[str, Any]) -> "Task":
        inputs = {role: Task.from_json(each) for role, each in content["inputs"].items()}
        task = Task(
            content["stage"], content["name"], content["settings"], inputs, content["notes"]
        )
        vars(task)["id"] = content["id"]  # as planned, even if offrl was upgraded since
        return task


def environment(settings: dict[str, Any]) -> Environment:
    return _environment(json.dumps({key: settings[key] for key in ("name", "options")}))


@cache
def _environment(text: str) -> Environment:
    return Environment(**json.loads(text))


forget_environments = _environment.cache_clear


@dataclass(frozen=True)
class Places:
    """Trials and estimates belong to a sweep's folder. All else is in the shared store."""

    out: OutFolder
    store: Path

    def folder(self, task: Task) -> Path:
        if task.stage == "trial":
            return self.out.trial(task.id)
        if task.stage == "estimate":
            return self.out.estimate(task.id).parent
        return self.store / task.stage / task.id

    def outputs(self, task: Task) -> list[Path]:
        test_set = ("test.safetensors",) if task.has_test_set else ()
        return [self.folder(task) / name for name in (*OUTPUTS[task.stage], *test_set)]

    def checkpoint(self, task: Task) -> Path:
        return self.folder(task) / "checkpoint.safetensors"

    def done(self, task: Task) -> bool:
        return all(path.exists() for path in self.outputs(task))

    def settled(self, task: Task) -> bool:
        return self.done(task) or self.out.failure(task.id).exists()

    def inherit_failure(self, task: Task) -> bool:
        """Record the task as failed if one of its inputs is."""
        for each in task.inputs.values():
            if self.out.failure(each.id).exists() and not self.done(each):
                cause, _, trace = self.out.failure(each.id).read_text("utf-8").partition("\n")
                origin = "" if cause.startswith("Its input ") else f"Its input {each.id} failed: "
                self.out.record_failure(task.id, origin + cause, trace.strip())
                return True
        return False

    def needed(self, goals: Iterable[Task]) -> tuple[list[Task], list[Task]]:
        """The tasks left to do, inputs first, and the finished ones that they or the goals are."""
        missing: dict[str, Task] = {}
        done: dict[str, Task] = {}

        def visit(task: Task) -> None:
            if task.id in missing or task.id in done:
                return
            if self.done(task):
                done[task.id] = task
                return
            for each in task.inputs.values():
                visit(each)
            missing[task.id] = task

        for goal in goals:
            visit(goal)
        return list(missing.values()), list(done.values())
