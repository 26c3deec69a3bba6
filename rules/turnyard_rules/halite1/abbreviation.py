"""Orders as one character for each of the seat's pieces, for bots that go through the board in sequence.

`r20.4` goes by rows: the first piece east, the second still, no order for the third, the fourth west.
With `c` the pieces are taken by columns instead.
"""

import re

import numpy as np

from turnyard_rules.errors import BadInput, quoted
from turnyard_rules.halite1.orders import Direction
from turnyard_rules.halite1.state import State
from turnyard_rules.turns import Orders

_FORM = re.compile(r"[rc][.0-4]*")
_SKIP, _ZERO = b".0"


def abbreviate(state: State, seat: int, orders: Orders) -> str | None:
    if not len(orders) or orders.min() < 0:
        return None
    x, y, directions = orders.T
    width, height = state.arena.width, state.arena.height
    if x.max() >= width or y.max() >= height or directions.max() > Direction.WEST.value:
        return None
    for letter, owner, line, place in (("r", state.owner, y, x), ("c", state.owner.T, x, y)):
        squares = line * owner.shape[1] + place
        if (squares[1:] > squares[:-1]).all():
            own = (owner == seat + 1).ravel()
            marks = np.full(own.size, _SKIP, dtype=np.uint8)
            marks[squares] = directions + _ZERO
            return letter + marks[own].tobytes().decode().rstrip(".") if own[squares].all() else None
    return None


def expand(state: State, seat: int, text: str) -> Orders:
    if not _FORM.fullmatch(text) or len(text) - 1 > state.territory[seat]:
        raise BadInput(f"{quoted(text)} does not give orders to the pieces of seat {seat}")
    own = state.owner == seat + 1
    x, y = np.nonzero(own.T) if text[0] == "c" else np.nonzero(own)[::-1]
    marks = np.frombuffer(text[1:].encode(), dtype=np.uint8)
    given = np.flatnonzero(marks != _SKIP)
    return np.column_stack((x[given], y[given], marks[given] - _ZERO)).astype(np.int64, copy=False)
