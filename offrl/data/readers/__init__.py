"""Reading logs that other programs wrote. Nothing is ever unpickled."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offrl.data.readers.formats import source_files
from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions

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
    """Read a path or a DataFrame. The keywords describe an environment; `options` win."""
    # Imported here, so that the options can be checked without loading the numerical libraries.
    from offrl.data.readers.building import declare
    from offrl.data.readers.dispatch import read

    declared = declare(options, space, time_limit, terminal_rule)
    if isinstance(source, str | os.PathLike):
        return read(Path(source).expanduser(), options, declared)
    from offrl.data.readers.table.steps import read_frame

    return read_frame(source, options, declared)
