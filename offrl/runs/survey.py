"""What is left to do. A task is done only if all its files are whole."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

from offrl import archive
from offrl.errors import DamagedFileError
from offrl.files import read_json, write_text
from offrl.runs.stages.estimate import EstimateTask
from offrl.runs.stages.task import Task
from offrl.runs.stages.workbench import Places

log = logging.getLogger(__name__)
_NOTES = 5


@dataclass
class Survey:
    places: Places
    missing: dict[Task, None] = field(default_factory=dict)  # inputs first
    done: set[Task] = field(default_factory=set)  # those among the goals and the inputs of the rest
    spoiled: dict[Task, str] = field(default_factory=dict)  # missing for this reason

    def add(self, goals: Iterable[Task]) -> "Survey":
        """Trials come before their estimates. Nothing is written."""
        for task in goals:
            if task in self.missing or task in self.done:
                continue
            if self.places.done(task):
                if not (fault := self._fault(task)):
                    self.done.add(task)
                    continue
                self.spoiled[task] = fault
            self.add(task.inputs.values())
            for source in self.done.intersection(task.inputs.values()):
                if file := task.lacks(source, self.places):
                    self.done.remove(source)
                    self.missing[source], self.spoiled[source] = None, f"{file} is missing"
            self.missing[task] = None
        return self

    def _fault(self, task: Task) -> str | None:
        if isinstance(task, EstimateTask) and task.trial in self.missing:
            return "its policy is trained again"
        try:
            for file in task.files(self.places):
                if not file.is_file():
                    return f"{file} is missing"
                if file.suffix == ".safetensors":
                    archive.load(file, kind=None)
                elif file.suffix == ".json":
                    read_json(file)
        except DamagedFileError as error:
            return f"{str(error).partition(' is ')[0]} is damaged"
        return None

    def clear_the_way(self) -> None:
        """So that jobs take up every missing task."""
        for count, (task, fault) in enumerate(self.spoiled.items()):
            if count < _NOTES:
                log.warning("Note: %s is made again, since %s.", task.id, fault)
            write_text(self.places.redo(task), fault)
        for task in self.missing:
            self.places.out.failure(task.id).unlink(missing_ok=True)  # it gets another chance
            if (checkpoint := self.places.checkpoint(task)).exists():
                try:
                    archive.load(checkpoint, "checkpoint")
                except DamagedFileError:
                    log.warning("Note: %s starts anew, since its checkpoint is damaged.", task.id)
                    checkpoint.unlink()
