"""The base of every model, and the one way that models become JSON."""

from functools import cache
from typing import Any

import numpy as np
import orjson
from pydantic import BaseModel, ConfigDict, ValidationError

__all__ = ["ClosedModel", "Model"]


class Model(BaseModel):
    """An immutable, strictly typed value. Unknown fields are ignored, so that senders may grow."""

    model_config = ConfigDict(
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,  # A command pays only for the models that it uses.
    )


class ClosedModel(Model):
    """A model for what people and bots write: an unknown field is a mistake, refused by name."""

    model_config = ConfigDict(extra="forbid")


def to_json(value: object, *, newline: bool = False) -> bytes:
    """Encode models, dataclasses and arrays without validating them again."""
    options = orjson.OPT_SERIALIZE_NUMPY | (orjson.OPT_APPEND_NEWLINE if newline else 0)
    return orjson.dumps(value, default=_simplify, option=options)


def json_fields(model: BaseModel) -> dict[str, Any]:
    """Return the fields that a model's JSON has: all but the optional ones that are None."""
    values = model.__dict__
    return {
        name: values[name]
        for name, optional in _fields(type(model))
        if not optional or values[name] is not None
    }


def first_problem(error: ValidationError) -> tuple[str, str]:
    """Return the dotted path and the sentence of a validation's first complaint."""
    problem = error.errors(include_url=False, include_input=False)[0]
    path = ".".join(str(part)[:40] for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return path, "There is no such field"
    return path, problem["msg"].removeprefix("Value error, ")[:200]


def _simplify(value: object) -> Any:
    if isinstance(value, BaseModel):
        return json_fields(value)
    if isinstance(value, np.ndarray):  # orjson takes only contiguous ones itself.
        return value.tolist()
    if isinstance(value, tuple):  # Likewise named tuples.
        return list(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


@cache
def _fields(model: type[BaseModel]) -> tuple[tuple[str, bool], ...]:
    return tuple((name, field.default is None) for name, field in model.model_fields.items())
