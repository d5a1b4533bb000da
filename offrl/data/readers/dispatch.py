"""Handing a log to the reader of its format. Each is imported only when it is needed."""

import os
from pathlib import Path

from offrl.data.arrays.steps import Declared
from offrl.data.readers import containers, layouts
from offrl.data.readers.formats import format_of
from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.sources import Source, is_minari, places, source_files
from offrl.data.readers.unpacking import Plain, unpacked
from offrl.errors import OffrlError


def read(source: Source, options: ReadOptions, declared: Declared) -> Log:
    files, given = source_files(source), places(source)
    path = given[0] if len(given) == 1 else Path(os.path.commonpath([*map(Path.absolute, given)]))
    try:
        if is_minari(files):
            from offrl.data.readers.minari import read_minari

            _refuse(path, options, "columns")
            return read_minari(path, files, options, declared)
        if len(files) == 1 and format_of(files[0], files[0]) == "offrl":
            from offrl.data.readers.own import read_own

            _refuse(path, options, "columns", "time_limit", "ends", "missing")
            return read_own(files[0], options, declared)
        with unpacked(files, options) as parts:
            return _read_parts(path, parts, options, declared, list(map(str, given)))
    except OSError as error:
        raise OffrlError(f"Cannot read {path}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise OffrlError(f"{path} does not fit in memory. Keep fewer episodes.") from error


def _read_parts(
    path: Path, parts: list[Plain], options: ReadOptions, declared: Declared, typed: list[str]
) -> Log:
    for part in parts:
        kind = (
            "rllib" if part.kind == "json" and containers.holds_batches(part.content) else part.kind
        )
        if kind == "offrl" or (kind in containers.OPENERS and len(parts) > 1):
            raise OffrlError(f"{part.path} is no table. Name it alone, and unpacked.")
        if kind in containers.OPENERS:
            with containers.OPENERS[kind](part.path, part.content) as arrays:
                return layouts.read_arrays(part.path, kind, arrays, options, declared)
    from offrl.data.readers.table.steps import read_table

    return read_table(path, parts, options, declared, typed)


def _refuse(path: Path, options: ReadOptions, *names: str) -> None:
    for name in names:
        if getattr(options, name):
            raise OffrlError(f"{path} records for itself what dataset.{name} would say. Drop it.")
