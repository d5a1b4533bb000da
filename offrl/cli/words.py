"""The NAME=VALUE words that follow a file."""

from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from offrl.errors import OffrlError
from offrl.runs.config.words import as_typed


def keywords(words: list[str]) -> dict[str, Any]:
    """`words` are those of `train.py`, with or without `dataset.` in front."""
    given: dict[str, Any] = {}
    for word in words:
        try:
            override = OverridesParser.create().parse_override(as_typed(word))
            single = not override.is_sweep_override()
        except HydraException:
            single = False
        if not single:
            raise OffrlError(f"Cannot read '{word}'. Write name=value, or name=[a,b] for a list.")
        key = override.key_or_group.removeprefix("dataset.")
        head, _, rest = ("env.name" if key == "env" else key).partition(".")
        value = override.value()
        given[head] = {**(given.get(head) or {}), rest: value} if rest else value
    return given
