"""Who sees what in a position, and what each seat calls the others.

A state holds what the seats knew before it. What they learn from it is worked out here, once for
all seats, and the next turn stores that in its state. So writing a view changes nothing.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from turnyard_protocol.tables import Table

if TYPE_CHECKING:
    from turnyard_rules.ants.state import State

UNMET = -1


class Sight(NamedTuple):
    """The first six hold, for each thing of their kind, the set of seats that are shown it."""

    squares: Table
    new_water: Table
    hills: Table
    ants: Table
    food: Table
    dead: Table
    numbers_by_ants: Table
    """The owner numbers once the living ants are seen. A closing message lists only these."""
    owner_numbers: Table
    """The same once the hills and the dead are seen too."""


def look(state: "State") -> Sight:
    arena = state.arena
    bits = arena.seat_bits
    squares = arena.torus.spread(state.occupants, arena.settings.viewradius2) & state.audience
    hills = squares[arena.hill_squares] * state.hills_standing
    if (survivor := state.lone_survivor) is not None:  # Its bonus has taken the others' hills.
        hills[arena.hill_seats != survivor] &= ~bits[survivor]
    ants = squares[state.ant_squares]
    dead = squares[state.dead_squares] | (bits.take(state.dead_seats) & state.audience)
    by_ants = _introduce(state.owner_numbers, bits, ants, state.ant_seats)
    numbers = _introduce(
        by_ants, bits, np.concatenate((hills, dead)), np.concatenate((arena.hill_seats, state.dead_seats))
    )
    new_water = squares.take(arena.water_squares) & ~state.water_told
    return Sight(squares, new_water, hills, ants, squares[state.food], dead, by_ants, numbers)


def _introduce(numbers: Table, bits: Table, watchers: Table, owners: Table) -> Table:
    """Give each owner the next free number of every seat that now sees it for the first time."""
    strangers_to = bits.dot(numbers == UNMET)
    first_sights = (watchers & strangers_to.take(owners)).nonzero()[0]
    if not len(first_sights):
        return numbers
    numbers = numbers.copy()
    for thing in first_sights:
        meeting = (bits & watchers[thing] > 0) & (numbers[:, owners[thing]] == UNMET)
        numbers[meeting, owners[thing]] = numbers[meeting].max(axis=1) + 1
    return numbers
