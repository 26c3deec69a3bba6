"""Drives a Python `Bot` with a match's messages."""

import inspect
from collections.abc import Callable, Iterable
from queue import SimpleQueue
from random import Random
from typing import Any, TypeAlias

import numpy as np

from turnyard_client.bot import Bot
from turnyard_protocol.limits import ORDER_NUMBER_MAX, ORDERS_MAX
from turnyard_protocol.messages import Answer, Finish, MatchMessage, Start, Turn
from turnyard_rules.game import AnyGame
from turnyard_rules.turns import Orders

Inbox: TypeAlias = SimpleQueue[tuple[MatchMessage, float] | None]
"""Messages with their arrival on `time.perf_counter`, then None."""


class WrongOrders(TypeError):
    """A bot's `play` returned something that is not its game's orders."""


class Mind:
    def __init__(self, bot_class: type[Bot[Any, Any]], game: AnyGame, *, notes: bool = True) -> None:
        self._bot_class, self._game, self._takes_notes = bot_class, game, notes
        self._board: Any = None

    def handle(self, message: MatchMessage, arrived_at: float, *, overtaken: bool = False) -> Answer | None:
        """Return the answer, if one is due. A turn that is already over is learnt but not played."""
        if isinstance(message, Start):
            self._briefing = message.briefing
            self._bot = self._bot_class.__new__(self._bot_class)
            self._bot.random = Random(message.bot_seed)  # Before `__init__`, which may use it.
            self._bot.__init__()  # type: ignore[misc]
            return Answer(match=message.match, turn=0, orders=self._game.idle.orders)
        if not isinstance(message, Turn | Finish):
            return None
        self._board = self._game.learn(self._briefing, self._board, message.view)
        self._bot.receipt = message.receipt
        if isinstance(message, Finish) or overtaken or message.time_left_ms == 0:
            return None
        if message.time_left_ms is not None:
            self._bot.deadline = arrived_at + message.time_left_ms / 1000
        self._bot.notes = [] if self._takes_notes else None
        orders = self._table(self._bot.play(self._board))
        notes = tuple(self._bot.notes or ()) or None
        return Answer(match=message.match, turn=message.turn, orders=orders, notes=notes)

    def think_through(self, inbox: Inbox, deliver: Callable[[Answer], object]) -> None:
        """Answer messages as another thread queues them. A slow bot skips ahead to the newest turn."""
        while (item := inbox.get()) is not None:
            if (answer := self.handle(*item, overtaken=not inbox.empty())) is not None:
                deliver(answer)

    def _table(self, returned: object) -> Orders:
        if not isinstance(returned, Iterable):
            raise self._wrong(f"{returned!r:.60}")
        orders = returned if isinstance(returned, np.ndarray) else list(returned)
        if len(orders) > ORDERS_MAX:
            raise self._wrong(f"more than {ORDERS_MAX} orders")
        if not len(orders):
            return self._game.idle.orders
        if (table := self._as_rows(orders)) is None:
            index = next((i for i, order in enumerate(orders) if self._as_rows([order]) is None), 0)
            raise self._wrong(f"{orders[index]!r:.60} as order {index}")
        return table

    def _as_rows(self, orders: Any) -> Orders | None:
        try:
            table = np.array(orders)
        except ValueError:
            return None
        if table.dtype.kind not in "iu" or table.shape[1:] != self._game.idle.orders.shape[1:]:
            return None
        fits = table.min() >= -ORDER_NUMBER_MAX and table.max() <= ORDER_NUMBER_MAX
        return table.astype(np.int64) if fits else None

    def _wrong(self, what: str) -> WrongOrders:
        code = inspect.unwrap(self._bot_class.play).__code__
        order = f"{self._game.order_type.__name__}({', '.join(self._game.dialect.order_columns)})"
        return WrongOrders(
            f"{code.co_filename}, line {code.co_firstlineno}: {self._bot_class.__name__}.play "
            f"returned {what}; it must return a list of {order}, made of 32-bit integers"
        )
