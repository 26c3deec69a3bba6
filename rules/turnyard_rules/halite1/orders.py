"""The order, and what the rules make of a seat's list of them."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnyard_protocol.limits import ORDER_NUMBER_MAX, REJECTIONS_LISTED_MAX
from turnyard_protocol.messages import Rejection
from turnyard_rules.arrays import Mask
from turnyard_rules.halite1.grids import ByteGrid
from turnyard_rules.halite1.state import State
from turnyard_rules.turns import Orders, Play


class Direction(IntEnum):
    STILL = 0
    NORTH = 1
    EAST = 2
    SOUTH = 3
    WEST = 4


CARDINALS = (Direction.NORTH, Direction.EAST, Direction.SOUTH, Direction.WEST)


class Move(NamedTuple):
    """Send the piece on (x, y) one square: 1 north, 2 east, 3 south, 4 west. With 0 it rests and grows."""

    x: int
    y: int
    direction: int


class Judgement(NamedTuple):
    squares: NDArray[np.int64]
    """The numbers of the squares whose orders count, each once."""
    directions: ByteGrid
    rejections: tuple[Rejection, ...] = ()
    ejects: bool = False


_NO_ORDERS = Judgement(np.empty(0, np.int64), np.empty(0, np.uint8))


def judge(state: State, seat: int, play: Play) -> Judgement:
    orders = play.orders
    if play.fault:
        return _NO_ORDERS._replace(ejects=True)
    if not len(orders):
        return _NO_ORDERS
    if (squares := flawless_squares(state, seat, orders)) is not None:
        return Judgement(squares, orders[:, 2].astype(np.uint8))
    if orders.min() < 0:  # In the contest's text, a minus sign is a forbidden character.
        culprit = int((orders < 0).any(axis=1).argmax())
        rejection = Rejection(index=culprit, reason="A negative number in an order ejects the seat")
        return _NO_ORDERS._replace(rejections=(rejection,), ejects=True)

    x, y, directions = orders[: count_on_board(orders, state.arena.width, state.arena.height)].T
    squares = y * state.arena.width + x
    owned = state.owner.take(squares) == seat + 1
    counts = owned & is_last_for_square(squares)
    flawed = np.flatnonzero(~counts | (directions > Direction.WEST.value))
    rejections = islice(_rejections(orders, flawed, owned, counts), REJECTIONS_LISTED_MAX)
    # The cast takes a direction modulo 256, as the contest's engine did.
    return Judgement(squares[counts], directions[counts].astype(np.uint8), tuple(rejections))


def flawless_squares(state: State, seat: int, orders: Orders) -> NDArray[np.int64] | None:
    """Return each order's square if all are legal and none replaces another, which is quick to tell."""
    columns = orders.T.copy()
    x_max, y_max, direction_max = np.maximum.reduce(columns.view(np.uint64), 1).tolist()  # -1 is huge.
    height, width = state.owner.shape
    if x_max >= width or y_max >= height or direction_max > Direction.WEST:
        return None
    squares: NDArray[np.int64] = columns[1] * width + columns[0]
    ordered = np.zeros(state.owner.size, dtype=np.bool_)
    ordered[squares] = True
    return squares if np.count_nonzero(ordered & (state.owner.ravel() == seat + 1)) == len(squares) else None


def count_on_board(orders: Orders, width: int, height: int) -> int:
    """Count the orders before the first that is off the board, where the engine stops reading."""
    off_board = np.flatnonzero((orders[:, 0] >= width) | (orders[:, 1] >= height))
    return int(off_board[0]) if len(off_board) else len(orders)


def is_last_for_square(squares: NDArray[np.int64]) -> Mask:
    places = np.arange(len(squares))
    last_place = np.zeros(squares.max(initial=0) + 1, dtype=places.dtype)
    np.maximum.at(last_place, squares, places)
    is_last: Mask = last_place[squares] == places
    return is_last


def _rejections(orders: Orders, flawed: NDArray[np.intp], owned: Mask, counts: Mask) -> Iterator[Rejection]:
    for index in flawed.tolist():
        x, y, direction = orders[index].tolist()
        if not owned[index]:
            reason = f"({x}, {y}) is not yours"
        elif not counts[index]:
            reason = f"A later order for ({x}, {y}) replaces this one"
        elif direction % 256 <= Direction.WEST:
            reason = f"Direction {direction} is not 0 to 4; it counts as {direction % 256}"
        else:
            reason = f"Direction {direction} is not 0 to 4; the piece on ({x}, {y}) neither moves nor grows"
        yield Rejection(index=index, reason=reason)
    if (read := len(owned)) < len(orders):
        x, y, _ = orders[read].tolist()
        flaw = "A number is too large" if ORDER_NUMBER_MAX in (x, y) else f"({x}, {y}) is off the board"
        yield Rejection(index=read, reason=f"{flaw}, so this order and all after it are dropped")
