"""The board as a Python bot sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnyard_protocol.tables import Table
from turnyard_rules.arrays import Mask, read_only
from turnyard_rules.halite1.grids import NEUTRAL, STEPS, shifted
from turnyard_rules.halite1.orders import CARDINALS, Direction, Move
from turnyard_rules.halite1.view import Briefing, View
from turnyard_rules.torus import gap, walking_distances


class Square(NamedTuple):
    x: int
    y: int
    owner: int
    """A player's tag, or `NEUTRAL`."""
    strength: int
    production: int

    def move(self, direction: int) -> Move:
        """Return the order that sends this square's piece that way."""
        return Move(self.x, self.y, direction)


@dataclass(frozen=True, eq=False)
class Board:
    """All that a seat knows. The grids are read-only, and indexed by y and then x."""

    briefing: Briefing
    turn: int
    """The number of turns played."""
    production: NDArray[np.int64]
    owner: NDArray[np.int64]
    strength: NDArray[np.int64]
    territory: tuple[int, ...]
    """By seat, which is the tag less 1."""
    territory_sums: tuple[int, ...]

    @property
    def my_tag(self) -> int:
        return self.briefing.tag

    @property
    def width(self) -> int:
        return self.briefing.width

    @property
    def height(self) -> int:
        return self.briefing.height

    @property
    def turns_left(self) -> int:
        """The turns up to the limit, counting the one being asked for."""
        return self.briefing.max_turns - self.turn

    @cached_property
    def mine(self) -> Mask:
        return read_only(self.owner == self.my_tag)

    @cached_property
    def hostile(self) -> Mask:
        return read_only((self.owner != NEUTRAL) & ~self.mine)

    @cached_property
    def my_pieces(self) -> tuple[Square, ...]:
        return self.squares(self.mine)

    @cached_property
    def enemy_pieces(self) -> tuple[Square, ...]:
        return self.squares(self.hostile)

    def squares(self, where: Mask) -> tuple[Square, ...]:
        """List the squares that a mask picks, in reading order."""
        y, x = np.nonzero(where)
        columns = (x, y, self.owner[y, x], self.strength[y, x], self.production[y, x])
        return tuple(map(Square, *(column.tolist() for column in columns)))

    def at(self, x: int, y: int) -> Square:
        """Return a square. The coordinates wrap."""
        x, y = x % self.width, y % self.height
        return Square(x, y, self.owner.item(y, x), self.strength.item(y, x), self.production.item(y, x))

    def neighbour(self, square: Square, direction: int) -> Square:
        dx, dy = STEPS[direction]
        return self.at(square.x + dx, square.y + dy)

    def neighbours(self, square: Square) -> dict[Direction, Square]:
        return {direction: self.neighbour(square, direction) for direction in CARDINALS}

    def distance(self, a: Square, b: Square) -> int:
        return int(gap(a.x, b.x, self.width) + gap(a.y, b.y, self.height))

    def steps_to(self, targets: Mask) -> NDArray[np.int32]:
        """Return each square's distance from the nearest one that a mask picks; 2**30 if it picks none."""
        return walking_distances(targets, np.ones_like(targets))

    @staticmethod
    def around(grid: NDArray[Any]) -> NDArray[Any]:
        """Look every way at once: `around(grid)[direction, y, x]` is the value one step from (x, y)."""
        return shifted(grid)


def learn(briefing: Briefing, view: View) -> Board:
    production, owner, strength = map(_widened, (briefing.production, view.owner, view.strength))
    return Board(briefing, view.turn, production, owner, strength, view.territory, view.territory_sums)


def _widened(grid: Table) -> NDArray[np.int64]:
    # The state's own bytes would silently wrap in a bot's arithmetic.
    return read_only(grid.astype(np.int64))
