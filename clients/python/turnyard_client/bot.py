"""The class that a bot's author subclasses."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from random import Random
from typing import ClassVar, Generic, TypeVar

from turnyard_protocol.messages import Receipt

BoardT = TypeVar("BoardT")
OrderT = TypeVar("OrderT", bound=tuple[int, ...])


class Bot(ABC, Generic[BoardT, OrderT]):
    """A player of one match. It is made when the match starts, so `__init__` runs on the set-up budget.

    class Still(Bot[ants.Board, ants.Move]):
        game = "ants"

        def play(self, board: ants.Board) -> list[ants.Move]:
            return []
    """

    game: ClassVar[str]

    random: Random
    """Seeded from the match, so that a rematch repeats the bot's choices. Set before the first turn."""
    receipt: Receipt | None = None
    """What became of the last turn: the time charged, and each rejected order with its reason."""
    deadline: float = math.inf
    """When this turn's answer is due, on `time.perf_counter`."""

    @abstractmethod
    def play(self, board: BoardT) -> Iterable[OrderT]:
        """Return or yield this turn's orders, given all that the seat knows."""

    def time_left_ms(self) -> float:
        """Return the time until the deadline, the bank included; infinity without a clock."""
        return (self.deadline - time.perf_counter()) * 1000

    @classmethod
    def run(cls) -> None:
        """Play one match on standard input and output, as `turnyard play` and `connect` expect."""
        from turnyard_client.stdio import play_on_stdio  # It imports this module.

        play_on_stdio(cls)
