"""Reading logs that other programs wrote. Nothing is ever unpickled."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.sources import source_files

if TYPE_CHECKING:
    from offrl.data.arrays.steps import TerminalRule
    from offrl.data.spaces import Box, Discrete

__all__ = ["Log", "ReadOptions", "read_log", "source_files"]
_NO_OPTIONS = ReadOptions()


def read_log(
    source: Any,
    options: ReadOptions = _NO_OPTIONS,
    *,
    space: "Discrete | Box | None" = None,
    time_limit: int | None = None,
    terminal_rule: "TerminalRule | None" = None,
) -> Log:
    """Read paths or a DataFrame. The keywords describe an environment; `options` win."""
    # Imported here, so that the options can be checked without loading the numerical libraries.
    from offrl.data.readers.building import declare
    from offrl.data.readers.dispatch import read

    declared = declare(options, space, time_limit, terminal_rule)
    if options.history == "auto":
        from offrl.data.memory import memory

        plain = options.model_copy(update={"history": None})
        log = read_log(
            source, plain, space=space, time_limit=time_limit, terminal_rule=terminal_rule
        )
        dataset = log.dataset.with_history(memory(log.dataset).steps)
        said = f"The past matters, so history={dataset.spec.history}."
        return replace(
            log, dataset=dataset, notes=log.notes + [said] * (dataset is not log.dataset)
        )
    many = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(each, str | os.PathLike) for each in many):
        return read(source, options, declared)
    from offrl.data.readers.table.frames import read_frame

    return read_frame(source, options, declared)
