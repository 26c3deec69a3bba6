"""The position as a Python bot sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from turnyard_protocol.tables import Table
from turnyard_rules.arrays import read_only
from turnyard_rules.halite3.orders import DIRECTIONS, Action
from turnyard_rules.halite3.settings import Settings
from turnyard_rules.halite3.state import STEPS
from turnyard_rules.halite3.view import Briefing, View
from turnyard_rules.torus import gap


class Cell(NamedTuple):
    x: int
    y: int


class Ship(NamedTuple):
    id: int
    owner: int
    cell: Cell
    cargo: int
    inspired: bool


class Dropoff(NamedTuple):
    id: int
    owner: int
    cell: Cell


@dataclass(frozen=True, eq=False)
class Board:
    """All that there is to know before a turn."""

    briefing: Briefing
    view: View
    halite: Table
    """Read-only, by y and then x."""

    @property
    def seat(self) -> int:
        return self.briefing.seat

    @property
    def settings(self) -> Settings:
        return self.briefing.settings

    @property
    def width(self) -> int:
        return self.briefing.width

    @property
    def height(self) -> int:
        return self.briefing.height

    @property
    def turn(self) -> int:
        """The number of turns played."""
        return self.view.turn

    @property
    def turns_left(self) -> int:
        """The turns until the limit, this one included."""
        return self.briefing.turn_limit - self.turn

    @property
    def banks(self) -> tuple[int, ...]:
        return self.view.banks

    @property
    def my_bank(self) -> int:
        return self.banks[self.seat]

    @property
    def can_spawn(self) -> bool:
        """Whether the bank pays for a ship."""
        return self.my_bank >= self.settings.new_entity_energy_cost

    @cached_property
    def ships(self) -> tuple[Ship, ...]:
        """Every seat's ships, oldest first."""
        rows = self.view.ships.tolist()
        return tuple(
            Ship(ship, owner, Cell(x, y), cargo, bool(flag)) for ship, owner, x, y, cargo, flag in rows
        )

    @cached_property
    def my_ships(self) -> tuple[Ship, ...]:
        return tuple(ship for ship in self.ships if ship.owner == self.seat)

    @cached_property
    def enemy_ships(self) -> tuple[Ship, ...]:
        return tuple(ship for ship in self.ships if ship.owner != self.seat)

    @cached_property
    def shipyards(self) -> tuple[Cell, ...]:
        """By seat."""
        return tuple(map(Cell._make, self.briefing.shipyards.tolist()))

    @property
    def my_shipyard(self) -> Cell:
        return self.shipyards[self.seat]

    @cached_property
    def dropoffs(self) -> tuple[Dropoff, ...]:
        """Every seat's dropoffs, oldest first."""
        return tuple(
            Dropoff(dropoff, owner, Cell(x, y)) for dropoff, owner, x, y in self.view.dropoffs.tolist()
        )

    @cached_property
    def my_structures(self) -> tuple[Cell, ...]:
        """Where this seat's ships unload: its shipyard, then its dropoffs."""
        return tuple(cell for cell, owner in self._structure_owners.items() if owner == self.seat)

    def halite_at(self, cell: Cell) -> int:
        return int(self.halite.item(cell[1], cell[0]))

    def ship_at(self, cell: Cell) -> Ship | None:
        return self._ships_by_cell.get(cell)

    def structure_owner(self, cell: Cell) -> int | None:
        """Return the seat whose shipyard or dropoff is there, if any."""
        return self._structure_owners.get(cell)

    def destination(self, cell: Cell, direction: Action) -> Cell:
        dx, dy = STEPS[direction]
        return Cell((cell[0] + dx) % self.width, (cell[1] + dy) % self.height)

    def distance(self, start: Cell, goal: Cell) -> int:
        return int(gap(start[0], goal[0], self.width) + gap(start[1], goal[1], self.height))

    def directions_towards(self, start: Cell, goal: Cell) -> list[Action]:
        """Return every direction that leads nearer to the goal."""
        far = self.distance(start, goal)
        return [way for way in DIRECTIONS if self.distance(self.destination(start, way), goal) < far]

    def move_cost(self, ship: Ship) -> int:
        """Return the cargo that the ship must give up to leave its cell."""
        ratio = self.settings.inspired_move_cost_ratio if ship.inspired else self.settings.move_cost_ratio
        return self.halite_at(ship.cell) // ratio

    def can_move(self, ship: Ship) -> bool:
        return ship.cargo >= self.move_cost(ship)

    def convert_cost(self, ship: Ship) -> int:
        """Return what the bank must hold for the ship to become a dropoff."""
        return max(0, self.settings.dropoff_cost - ship.cargo - self.halite_at(ship.cell))

    def can_convert(self, ship: Ship) -> bool:
        """Say whether converting is legal, if the seat buys nothing else this turn."""
        return self.structure_owner(ship.cell) is None and self.convert_cost(ship) <= self.my_bank

    @cached_property
    def _ships_by_cell(self) -> dict[Cell, Ship]:
        return {ship.cell: ship for ship in self.ships}

    @cached_property
    def _structure_owners(self) -> dict[Cell, int]:
        shipyards = {cell: seat for seat, cell in enumerate(self.shipyards)}
        return shipyards | {dropoff.cell: dropoff.owner for dropoff in self.dropoffs}


def learn(briefing: Briefing, board: Board | None, view: View) -> Board:
    halite = (briefing.halite if board is None else board.halite).copy()
    xs, ys, amounts = view.cells.T
    halite[ys, xs] = amounts
    return Board(briefing, view, read_only(halite))
