"""All that a seat knows, as a Python bot is given it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from turnyard_protocol.tables import Table
from turnyard_rules.ants.geometry import MOVE_OFFSETS, Direction, Square, Torus
from turnyard_rules.ants.view import Briefing, View
from turnyard_rules.arrays import Mask, read_only
from turnyard_rules.torus import UNREACHABLE, gap, walking_distances

NEVER = -1


class Piece(NamedTuple):
    """An ant or a hill. Owner 0 is the bot itself; the others are numbered as it meets them."""

    square: Square
    owner: int


@dataclass(frozen=True, eq=False)
class Board:
    """What a seat sees and remembers. Index a grid with a square: `board.water[square]`."""

    briefing: Briefing
    view: View
    """The latest message, with its lists as arrays."""
    water: Mask
    """All water seen so far."""
    last_seen: Table
    """For each square, the `turn` in which it was last in sight, or -1."""
    hills: tuple[Piece, ...]
    """The hills that stood when their squares were last in sight."""

    @property
    def turn(self) -> int:
        """The number of turns played."""
        return self.view.turn

    @property
    def turns_left(self) -> int:
        """The turns until the limit, this one included."""
        return self.briefing.turns - self.turn

    @cached_property
    def visible(self) -> Mask:
        return read_only(self.last_seen == self.turn)

    @cached_property
    def explored(self) -> Mask:
        return read_only(self.last_seen != NEVER)

    @cached_property
    def my_ants(self) -> tuple[Square, ...]:
        return tuple(Square(row, col) for row, col, owner in self.view.ants.tolist() if owner == 0)

    @cached_property
    def enemy_ants(self) -> tuple[Piece, ...]:
        """Those in sight."""
        return _pieces(self.view.ants[self.view.ants[:, 2] != 0])

    @cached_property
    def dead_ants(self) -> tuple[Piece, ...]:
        """Those that died in the last turn: the ones in sight, and all of the bot's own."""
        return _pieces(self.view.dead)

    @cached_property
    def food(self) -> tuple[Square, ...]:
        """The food in sight."""
        return tuple(map(Square._make, self.view.food.tolist()))

    @cached_property
    def my_hills(self) -> tuple[Square, ...]:
        return tuple(hill.square for hill in self.hills if hill.owner == 0)

    @cached_property
    def enemy_hills(self) -> tuple[Piece, ...]:
        return tuple(hill for hill in self.hills if hill.owner != 0)

    @cached_property
    def passable(self) -> Mask:
        """Where an ant may be sent: the squares without known water or food."""
        return read_only(~self.water & ~self.mask(self.food))

    def neighbour(self, square: Square, direction: Direction) -> Square:
        down, right = MOVE_OFFSETS[direction]
        return Square((square[0] + down) % self.briefing.rows, (square[1] + right) % self.briefing.cols)

    def exits(self, square: Square) -> dict[Direction, Square]:
        """Return the directions in which an ant may be sent from a square, and where each leads."""
        targets = ((direction, self.neighbour(square, direction)) for direction in _DIRECTIONS)
        return {direction: target for direction, target in targets if self.passable[target]}

    def distance2(self, a: Square, b: Square) -> int:
        """Return the squared distance the short way round, which is what the radii measure."""
        return int(gap(a[0], b[0], self.briefing.rows) ** 2 + gap(a[1], b[1], self.briefing.cols) ** 2)

    def mask(self, squares: Iterable[Square]) -> Mask:
        """Return a grid that is true on these squares."""
        mask = np.zeros(self.water.shape, np.bool_)
        for square in squares:
            mask[square] = True
        return mask

    def steps_to(self, goals: Mask, most: int = UNREACHABLE) -> Table:
        """Return a grid of the steps round known water to the nearest goal; `UNREACHABLE` beyond `most`."""
        return walking_distances(goals, ~self.water, most)


_DIRECTIONS = tuple(Direction)


def learn(briefing: Briefing, board: Board | None, view: View) -> Board:
    torus = Torus(briefing.rows, briefing.cols)
    row, col, _ = view.ants[view.ants[:, 2] == 0].T
    visible = torus.spread(torus.mask(torus.square(row, col)), briefing.viewradius2).reshape(torus.shape)
    water = board.water.copy() if board else np.zeros(torus.shape, np.bool_)
    water[view.water[:, 0], view.water[:, 1]] = True
    last_seen = np.where(visible, np.int32(view.turn), board.last_seen if board else NEVER)
    remembered = [hill for hill in board.hills if not visible[hill.square]] if board else []
    hills = tuple(sorted([*remembered, *_pieces(view.hills)]))
    return Board(briefing, view, read_only(water), read_only(last_seen), hills)


def _pieces(rows: Table) -> tuple[Piece, ...]:
    return tuple(Piece(Square(row, col), owner) for row, col, owner in rows.tolist())
