"""Orders as one character for each of the seat's pieces, for bots that go through the board in sequence.

`r20.4` goes by rows: the first piece east, the second still, no order for the third, the fourth west.
With `c` the pieces are taken by columns instead.
"""

import re

import numpy as np

from turnyard_protocol.tables import Table
from turnyard_rules.errors import BadInput, quoted
from turnyard_rules.halite1.state import State
from turnyard_rules.turns import Orders, PlayedTurn

_FORM = re.compile(r"[rc][.0-4]*")
_SKIP, _ZERO = b".0"
_DIGITS = bytes.maketrans(bytes(range(5)), b"01234")


def abbreviate(turn: PlayedTurn[State, None], seat: int) -> str | None:
    state, (orders, fault) = turn.before, turn.plays[seat]
    if fault or turn.step.rejected[seat]:  # Otherwise each order is for another of the seat's pieces.
        return None
    x, y, (height, width) = orders[:, 0], orders[:, 1], state.owner.shape
    squares = y * width + x
    by_rows = _rising(squares)
    if not by_rows and not _rising(x * height + y):
        return None
    marks = orders[:, 2].astype(np.uint8).tobytes().translate(_DIGITS)
    if len(orders) < state.territory[seat]:
        grid = (state.owner == seat + 1).view(np.uint8) * _SKIP
        grid.put(squares, np.frombuffer(marks, np.uint8))
        marks = (grid if by_rows else grid.T).tobytes().translate(None, b"\0").rstrip(b".")
    return ("r" if by_rows else "c") + marks.decode()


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
