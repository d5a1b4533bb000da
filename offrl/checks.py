"""Checking settings against a model, with a message in the user's own keys."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from offrl.errors import OffrlError, unknown

Model = TypeVar("Model", bound=BaseModel)
Tree = dict[str, Any]  # settings as JSON
Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**62)]
STRICT = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


def listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def check(model: type[Model], values: Any, prefix: str = "") -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        path = [part for part in problem["loc"] if isinstance(part, str)]
        key = prefix + ".".join(path)
        if problem["type"] == "extra_forbidden":
            owner: Any = model
            for part in path[:-1]:
                fields = owner.model_fields.items()
                owner = next(
                    f.annotation for name, f in fields if part in (name, f.validation_alias)
                )
            stem = key.removesuffix(path[-1])
            raise unknown("setting", key, [stem + name for name in owner.model_fields]) from error
        if problem["type"] == "missing":
            raise OffrlError(f"{key} needs a value: add {key}=...") from error
        if problem["type"] == "value_error":
            raise OffrlError(f"{key or 'The settings'}: {problem['ctx']['error']}.") from error
        rule = problem["msg"].replace("Input should", "it should")
        raise OffrlError(f"{key}={problem['input']} is not valid: {rule}.") from error
