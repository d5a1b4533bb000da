"""What all readers share: the options as declarations, and the last step to a Log."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from offrl.data.arrays import assemble, values
from offrl.data.arrays.steps import Declared, Steps, TerminalRule
from offrl.data.arrays.values import BadValueError, listed
from offrl.data.dataset import Dataset
from offrl.data.features import Feature, Features
from offrl.data.fitting import fitted
from offrl.data.readers.far import far_cells
from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.roles import plain
from offrl.data.spaces import Box, Discrete, Rewards
from offrl.errors import OffrlError

_FIELDS = {
    "obs": "observations",
    "next_obs": "next_observations",
    "action": "actions",
    "reward": "rewards",
    "action_prob": "action_probs",
}
_ROLES = {field: role for role, field in _FIELDS.items()}
_CODE = re.compile(r"(^|_)(id|code|sku|zip|zipcode|postcode|type|category|class)$")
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
        space = Discrete(tuple(options.action_labels))  # type: ignore[arg-type]
    elif options.action_low is not None and options.action_high is not None:
        bounds = np.ravel(options.action_low).tolist(), np.ravel(options.action_high).tolist()
        space, kind = None, kind or "continuous"
    elif space and kind not in (None, space.kind):
        space = None
    limit = options.time_limit or (None if options.ends else time_limit)
    missing = tuple(options.missing or ())
    return Declared(space, kind, bounds, limit, options.ends, terminal_rule, missing, "dataset.")


@dataclass
class Found:
    """What a reader has taken from a file."""

    path: Path
    format: str
    arrays: dict[str, Any]  # by role, and by the names of the other fields of Steps
    names: dict[str, list[str]]  # each role's columns or arrays in the file
    locate: Locate
    notes: list[str]
    features: list[Feature]  # of the observations


def build(found: Found, options: ReadOptions, declared: Declared) -> Log:
    path, names = found.path, found.names
    arrays: dict[str, Any] = {"reward": None} | found.arrays
    kind: Any = "cost" if "cost" in arrays else "none" if arrays["reward"] is None else "reward"

    def place(role: str, row: int, column: int, value: object) -> str:
        role = kind if role == "reward" else role
        return "{}: the value is {}".format(*found.locate(role, row, column, value))

    try:
        if kind == "cost":
            cost = arrays.pop("cost")
            arrays["reward"] = 0 - values.real(values.numbers("rewards", cost, len(cost)))
        steps = Steps(**{_FIELDS.get(role, role): each for role, each in arrays.items()})
        fields, more, unsettled, allows = assemble(steps, declared)
    except BadValueError as error:
        row, column = (*error.index, 0)[:2]
        where = place(_ROLES.get(error.field, error.field), row, column, error.value)
        raise OffrlError(f"{path}, {where}, but must be {error.rule}.") from None
    except OffrlError as error:
        raise OffrlError(f"{path}: {error}") from None
    columns = (*found.features, *(Feature(name, allows=each) for name, each in allows.items()))
    provenance = {
        "format": found.format,
        "columns": names,
        "observation_names": [each.name for each in columns],
        "action_names": spread(names["action"], fields["actions"][0].size),
    }
    features = Features(columns, int(options.history or 0), declared.missing or ())
    rewards = Rewards(kind, per_step=options.ends == "continuing")
    dataset = fitted(Dataset(**fields, provenance=provenance), features, rewards)
    far = far_cells(dataset, arrays, place, declared)
    doubt = far.doubt if options.outliers is None else None
    doubt = doubt or unsettled or _codes_or_amounts(dataset, columns, options)
    notes = [*found.notes, *more, *far.notes, *dataset.remarks()]
    return Log(dataset, len(dataset), notes, doubt and f"{path}: {doubt}")


def spread(names: list[str], width: int) -> list[str]:
    return names if len(names) == width else [f"{names[0]}_{index}" for index in range(width)]


def _codes_or_amounts(
    dataset: Dataset, columns: Sequence[Feature], options: ReadOptions
) -> str | None:
    if "categories" in (options.columns or {}):
        return None
    for column, stored in zip(columns, dataset.observations.T, strict=True):
        if column.categories or not _CODE.search(plain(column.name)):
            continue
        if len(seen := np.unique(stored[~np.isnan(stored)])) > 2 and not (seen % 1).any():
            return (
                f"By its name, {column.name!r} holds codes and not amounts. If so, add "
                f"{shlex.quote(f'dataset.columns.categories={column.name}')}. If a larger number "
                "means more of something, add dataset.columns.categories=null instead."
            )
    return None


def unused_note(names: list[str], roles: dict[str, list[str]], noun: str) -> list[str]:
    used = {name for each in roles.values() for name in each}
    unused = [name for name in dict.fromkeys(names) if name and name not in used]
    return [f"These {noun} are not used: {listed(unused, 40)}."] if unused else []
