"""Checking settings against a model, with a message in the user's own keys."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from offrl.errors import OffrlError, unknown

Model = TypeVar("Model", bound=BaseModel)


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
                owner = owner.model_fields[part].annotation
            stem = key.removesuffix(path[-1])
            raise unknown("setting", key, [stem + name for name in owner.model_fields]) from error
        if problem["type"] == "missing":
            raise OffrlError(f"{key} needs a value: add {key}=...") from error
        if problem["type"] == "value_error":
            raise OffrlError(f"{key or 'The settings'}: {problem['ctx']['error']}.") from error
        rule = problem["msg"].replace("Input should", "it should")
        raise OffrlError(f"{key}={problem['input']} is not valid: {rule}.") from error
