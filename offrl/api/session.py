"""From Python's keywords to the overrides of a sweep."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from offrl.api.logs import read_log
from offrl.api.selection import Folder
from offrl.data.dataset import Dataset
from offrl.data.file import save_dataset
from offrl.errors import OffrlError
from offrl.files import content_hash, writing
from offrl.runs.config.app import GROUPS, App, explained
from offrl.runs.config.expander import WHOLE_SWEEP, flatten
from offrl.runs.config.words import quoted
from offrl.runs.jobs import run_job

# Hydra's state and the pool of workers are one for the whole process.
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def session(
    overrides: tuple[str, ...], settings: dict[str, Any], config_dir: Folder | None = None
) -> Iterator[App]:
    """The app for these settings, while it has the process's workers to itself."""
    given = settings.get("dataset")
    logs = list(given) if isinstance(given, list | tuple) else [given]
    with _ONE_AT_A_TIME, explained():
        if any(map(is_log, logs)):
            settings = {key: value for key, value in settings.items() if key != "dataset"}
            store = App.open(run_job, _words(overrides, settings), config_dir).options.store
            settings |= {"dataset": "file", "dataset.path": [_file(each, store) for each in logs]}
        yield App.open(run_job, _words(overrides, settings), config_dir)


def log_settings(log: Any, reading: dict[str, Any]) -> dict[str, Any]:
    """The keywords for one log, read with these options. A list among them is one value."""
    if not isinstance(log, str | os.PathLike):
        as_it_is = isinstance(log, Dataset) and not reading
        return {"dataset": log if as_it_is else read_log(log, **reading)}
    options = flatten(reading, "dataset.")
    return {"dataset": Path(log)} | {key: [value] for key, value in options.items()}


def is_log(dataset: Any) -> bool:
    if isinstance(dataset, str):
        return bool(Path(dataset).suffix) or os.sep in dataset
    return isinstance(dataset, Dataset | pd.DataFrame | os.PathLike)


def _file(log: Any, store: Path) -> Folder:
    """Jobs read files, so a log in memory is kept in the store, under the name of its content."""
    if isinstance(log, str | os.PathLike):
        return log
    with writing(folder := store / "logs"):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            save_dataset(
                log if isinstance(log, Dataset) else read_log(log), file := Path(scratch, "log")
            )
            return file.replace(folder / f"{content_hash(file)[:12]}.safetensors")


def _words(overrides: tuple[str, ...], settings: dict[str, Any]) -> list[str]:
    if others := [each for each in overrides if not isinstance(each, str)]:
        raise OffrlError(f"An override is text such as 'seed=1', not a {type(others[0]).__name__}.")
    words = list(overrides)
    for key, value in flatten(settings).items():
        key = key.removesuffix(".name") if key.removesuffix(".name") in GROUPS else key
        single = key.split(".")[0] in {*WHOLE_SWEEP, "estimators"} or not _is_many(value)
        words.append(
            f"{key}={','.join(_text(each, key) for each in ([value] if single else value))}"
        )
    return words


def _is_many(value: Any) -> bool:
    return isinstance(value, list | tuple | range | np.ndarray)


def _text(value: Any, key: str) -> str:
    if _is_many(value):
        return f"[{','.join(_text(each, key) for each in value)}]"
    if isinstance(value, str | os.PathLike) and key not in GROUPS:
        return quoted(os.fspath(value))
    return "null" if value is None else str(value)
