"""What a user can say about a log that the file itself does not."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    model_validator,
)

from offrl.checks import listed

Role = Literal[
    "episode",
    "time",
    "obs",
    "action",
    "reward",
    "terminated",
    "truncated",
    "done",
    "next_obs",
    "action_prob",
    "cost",
    "allowed",
    "categories",
]
Name = str | int
Label = bool | int | float | str
Columns = dict[Role, Name | list[Name] | None]  # None: no column has this role


def _codec(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name} is no encoding of text that Python knows") from None
    return name


class ReadOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: Columns | None = None
    action_labels: Annotated[list[Label | list[Label]], Field(min_length=1)] | None = None
    action_low: FiniteFloat | list[FiniteFloat] | None = None
    action_high: FiniteFloat | list[FiniteFloat] | None = None
    action_kind: Literal["discrete", "continuous", "whole"] | None = None
    time_limit: Annotated[int, Field(ge=1)] | None = None
    ends: Literal["terminated", "truncated", "continuing", "each_row"] | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: Annotated[str, AfterValidator(_codec)] | None = None
    history: Annotated[int, Field(ge=0, le=1000)] | Literal["auto"] | None = None
    missing: Annotated[list[FiniteFloat | str], BeforeValidator(listed)] | None = None
    dates: Literal["day_first", "month_first"] | None = None
    outliers: Literal["real"] | None = None  # a lone, far reward or action is no slip
    spellings: Literal["distinct"] | None = None  # nor are names that differ only in letter case
    sheet: Name | None = None

    @model_validator(mode="after")
    def _one_action_space(self) -> Self:
        if (self.action_low is None) != (self.action_high is None):
            raise ValueError("action_low and action_high must be given together")
        bounded, labelled = self.action_low is not None, self.action_labels is not None
        if (bounded or self.action_kind in ("continuous", "whole")) and (
            labelled or self.action_kind == "discrete"
        ):
            raise ValueError("actions are either discrete, with labels, or continuous, with bounds")
        return self
