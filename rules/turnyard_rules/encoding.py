"""What a game adds to be an environment for reinforcement learning. It needs NumPy and nothing more."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from turnyard_protocol.tables import Table
from turnyard_rules.turns import Orders

__all__ = ["ArrayEncoding"]

BoardT = TypeVar("BoardT")
Observation: TypeAlias = NDArray[np.float32]


class ArrayEncoding(ABC, Generic[BoardT]):
    """Turns a board into an array, and an array into orders. The shapes follow from the map's size alone.

    It has only the board, so it can leak nothing, and a trained policy can use it in a real `Bot`.
    """

    @abstractmethod
    def fixed_size(self, seats: int) -> Mapping[str, Any]:
        """Return settings under which generated maps are small and of one size."""

    @abstractmethod
    def observe(self, board: BoardT) -> Observation:
        """Describe the board from the seat's side, in numbers from 0 to about 1."""

    @abstractmethod
    def choices(self, board: BoardT) -> Table:
        """Say, for each item of an action, how many values it may take. An action is a vector."""

    @abstractmethod
    def orders(self, board: BoardT, action: Table) -> Orders:
        """Return what an action means, less whatever would put the seat out. All zeros mean no orders."""


def fair_side(seats: int, least: int) -> int:
    """Return the shortest side, from `least` on, that the seats can share equally."""
    return least + -least % seats


def planes(*layers: Any) -> Observation:
    """Stack arrays of one shape. A single number fills a whole layer."""
    return np.array(np.broadcast_arrays(*layers), dtype=np.float32)
