"""What all readers share: the options as declarations, and the last step to a Log."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from offrl.data.arrays import assemble
from offrl.data.arrays.steps import Declared, Steps, TerminalRule
from offrl.data.arrays.values import BadValueError, listed
from offrl.data.dataset import Dataset
from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions
from offrl.data.spaces import Box, Discrete
from offrl.errors import OffrlError

_FIELDS = {
    "obs": "observations",
    "next_obs": "next_observations",
    "action": "actions",
    "reward": "rewards",
    "action_prob": "action_probs",
}
_ROLES = {field: role for role, field in _FIELDS.items()}
# From a bad value's role, row, column and value to its place in the file and how it reads there.
Locate = Callable[[str, int, int, object], tuple[str, object]]


def declare(
    options: ReadOptions,
    space: Discrete | Box | None,
    time_limit: int | None,
    terminal_rule: TerminalRule | None,
) -> Declared:
    kind, bounds = options.action_kind, None
    if options.action_labels:
        space = Discrete(tuple(options.action_labels))
    elif options.action_low is not None and options.action_high is not None:
        bounds = np.ravel(options.action_low).tolist(), np.ravel(options.action_high).tolist()
        space, kind = None, "continuous"
    elif space and kind not in (None, space.kind):
        space = None
    limit = options.time_limit or (None if options.ends else time_limit)
    return Declared(space, kind, bounds, limit, options.ends, terminal_rule, "dataset.")


def build(
    path: Path,
    source: str,
    arrays: dict[str, Any],
    names: dict[str, list[str]],
    declared: Declared,
    locate: Locate,
    notes: list[str],
) -> Log:
    """`arrays` holds each role's values, and `names` its columns in the file."""
    steps = Steps(**{_FIELDS.get(role, role): each for role, each in arrays.items()})
    try:
        fields, more, unsettled = assemble(steps, declared)
    except BadValueError as error:
        row, column = (*error.index, 0)[:2]
        place, shown = locate(_ROLES.get(error.field, error.field), row, column, error.value)
        raise OffrlError(
            f"{path}, {place}: the value is {shown}, but must be {error.rule}."
        ) from None
    except OffrlError as error:
        raise OffrlError(f"{path}: {error}") from None
    spec = fields["spec"]
    provenance = {
        "format": source,
        "columns": names,
        "observation_names": _each(names["obs"], spec.obs_dim),
        "action_names": _each(names["action"], fields["actions"][0].size),
    }
    dataset = Dataset(**fields, provenance=provenance)
    notes = [*notes, *more, *dataset.remarks()]
    return Log(dataset, len(dataset), notes, unsettled and f"{path}: {unsettled}")


def _each(names: list[str], width: int) -> list[str]:
    return names if len(names) == width else [f"{names[0]}_{index}" for index in range(width)]


def unused_note(names: list[str], roles: dict[str, list[str]], noun: str) -> list[str]:
    used = {name for each in roles.values() for name in each}
    unused = [name for name in dict.fromkeys(names) if name and name not in used]
    return [f"These {noun} are not used: {listed(unused, 40)}."] if unused else []
