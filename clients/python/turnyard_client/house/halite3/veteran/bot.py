"""One turn: give every ship a purpose and a goal, steer them all, and spend what is left."""

from collections.abc import Iterator

from turnyard_client import Bot
from turnyard_client.house.halite3.veteran.chart import Chart
from turnyard_client.house.halite3.veteran.combat import rammings
from turnyard_client.house.halite3.veteran.economy import choose_site, wants_ship
from turnyard_client.house.halite3.veteran.mining import assign_cells
from turnyard_client.house.halite3.veteran.plans import Plan, Purpose
from turnyard_client.house.halite3.veteran.traffic import steer
from turnyard_rules.halite3 import Action, Board, Cell, Order, Ship

FULL = 0.95
"""A ship turns home with this share of a full load."""
NOTES_MAX = 40


class Veteran(Bot[Board, Order]):
    """Mines where a load fills soonest, follows the halite with dropoffs, and rams where it is stronger."""

    game = "halite3"

    def __init__(self) -> None:
        self.returning: set[int] = set()
        self.site: Cell | None = None
        """Where the next dropoff will stand."""

    def play(self, board: Board) -> Iterator[Order]:
        chart, ships, bank = Chart(board), list(board.my_ships), board.my_bank
        self.site = choose_site(chart, self.site)
        builder = board.ship_at(self.site) if self.site else None
        if builder in ships and builder and board.can_convert(builder):
            yield Order.convert(builder.id)
            ships.remove(builder)
        plans = self.plan(chart, ships)
        closing = board.turns_left <= margin(board) + 2
        steps = steer(chart, plans, shared=board.my_structures if closing else ())
        yield from (Order.move(step.ship.id, step.way) for step in steps if step.way != Action.STAY)

        if self.site:
            bank -= (
                board.convert_cost(builder)
                if builder
                else board.settings.dropoff_cost - board.settings.max_energy * FULL
            )
        clear = all(step.cell != board.my_shipyard for step in steps)
        if clear and bank >= board.settings.new_entity_energy_cost and wants_ship(board):
            yield Order.spawn()
        if self.notes is not None:
            self.explain(plans)

    def plan(self, chart: Chart, ships: list[Ship]) -> list[Plan]:
        board = chart.board
        homes = [*board.my_structures, *([self.site] if self.site else [])]
        to_home = chart.distances_to_nearest(homes)
        affordable = board.my_bank + board.settings.max_energy * 1.5 >= board.settings.dropoff_cost
        ports = homes if affordable else board.my_structures

        plans = {ship: Plan(Purpose.STUCK, ship, ship.cell) for ship in ships if not board.can_move(ship)}
        plans |= {plan.ship: plan for plan in rammings(chart, [s for s in ships if s not in plans])}
        for ship in ships:
            if ship.cell in board.my_structures or ship.cargo < board.settings.max_energy * 0.4:
                self.returning.discard(ship.id)
            late = board.turns_left <= to_home.item(ship.cell.y, ship.cell.x) + margin(board)
            if late or ship.cargo >= FULL * board.settings.max_energy:
                self.returning.add(ship.id)
            if ship.id in self.returning and ship not in plans:
                plans[ship] = Plan(
                    Purpose.RETURN, ship, min(ports, key=lambda port: board.distance(ship.cell, port))
                )
        return [*plans.values(), *assign_cells(chart, [s for s in ships if s not in plans], to_home)]

    def explain(self, plans: list[Plan]) -> None:
        if self.site:
            self.note("Next dropoff", x=self.site.x, y=self.site.y, colour="gold")
        for purpose, ship, goal in sorted(plans)[:NOTES_MAX]:
            self.note(f"{purpose.name.capitalize()}: ({goal.x}, {goal.y})", unit=ship.id)


def margin(board: Board) -> int:
    """Return the turns to allow for the last queue. A structure takes in four ships a turn."""
    return 3 + len(board.my_ships) // (4 * len(board.my_structures))
