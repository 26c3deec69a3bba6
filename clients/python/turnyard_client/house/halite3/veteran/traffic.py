"""Turns plans into moves, so that no two of our ships end in one cell."""

from collections import deque
from collections.abc import Container
from typing import NamedTuple

from turnyard_client.house.halite3.veteran.chart import Chart
from turnyard_client.house.halite3.veteran.combat import Dangers
from turnyard_client.house.halite3.veteran.plans import Plan, Purpose
from turnyard_rules.halite3 import DIRECTIONS, Action, Cell, Ship

DETOUR = 2
"""Added to a cell's distance from the goal, this makes a ship prefer a step aside."""


class Step(NamedTuple):
    ship: Ship
    way: Action
    cell: Cell


def wishes(chart: Chart, dangers: Dangers, plan: Plan) -> list[Step]:
    """List a ship's steps, the best first: the safe ones, and of those the nearest to its goal.

    Between equals, a miner takes the richer cell and any other ship the one with the lower toll.
    """
    board, ship = chart.board, plan.ship
    if plan.purpose == Purpose.STUCK:
        return []
    to_goal = chart.distances(plan.goal)

    def is_dead_end(cell: Cell) -> bool:
        """Say whether enemies threaten every way onward. Next to the goal, it is better to wait."""
        distance = to_goal.item(cell.y, cell.x)
        around = (board.destination(cell, way) for way in DIRECTIONS)
        onward = (ahead for ahead in around if to_goal.item(ahead.y, ahead.x) < distance)
        return distance > 1 and all(dangers.threaten(ship, ahead) for ahead in onward)

    def drawbacks(step: Step) -> tuple[bool, float, int]:
        unsafe = plan.purpose != Purpose.RAM and dangers.threaten(ship, step.cell)
        blocks_port = plan.purpose == Purpose.MINE and step.cell == ship.cell in board.my_structures
        detour = DETOUR if blocks_port or is_dead_end(step.cell) else 0
        halite = board.halite_at(step.cell)
        distance = to_goal.item(step.cell.y, step.cell.x) + detour
        return unsafe, distance, -halite if plan.purpose == Purpose.MINE else halite

    steps = [Step(ship, way, board.destination(ship.cell, way)) for way in (Action.STAY, *DIRECTIONS)]
    return sorted(steps, key=drawbacks)


def steer(chart: Chart, dangers: Dangers, plans: list[Plan], shared: Container[Cell]) -> list[Step]:
    """Let the ships pick cells in order of right of way. Any number may enter the `shared` cells.

    A ship that finds all its cells taken keeps its own, and the ship that had picked that one picks again.
    """
    ranked = sorted(plans, key=lambda plan: (plan.purpose, chart.board.distance(plan.ship.cell, plan.goal)))
    options = {plan.ship: wishes(chart, dangers, plan) for plan in ranked}
    waiting = deque(options)
    steps: dict[Ship, Step] = {}
    holders: dict[Cell, Ship] = {}
    while waiting:
        ship = waiting.popleft()
        free = (step for step in options[ship] if step.cell not in holders)
        step = steps[ship] = next(free, Step(ship, Action.STAY, ship.cell))
        if step.cell in holders:
            waiting.appendleft(holders[step.cell])
        if step.cell not in shared:
            holders[step.cell] = ship
    return list(steps.values())
