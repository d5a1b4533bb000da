"""Errors that the command line shows as one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 30


class OffrlError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


class DamagedFileError(OffrlError):
    """A stored file is cut off, altered or not ours."""


class WriteError(OffrlError):
    """A file could not be written. Whatever stood at its path is untouched."""


class FailedTasksError(OffrlError):
    """A sweep ran to its end, but some of its tasks failed."""


def unknown(what: str, name: str, options: Iterable[str]) -> OffrlError:
    """The error for a name that is not among the options."""
    options = sorted(options)
    close = get_close_matches(name, options, n=1)
    guess = f" Did you mean '{close[0]}'?" if close else ""
    listed = ", ".join(options[:_MOST_LISTED]) + ", ..." * (len(options) > _MOST_LISTED)
    return OffrlError(f"Unknown {what} '{name}'.{guess} The options are: {listed}.")
