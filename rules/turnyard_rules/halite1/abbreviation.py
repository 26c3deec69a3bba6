"""Orders as one character for each of the seat's pieces, for bots that go through the board in sequence.

`r20.4` goes by rows: the first piece east, the second still, no order for the third, the fourth west.
With `c` the pieces are taken by columns instead.
"""

import re

import numpy as np

from turnyard_protocol.tables import Table
from turnyard_rules.errors import BadInput, quoted
from turnyard_rules.halite1.orders import flawless_squares
from turnyard_rules.halite1.state import State
from turnyard_rules.turns import Orders

_FORM = re.compile(r"[rc][.0-4]*")
_SKIP, _ZERO = b".0"


def abbreviate(state: State, seat: int, orders: Orders) -> str | None:
    if not len(orders) or (squares := flawless_squares(state, seat, orders)) is None:
        return None
    marks = (state.owner == seat + 1) * np.uint8(_SKIP)
    marks.ravel()[squares] = orders[:, 2] + _ZERO
    if _rising(squares):
        return "r" + _spelt(marks)
    return "c" + _spelt(marks.T) if _rising(orders[:, 0] * state.arena.height + orders[:, 1]) else None


def expand(state: State, seat: int, text: str) -> Orders:
    if not _FORM.fullmatch(text) or len(text) - 1 > state.territory[seat]:
        raise BadInput(f"{quoted(text)} does not give orders to the pieces of seat {seat}")
    own = state.owner == seat + 1
    x, y = np.nonzero(own.T) if text[0] == "c" else np.nonzero(own)[::-1]
    marks = np.frombuffer(text[1:].encode(), dtype=np.uint8)
    given = np.flatnonzero(marks != _SKIP)
    return np.column_stack((x[given], y[given], marks[given] - _ZERO)).astype(np.int64, copy=False)


def _rising(numbers: Table) -> bool:
    return not np.count_nonzero(numbers[1:] <= numbers[:-1])


def _spelt(marks: Table) -> str:
    return marks.tobytes().translate(None, b"\0").decode().rstrip(".")
