"""A seat's orders as a letter for each of its ants, which is how a log keeps them if it can."""

import re

import numpy as np

from turnyard_rules.ants.geometry import STAYED, spell, unspell
from turnyard_rules.ants.state import State
from turnyard_rules.errors import BadInput
from turnyard_rules.turns import Orders


def abbreviate(state: State, seat: int, orders: Orders) -> str | None:
    """Return the letters, if the orders are for the seat's own ants, one each, in reading order."""
    cols, squares = state.arena.torus.cols, state.ant_squares[state.ant_seats == seat]
    row, col, direction = orders.T
    wanted = row * cols + col
    ants = squares.searchsorted(wanted)
    if not len(ants) or ants[-1] == len(squares) or np.count_nonzero(ants[1:] <= ants[:-1]):
        return None
    if np.count_nonzero((squares[ants] != wanted) | (col < 0) | (col >= cols) | (direction != direction & 3)):
        return None
    moves = np.full(len(squares), STAYED)
    moves[ants] = direction
    return spell(moves)


def expand(state: State, seat: int, text: str) -> Orders:
    squares = state.ant_squares[state.ant_seats == seat]
    if len(text) != len(squares) or not re.fullmatch("[nesw-]*", text):
        raise BadInput(
            f"the orders of seat {seat} are not one of n e s w - for each of its {len(squares)} ants"
        )
    moves = unspell(text)
    ordered = moves != STAYED
    return state.arena.torus.table(squares[ordered], moves[ordered])
