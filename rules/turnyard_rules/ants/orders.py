"""The order, and how a turn's orders are judged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from turnyard_protocol.limits import REJECTIONS_LISTED_MAX
from turnyard_protocol.messages import Rejection
from turnyard_protocol.tables import Table
from turnyard_rules.ants.geometry import STAYED, Direction
from turnyard_rules.ants.state import State
from turnyard_rules.arrays import Mask
from turnyard_rules.turns import Orders


class Move(NamedTuple):
    """Moves the ant at a row and column one square: 0 is north, 1 east, 2 south and 3 west."""

    row: int
    col: int
    direction: Direction


class Ruling(NamedTuple):
    moves: Table
    """For each ant, its accepted direction or `STAYED`."""
    rejected: list[list[Rejection]]
    """For each seat."""
    invalid: Mask
    """For each seat, whether it gave an order that was worse than blocked."""


# In the order of testing. None of them tells a seat anything that it could not see.
_REASONS = (
    "The direction must be 0 (north), 1 (east), 2 (south) or 3 (west), not {2}.",
    "Row {0}, column {1} is outside the map.",
    "You have no ant at row {0}, column {1}.",
    "The ant at row {0}, column {1} already has an order.",
    "Water or food is in the way of the ant at row {0}, column {1}.",
)
_BLOCKED = len(_REASONS) - 1


def judge(state: State, orders: Sequence[Orders]) -> Ruling:
    """Judge every seat's orders together, as one table."""
    arena, torus = state.arena, state.arena.torus
    table, counts = np.concatenate(orders), [len(rows) for rows in orders]
    row, col, direction = table.T
    aimed = direction == direction & 3
    inside = (row >= 0) & (row < torus.rows) & (col >= 0) & (col < torus.cols)
    squares = (row * torus.cols + col) * inside
    owned = state.occupants[squares] == arena.seat_bits.repeat(counts)
    blocked = (arena.water | torus.mask(state.food))[torus.step(squares, direction & 3)]

    # An ant obeys the first of its orders that nothing is wrong with. The spare ant is for empty squares.
    sound = (aimed & inside & owned & ~blocked).nonzero()[0]
    ants, none = state.ant_squares.searchsorted(squares), len(table)
    obeyed = np.full(len(state.ant_squares) + 1, none)
    np.minimum.at(obeyed, ants[sound], sound)
    moves = np.concatenate((direction, [STAYED]))[obeyed[:-1]].astype(np.int8)

    ruling = Ruling(moves, [[] for _ in orders], np.zeros(len(orders), np.bool_))
    if np.count_nonzero(obeyed < none) < len(table):
        repeated = np.arange(len(table)) > obeyed[ants]
        flaws = np.array((~aimed, ~inside, ~owned, repeated, blocked))
        _reject(ruling, orders, np.logical_or.reduce(flaws), flaws.argmax(axis=0))
    return ruling


def _reject(ruling: Ruling, orders: Sequence[Orders], flawed: Mask, first_flaws: Table) -> None:
    end = 0
    for seat, own in enumerate(orders):
        start, end = end, end + len(own)
        if not len(indexes := flawed[start:end].nonzero()[0]):
            continue
        flaws = first_flaws[start:end][indexes].tolist()
        ruling.invalid[seat] = min(flaws) < _BLOCKED
        for index, flaw in zip(indexes[:REJECTIONS_LISTED_MAX].tolist(), flaws, strict=False):
            reason = _REASONS[flaw].format(*own[index].tolist())
            ruling.rejected[seat].append(Rejection(index=index, reason=reason))
