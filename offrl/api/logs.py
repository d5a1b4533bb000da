"""Reading and inspecting a log from Python."""

import logging
import os
from dataclasses import replace
from typing import Any

from offrl.checks import check
from offrl.data.dataset import Dataset
from offrl.data.readers import Log, ReadOptions, read_log as read_file
from offrl.errors import OffrlError
from offrl.inspection.findings import Findings, inspect_log
from offrl.inspection.plots import write_plots

log = logging.getLogger("offrl")


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that say how to read a log, and the rest."""
    reading = {key: value for key, value in options.items() if key in ReadOptions.model_fields}
    return reading, {key: value for key, value in options.items() if key not in reading}


def open_log(source: Any, env: str | dict[str, Any] = "none", **options: Any) -> Log:
    if isinstance(source, Dataset):
        if options or env != "none":
            raise OffrlError("A Dataset has been read already. Give the options to read_log.")
        return Log(source, len(source), source.provenance.get("notes") or source.remarks())
    declared: dict[str, Any] = {}
    if env not in ("none", {"name": "none"}):
        from offrl.envs.environment import Environment  # slow to import, and seldom needed

        declared = Environment.named(env).declared
    return read_file(source, check(ReadOptions, options), **declared)


def read_log(source: Any, **options: Any) -> Dataset:
    """A file, a folder or a DataFrame, with the options that `offrl inspect` takes."""
    found = open_log(source, **options).settled()
    for note in found.notes:
        log.warning("Note: %s", note)
    return replace(found.dataset, provenance=found.dataset.provenance | {"notes": found.notes})


def inspect(
    source: Any,
    *,
    reference: Any = None,
    random_return: float | None = None,
    best_return: float | None = None,
    plots: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Findings:
    """What a Dataset, or anything that `read_log` takes, holds and is good for."""
    found = open_log(source, **options)
    if reference is not None and not isinstance(reference, Dataset):
        reference = open_log(reference, **options).dataset
    findings = inspect_log(found, reference, random_return, best_return)
    if plots:
        write_plots(found, plots)
    return findings
