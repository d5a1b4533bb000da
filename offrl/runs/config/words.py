"""Overrides as people type them, in the form that Hydra's grammar wants."""

import glob
import re
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

_PATHS = {
    "dataset.path",
    "dataset.test_path",
    "log",
    "out",
    "store",
    "env.data",
    "behaviour.policies",
}


def quoted(text: object) -> str:
    """As an override's value that stays text, whatever it holds."""
    inert = re.sub(r"(\\*)\$\{", r"\1\1\\${", str(text))
    return QuotedString(inert, Quote.single).with_quotes()


def as_typed(word: str) -> str:
    """A path that exists is a path, and a value that Hydra cannot parse is text."""
    key, equals, value = word.partition("=")
    if not equals or not re.fullmatch(r"[+\w.]+", key) or value[:1] in "'\"":
        return word
    is_list = value.startswith("[") and value.endswith("]")
    pieces = [each.strip() for each in (value[1:-1] if is_list else value).split(",")]
    form = "{}=[{}]" if is_list else "{}={}"
    if key.lstrip("+") in _PATHS:
        if _exists(value):
            return f"{key}={quoted(value)}"
        if all(map(_exists, pieces)):
            return form.format(key, ",".join(map(quoted, pieces)))
    try:
        OverridesParser.create().parse_override(word)
    except HydraException:
        if is_list:
            return form.format(key, ",".join(as_typed(f"item={each}")[5:] for each in pieces))
        return f"{key}={quoted(value)}"
    return word


def _exists(path: str) -> bool:
    pattern = str(Path(path).expanduser())
    return bool(path and (glob.glob(glob.escape(pattern)) or glob.glob(pattern)))  # noqa: PTH207
