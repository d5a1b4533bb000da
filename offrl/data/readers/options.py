"""What a user can say about a log that the file itself does not."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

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
]
Name = str | int
Columns = dict[Role, Name | list[Name] | None]  # None: no column has this role


class ReadOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: Columns | None = None
    action_labels: Annotated[list[bool | int | float | str], Field(min_length=1)] | None = None
    action_low: FiniteFloat | list[FiniteFloat] | None = None
    action_high: FiniteFloat | list[FiniteFloat] | None = None
    action_kind: Literal["discrete", "continuous"] | None = None
    time_limit: Annotated[int, Field(ge=1)] | None = None
    ends: Literal["terminated", "truncated"] | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: Literal["utf-8", "utf-16", "latin-1"] | None = None

    @model_validator(mode="after")
    def _one_action_space(self) -> Self:
        if (self.action_low is None) != (self.action_high is None):
            raise ValueError("action_low and action_high must be given together")
        bounded, labelled = self.action_low is not None, self.action_labels is not None
        if (bounded or self.action_kind == "continuous") and (
            labelled or self.action_kind == "discrete"
        ):
            raise ValueError("actions are either discrete, with labels, or continuous, with bounds")
        return self
