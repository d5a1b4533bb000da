"""The store's copy of a user's log, which is known by its content and not by its path."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PlainSerializer

from offrl.checks import Tree, check, listed
from offrl.data.coverage import Grid, count_pairs
from offrl.data.dataset import Dataset
from offrl.data.fitting import USUAL_HORIZON, horizon, recoded
from offrl.data.measures import measure
from offrl.data.readers import Log, ReadOptions, read_log, source_files
from offrl.data.readers.sources import places
from offrl.envs.environment import Environment
from offrl.errors import OffrlError
from offrl.files import content_hash
from offrl.runs.config.trial import DatasetConfig, FileConfig
from offrl.runs.stages.dataset import DatasetTask
from offrl.runs.stages.task import Env, Note, Shapes
from offrl.runs.stages.workbench import Workbench

log = logging.getLogger(__name__)


class LogTask(DatasetTask):
    recipe = 2

    edges: int | None
    options: Annotated[ReadOptions, PlainSerializer(lambda own: own.model_dump(exclude_none=True))]
    env: Annotated[Env | None, Field(serialization_alias="for")]
    sha256: str
    spec: Shapes
    # Of the log, and of its test set if it has one.
    paths: Note[list[Annotated[list[Path], BeforeValidator(listed)]]]
    format: Note[str]
    horizon: Note[int] = USUAL_HORIZON

    @classmethod
    def plan(cls, config: DatasetConfig, env: Environment | None) -> Self:
        """Reads the whole log, so that any fault in it shows before training."""
        given = check(FileConfig, config.own, "dataset.")
        sources = filter(None, (given.path, given.test_path))
        paths = [[place.resolve() for place in places(source)] for source in sources]
        options = ReadOptions(**given.model_dump(exclude={"path", "test_path"}))
        logs = _read(paths, options, env)
        for note in dict.fromkeys(note for each in logs for note in each.notes):
            log.warning("Note: %s", note)
        dataset = logs[0].dataset
        if options.history == "auto":  # it is known by what was chosen
            options = options.model_copy(update={"history": dataset.spec.history or None})
        return cls(
            counter=config.counter,
            edges=config.edges,
            options=options,
            env=env,
            sha256=_hash(paths),
            spec=dataset.spec,
            paths=paths,
            format=dataset.provenance["format"],
            horizon=horizon(dataset),
            date=_date(paths[0]),
            test_set=len(paths) > 1,
            bytes=dataset.observations.nbytes + dataset.actions.nbytes + 14 * len(dataset),
            has_probs=logs[-1].dataset.action_probs is not None,
        )

    @property
    def name(self) -> str:
        return "file"

    def identity(self) -> Tree:
        return super().identity() | {"scheme": "file", "test_set": self.test_set}

    def pack_key(self) -> Any:
        return self.id

    def make(self, bench: Workbench) -> Sequence[Dataset]:
        dataset, *test = (each.dataset for each in _read(self.paths, self.options, self.env))
        _hash(self.paths, expected=self.sha256)
        # A sweep of an earlier release keeps the encoding in which its policies were trained.
        found, planned = ((each.stored_dim, each.actions) for each in (dataset.spec, self.spec))
        if found != planned:
            raise OffrlError(
                f"{self.paths[0][0]} is now read otherwise than when this sweep was trained, and "
                "the store lacks its copy. Name the store of that time, or train again."
            )
        spec = replace(self.spec, grid=dataset.spec.grid)
        dataset, *test = (replace(each, spec=spec) for each in (dataset, *test))
        known = dataset.measures
        if self.format == "neorl" and self.env:
            known = known | self.env.published
        pairs = count_pairs(dataset, Grid.over(dataset, self.edges), self.counter)
        return [replace(dataset, measures=measure(dataset.mean_return, pairs, known)), *test]


def _read(paths: list[list[Path]], options: ReadOptions, env: Environment | None) -> list[Log]:
    declared = env.declared if env else {}
    logs = [read_log(paths[0], options, **declared).settled()]
    for path in paths[1:]:
        same_actions: Tree = declared | {"space": logs[0].dataset.spec.actions}
        test, train = read_log(path, options, **same_actions).settled(), logs[0].dataset
        first, second = (
            (
                each.spec.stored_dim,
                each.spec.actions,
                sorted(each.provenance.get("observation_names") or []),
            )
            for each in (train, test.dataset)
        )
        if first != second:
            raise OffrlError(f"{path[0]} has other observations or actions than {paths[0][0]}.")
        logs.append(replace(test, dataset=recoded(test.dataset, train)))
    return logs


def _date(paths: list[Path]) -> str:
    changed = max(file.stat().st_mtime for file in source_files(paths))
    return datetime.fromtimestamp(changed).isoformat(" ", "milliseconds")


def _hash(paths: list[list[Path]], expected: str | None = None) -> str:
    return content_hash(*(file for path in paths for file in source_files(path)), expected=expected)
