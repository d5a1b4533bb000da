"""Handing a file to the reader of its format. Each is imported only when it is needed."""

from dataclasses import replace
from pathlib import Path

from offrl.data.arrays.steps import Declared
from offrl.data.readers import formats
from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions
from offrl.errors import OffrlError


def read(path: Path, options: ReadOptions, declared: Declared) -> Log:
    try:
        files = formats.source_files(path)
        if len(files) == 2:
            from offrl.data.readers.minari import read_minari

            _refuse(path, options, "columns")
            return read_minari(path, files[0], files[1], declared)
        if formats.format_of(path, path) == "offrl":
            from offrl.data.readers.own import read_own

            _refuse(path, options, "columns", "time_limit", "ends")
            return read_own(path, replace(declared, time_limit=None))
        with formats.unpacked(path) as content:
            return _read_file(path, content, options, declared)
    except OSError as error:
        raise OffrlError(f"Cannot read {path}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise OffrlError(f"{path} does not fit in memory. Keep fewer episodes.") from error


def _read_file(path: Path, content: Path, options: ReadOptions, declared: Declared) -> Log:
    from offrl.data.readers import containers, layouts

    kind = formats.format_of(path, content)
    if kind in ("offrl", "gzip"):
        raise OffrlError(f"{path} is packed with gzip. Unpack it first.")
    if kind == "json" and containers.holds_batches(content):
        kind = "rllib"
    if kind in containers.OPENERS:
        with containers.OPENERS[kind](path, content) as arrays:
            return layouts.read_arrays(path, kind, arrays, options, declared)
    from offrl.data.readers.table.steps import read_table

    return read_table(path, content, kind, options, declared)


def _refuse(path: Path, options: ReadOptions, *names: str) -> None:
    for name in names:
        if getattr(options, name):
            raise OffrlError(f"{path} records for itself what dataset.{name} would say. Drop it.")
