"""A learner's settings: which may differ within a pack, and what values they accept.

A learner declares them as a frozen dataclass. A field marked with `each` is per member: the user
gives a number and the learner sees a tensor [M, 1]. Any other field is static, and trials that
differ in it train in separate packs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import torch
from pydantic import BaseModel, ConfigDict, Field, create_model
from torch import Tensor


@dataclass(frozen=True)
class each:
    """Marks a per-member setting, with the type of one member's value."""

    value_type: Any


Positive = Annotated[Tensor, each(Annotated[float, Field(gt=0)])]
NonNegative = Annotated[Tensor, each(Annotated[float, Field(ge=0)])]
Fraction = Annotated[Tensor, each(Annotated[float, Field(ge=0, le=1)])]
Choice = Mapping[str, Tensor]  # with each(Literal[...]): for each option, which members chose it
Count = Annotated[int, Field(ge=1)]
Widths = tuple[Count, ...]

STRICT = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


def _is_nested(kind: Any) -> bool:
    return is_dataclass(kind)


@cache
def _fields(config: type) -> dict[str, tuple[Any, bool]]:
    """Each field's type for one member, and whether it is per member."""
    fields = {}
    for name, hint in get_type_hints(config, include_extras=True).items():
        marks = [mark for mark in get_args(hint) if isinstance(mark, each)]
        fields[name] = (marks[0].value_type, True) if marks else (hint, False)
    return fields


@cache
def schema(config: type) -> type[BaseModel]:
    """The model that checks one member's values."""
    fields: dict[str, Any] = {
        name: (schema(kind) if _is_nested(kind) else kind, ...)
        for name, (kind, _) in _fields(config).items()
    }
    return create_model(config.__name__, __config__=STRICT, **fields)


def static_part(config: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that all members of a pack must share."""
    return {
        name: static_part(kind, values[name]) if _is_nested(kind) else values[name]
        for name, (kind, per_member) in _fields(config).items()
        if not per_member
    }


def stack(config: type, values: Sequence[Mapping[str, Any]], device: torch.device) -> Any:
    """The settings of a whole pack, from those of each member."""
    fields: dict[str, Any] = {}
    for name, (kind, per_member) in _fields(config).items():
        column = [member[name] for member in values]
        if _is_nested(kind):
            fields[name] = stack(kind, column, device)
        elif not per_member:
            if any(value != column[0] for value in column):
                raise ValueError(f"{name} is static, so it cannot differ within a pack: {column}")
            fields[name] = tuple(column[0]) if isinstance(column[0], list) else column[0]
        elif get_origin(kind) is Literal:
            fields[name] = {
                option: torch.tensor([[value == option] for value in column], device=device)
                for option in get_args(kind)
            }
        else:
            dtype = torch.bool if kind is bool else torch.float32
            fields[name] = torch.tensor(column, dtype=dtype, device=device)[:, None]
    return config(**fields)
