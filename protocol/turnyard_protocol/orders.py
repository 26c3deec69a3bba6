"""The two forms that a game's orders may take: rows of integers, or JSON values.

Either way an answer's orders are an array with one item for each, and come back exactly from their JSON.
"""

import dataclasses
import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from turnyard_protocol.limits import (
    JSON_BYTES_MAX,
    JSON_DEPTH_MAX,
    JSON_VALUES_MAX,
    ORDER_NUMBER_MAX,
    ORDERS_MAX,
)
from turnyard_protocol.model import first_problem, to_json
from turnyard_protocol.tables import INTEGER_MAX, Rows, Table


class OrderFormat(ABC):
    """How one game's orders are checked and held."""

    columns: tuple[str, ...] = ()
    """The names of a row's numbers; empty if orders are JSON."""
    description: str | None = None
    empty: Table
    annotation: Any
    """The type of all the orders of one answer, for pydantic."""

    @abstractmethod
    def read(self, orders: Any) -> Table:
        """Take a list of orders from Python. Raises `ValueError` if they could not be sent."""

    @abstractmethod
    def spell(self, order: Any) -> str:
        """Write one order for a person."""


class RowOrders(OrderFormat):
    """Each order is a named tuple of 32-bit integers, and an answer's orders are a table."""

    def __init__(self, order: type[tuple[int, ...]]) -> None:
        self._name, self.description = order.__name__, inspect.getdoc(order)
        self.columns = order._fields  # type: ignore[attr-defined]
        self.empty = np.empty((0, len(self.columns)), np.int64)
        rows = Rows(*self.columns, low=-ORDER_NUMBER_MAX, high=ORDER_NUMBER_MAX, most=ORDERS_MAX)
        self.annotation = Annotated[Table, rows]

    def read(self, orders: Any) -> Table:
        table = np.asarray(orders)
        if table.shape[:1] == (0,):
            return self.empty
        if table.dtype.kind not in "iu" or table.shape[1:] != self.empty.shape[1:]:
            raise ValueError(f"Each order must be {len(self.columns)} integers")
        table = table.astype(np.int64)
        sizes = np.abs(table).view(np.uint64)  # Unsigned, or the least integer would stay negative.
        if np.count_nonzero(sizes > ORDER_NUMBER_MAX):
            raise ValueError("Each number must fit in 32 bits")
        return table

    def spell(self, order: Any) -> str:
        numbers = (f"{name}={number}" for name, number in zip(self.columns, order, strict=True))
        return f"{self._name}({', '.join(numbers)})"


class JsonOrders(OrderFormat):
    """Each order is a value of any type that pydantic reads from JSON, in an array of objects."""

    def __init__(self, order: Any) -> None:
        self.empty = np.empty(0, object)
        listed = Field(max_length=JSON_VALUES_MAX, fail_fast=True)
        self.annotation = Annotated[list[order], listed, AfterValidator(_bounded_array)]

    def read(self, orders: Any) -> Table:
        listed = orders.tolist() if isinstance(orders, np.ndarray) else list(orders)
        _check_values(listed)  # Before encoding, which would turn a NaN into null.
        try:
            return self._adapter.validate_json(to_json(listed))
        except TypeError as error:
            raise ValueError(f"It has no JSON form ({error})") from error
        except ValidationError as error:
            path, sentence = first_problem(error)
            field = path.partition(".")[2]
            raise ValueError(f"{field}: {sentence}" if field else sentence) from error

    def spell(self, order: Any) -> str:
        return to_json(order).decode()

    @cached_property
    def _adapter(self) -> TypeAdapter[Table]:
        return TypeAdapter(self.annotation, config=ConfigDict(strict=True))


def _bounded_array(orders: list[Any]) -> Table:
    _check_values(orders)
    if len(to_json(orders)) > JSON_BYTES_MAX:
        raise ValueError(f"An answer's orders may take at most {JSON_BYTES_MAX} bytes")
    return np.fromiter(orders, object, len(orders))


def _check_values(orders: Sequence[Any]) -> None:
    """Refuse what is too large, and the numbers that some language would not read back as they were."""
    level, count = orders, 0
    for _ in range(JSON_DEPTH_MAX):
        if (count := count + len(level)) > JSON_VALUES_MAX:
            raise ValueError(f"An answer's orders may hold at most {JSON_VALUES_MAX} values")
        for value in level:
            if isinstance(value, float | np.floating) and not math.isfinite(value):
                raise ValueError("A number must be finite")
            if isinstance(value, int) and abs(value) > INTEGER_MAX:
                raise ValueError("A whole number must fit in 53 bits")
        if not (level := [part for value in level for part in _parts(value)]):
            return
    raise ValueError(f"An order may be nested at most {JSON_DEPTH_MAX} deep")


def _parts(value: Any) -> Sequence[Any]:
    if isinstance(value, BaseModel):
        return list(vars(value).values())
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, np.ndarray):
        return list(value.flat)
    return value if isinstance(value, list | tuple) else ()
