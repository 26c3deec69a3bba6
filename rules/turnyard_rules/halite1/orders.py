"""The order, and what the rules make of the seats' lists of them."""

from collections.abc import Iterator, Sequence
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


class Ruling(NamedTuple):
    """What comes of all seats' orders."""

    moves: ByteGrid
    """The direction for the piece on each square."""
    rejected: Sequence[Sequence[Rejection]]
    at_fault: list[bool]
    """The seats that are to be ejected."""


def judge(state: State, plays: Sequence[Play]) -> Ruling:
    moves = np.zeros(state.owner.shape, dtype=np.uint8)
    at_fault = [play.fault is not None for play in plays]
    heard = [play.orders[:0] if play.fault else play.orders for play in plays]
    rejected: list[Sequence[Rejection]] = [()] * len(plays)
    if not _enter_if_flawless(state, heard, moves):
        for seat, orders in enumerate(heard):
            if orders.min(initial=0) < 0:  # In the contest's text, a minus sign is a forbidden character.
                culprit = int((orders < 0).any(axis=1).argmax())
                reason = "A negative number in an order ejects the seat"
                rejected[seat], at_fault[seat] = [Rejection(index=culprit, reason=reason)], True
            else:
                rejected[seat] = _enter_with_care(state, seat, orders, moves)
    return Ruling(moves, rejected, at_fault)


def _enter_if_flawless(state: State, orders: Sequence[Orders], moves: ByteGrid) -> bool:
    """Enter all seats' orders at once, if all are legal and none replaces another."""
    columns = np.concatenate(orders).T.copy()
    unsigned = columns.view(np.uint64)  # So that -1 is huge.
    x_max, y_max, direction_max = np.maximum.reduce(unsigned, 1, initial=0).tolist()
    height, width = moves.shape
    if x_max >= width or y_max >= height or direction_max > Direction.WEST:
        return False
    squares = columns[1] * width + columns[0]
    claimed = state.arena.unclaimed.copy()
    claimed[squares] = state.arena.tags.repeat([len(own) for own in orders])
    if np.count_nonzero(claimed == state.owner.ravel()) < len(squares):
        return False
    moves.ravel()[squares] = columns[2].astype(np.uint8)
    return True


def _enter_with_care(state: State, seat: int, orders: Orders, moves: ByteGrid) -> list[Rejection]:
    """Enter those of a seat's orders that count, and reject the others."""
    x, y, directions = orders[: count_on_board(orders, state.arena.width, state.arena.height)].T
    squares = y * state.arena.width + x
    owned = state.owner.take(squares) == seat + 1
    counts = owned & is_last_for_square(squares)
    # The cast takes a direction modulo 256, as the contest's engine did.
    moves.put(squares[counts], directions[counts].astype(np.uint8))
    flawed = np.flatnonzero(~counts | (directions > Direction.WEST.value))
    return list(islice(_rejections(orders, flawed, owned, counts), REJECTIONS_LISTED_MAX))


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
