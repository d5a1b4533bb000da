"""A learner's settings: which may differ within a pack, and what values they accept.

A learner declares them as a frozen dataclass. A field marked with `each` is per member: the user
gives a number and the learner sees a tensor [M, 1]. Any other field is static, and trials that
differ in it train in separate packs.

A field's default is what files and ids from before that field meant, so it must never change.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache
from inspect import get_annotations
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

import torch
from pydantic import BaseModel, Field, create_model
from torch import Tensor

from offrl.checks import STRICT, Tree, check
from offrl.errors import OffrlError

Config = TypeVar("Config")


@dataclass(frozen=True)
class each:
    """Marks a per-member setting, with the type of one member's value."""

    value_type: Any


@dataclass(frozen=True)
class Values:
    """Marks a setting that stays JSON, and holds one member's values for a learner's `config`."""

    config: type


Positive = Annotated[Tensor, each(Annotated[float, Field(gt=0)])]
NonNegative = Annotated[Tensor, each(Annotated[float, Field(ge=0)])]
Fraction = Annotated[Tensor, each(Annotated[float, Field(ge=0, le=1)])]
Choice = Mapping[str, Tensor]  # with each(Literal[...]): for each option, which members chose it
Count = Annotated[int, Field(ge=1)]
Widths = tuple[Count, ...]


class Setting(NamedTuple):
    kind: Any  # the type of one member's value
    per_member: bool
    default: Any  # or ...
    inner: type | None  # the dataclass that it follows, if it holds settings itself

    def of(self, values: Mapping[str, Any], name: str) -> Any:
        value = values[name] if self.default is ... else values.get(name, self.default)
        return tuple(value) if isinstance(value, list) else value


@cache
def declared(config: type) -> dict[str, Setting]:
    if not is_dataclass(config) or (
        get_annotations(config) and "__dataclass_fields__" not in vars(config)
    ):
        raise OffrlError(f"{config.__name__} needs @dataclass(frozen=True), to have settings.")
    hints, settings = get_type_hints(config, include_extras=True), {}
    for field in fields(config):
        hint, default = hints[field.name], ... if field.default is MISSING else field.default
        if field.default_factory is not MISSING:
            default = field.default_factory()
        if hint is Tensor:
            raise OffrlError(f"{config.__name__}.{field.name} must be Positive, or another `each`.")
        own = [mark.value_type for mark in get_args(hint) if isinstance(mark, each)]
        held = [mark.config for mark in get_args(hint) if isinstance(mark, Values)]
        inner: Any = hint if is_dataclass(hint) else held[0] if held else None
        settings[field.name] = Setting(own[0] if own else hint, bool(own), default, inner)
    return settings


@cache
def schema(config: type) -> type[BaseModel]:
    """The model that checks one member's values."""
    model: Tree = {
        name: (Annotated[schema(inner), Field(), *get_args(kind)[1:]] if inner else kind, default)
        for name, (kind, _, default, inner) in declared(config).items()
    }
    return create_model(config.__name__, __config__=STRICT, **model)


def checked(config: type, values: Any, prefix: str = "") -> Tree:
    """All of one member's values, as JSON."""
    return check(schema(config), values, prefix).model_dump(mode="json")


def essential(config: type, values: Mapping[str, Any]) -> Tree:
    """Without the values that equal their defaults, so that a new setting changes no id."""
    kept = dict(values)
    for name, setting in declared(config).items():
        if setting.inner:
            kept[name] = essential(setting.inner, values[name])
        elif setting.of(values, name) == setting.default:
            kept.pop(name, None)
    return kept


def static_part(config: type, values: Mapping[str, Any]) -> Tree:
    """The values that all members of a pack must share."""
    return {
        name: static_part(each.inner, values[name]) if each.inner else each.of(values, name)
        for name, each in declared(config).items()
        if not each.per_member
    }


def stack(
    config: type[Config], values: Sequence[Mapping[str, Any]], device: torch.device | str = "cpu"
) -> Config:
    """The settings of a whole pack, from those of each member."""
    found: Tree = {}
    for name, setting in declared(config).items():  # type: ignore[arg-type]
        kind, column = setting.kind, [setting.of(member, name) for member in values]
        if is_dataclass(kind):
            found[name] = stack(kind, column, device)  # type: ignore[arg-type]
        elif not setting.per_member:
            if any(value != column[0] for value in column):
                raise ValueError(f"{name} is static, so it cannot differ within a pack: {column}")
            found[name] = column[0]
        elif get_origin(kind) is Literal:
            found[name] = {
                option: torch.tensor([[value == option] for value in column], device=device)
                for option in get_args(kind)
            }
        else:
            dtype = torch.bool if kind is bool else torch.float32
            found[name] = torch.tensor(column, dtype=dtype, device=device)[:, None]
    return config(**found)
