"""Tasks as JSON, for the jobs that run them and for later commands."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from offrl.checks import Tree, listed
from offrl.files import digest, read_json, write_json
from offrl.records.folder import OutFolder, read_record
from offrl.runs.stages.behaviour import OnlineTask, SuppliedTask
from offrl.runs.stages.checkup import CheckupTask
from offrl.runs.stages.dataset import SchemeTask
from offrl.runs.stages.estimate import EstimateTask
from offrl.runs.stages.log import LogTask
from offrl.runs.stages.model import ModelTask
from offrl.runs.stages.task import Task
from offrl.runs.stages.trial import PlayTask, TrialTask

_VERSION = 2
_LEVELS = 3  # of folders above `out`, from which a moved file is sought
_CLASSES = (
    OnlineTask,
    SuppliedTask,
    SchemeTask,
    LogTask,
    ModelTask,
    TrialTask,
    PlayTask,
    EstimateTask,
    CheckupTask,
)
_KINDS: dict[str, type[Task]] = {kind.__name__: kind for kind in _CLASSES}


def dump_tasks(tasks: Iterable[Task], table: dict[str, Tree] | None = None) -> dict[str, Tree]:
    """By id, each after all that it refers to."""
    table = {} if table is None else table
    for task in tasks:
        if task.id not in table:
            dump_tasks(task.referred.values(), table)
            table[task.id] = {"kind": type(task).__name__, **task.model_dump(mode="json")}
    return table


def load_tasks(table: dict[str, Tree]) -> dict[str, Task]:
    """Each keeps the id that it was planned with, even if offrl has changed since."""
    tasks: dict[str, Task] = {}
    for id, fields in table.items():
        tasks[id] = _KINDS[fields["kind"]].model_validate(fields, context=tasks).known_as(id)
    return tasks


def record_trials(plan: Path, trials: Sequence[TrialTask], store: Path) -> None:
    content = {"version": _VERSION, "store": str(store), "tasks": dump_tasks(trials)}
    write_json(plan.with_suffix(".tasks"), content)


def _plans(out: OutFolder) -> Iterator[Tree]:
    """The latest last."""
    for file in sorted(out.plans.glob("*.tasks"), key=lambda file: file.stat().st_mtime):
        plan = read_record(file, _VERSION)
        yield plan if plan["version"] > 1 else plan | {"tasks": _from_version_1(plan["tasks"], {})}


def record_needs(out: OutFolder, tasks: Iterable[Task]) -> None:
    """The ids of all that these tasks stand on, for `offrl clean`."""
    needs: set[str] = set()
    level = set(tasks)
    while level := {
        each for task in level for each in task.referred.values() if each.id not in needs
    }:
        needs |= {task.id for task in level}
    write_json(out.plans / f"{digest(sorted(needs))}.needs", sorted(needs))


def recorded_needs(out: OutFolder) -> set[str]:
    """With the names of the logs that its trials read."""
    needs = {name for file in out.plans.glob("*.needs") for name in read_json(file)}
    for plan in _plans(out):
        logs = (each["paths"] for each in plan["tasks"].values() if each["kind"] == "LogTask")
        needs |= {Path(file).name for paths in logs for each in paths for file in listed(each)}
        needs |= plan["tasks"].keys()
    return needs


def finished_trials(out: OutFolder) -> tuple[list[TrialTask], Path | None]:
    """Those with a result, of every command in the folder, and the latest command's store."""
    table: dict[str, Tree] = {}
    store = None
    for plan in _plans(out):
        table |= plan["tasks"]
        store = _after_a_move(plan["store"], out)
    for fields in (each for each in table.values() if "paths" in each):
        fields["paths"] = _after_a_move(fields["paths"], out)
    trials = (task for task in load_tasks(table).values() if isinstance(task, TrialTask))
    return [trial for trial in trials if (out.trial(trial.id) / "result.json").exists()], store


def _after_a_move(stored: Any, out: OutFolder) -> Any:
    """Where paths are now, if a folder that held both them and `out` has been moved."""
    if isinstance(stored, list):
        return [_after_a_move(each, out) for each in stored]
    path = Path(stored)
    tails = (Path(*path.parts[first:]) for first in range(1, len(path.parts)))
    near = [out.path, *out.path.parents[:_LEVELS]]
    options = chain([path], (folder / tail for tail in tails for folder in near))
    return next((each for each in options if each.exists()), path)


def _from_version_1(tasks: Iterable[Tree], table: dict[str, Tree]) -> dict[str, Tree]:
    """There a task holds its inputs whole, and its fields as `settings` and `notes`."""
    for task in tasks:
        _from_version_1(task["inputs"].values(), table)
        old, inputs = task["settings"], {role: each["id"] for role, each in task["inputs"].items()}
        new = old | task["notes"] | inputs
        new["others"] = {
            role: id for role, id in inputs.items() if role not in ("dataset", "behaviour")
        }
        if "values" in old:
            new["learner"] = {"name": task["name"], "values": old["values"]}
            new |= {"kind": "TrialTask" if "algo" in old else "ModelTask", "protocol": old}
            if settings := new.get("estimators"):
                # Its selector had an FQE of its own, and stopped at 1,000 steps by default.
                del settings["value"]
                settings["horizon"] = None if settings["horizon"] == 1000 else settings["horizon"]
        elif "sha256" in old:
            new |= {"kind": "LogTask", "env": old["for"]}
        elif "scheme" in old:
            own = {key: old[key] for key in old.keys() - {"scheme", "counter", "edges"}}
            new["scheme"] = {"name": old["scheme"], "values": own}
            new |= {"kind": "SchemeTask", "test_set": "trajectories" in old}
        elif "supplied" in old:
            new["kind"] = "SuppliedTask"
        else:
            name = "dqn" if "dqn" in old else "sac"
            new |= {"kind": "OnlineTask", "learner": {"name": name, "values": old[name]}}
        table[task["id"]] = new
    return table
