"""Turns plans into moves, so that no two of our ships end in one cell."""

from collections import deque
from collections.abc import Container
from typing import NamedTuple

from turnyard_client.house.halite3.veteran.chart import Chart
from turnyard_client.house.halite3.veteran.combat import Dangers
from turnyard_client.house.halite3.veteran.plans import Plan, Purpose
from turnyard_rules.halite3 import DIRECTIONS, Action, Cell, Ship


class Step(NamedTuple):
    ship: Ship
    way: Action
    cell: Cell


def wishes(chart: Chart, dangers: Dangers, plan: Plan) -> list[Step]:
    """List a ship's steps, the best first: safe ones, then those that gain ground, then over poor cells."""
    board, ship = chart.board, plan.ship
    if plan.purpose == Purpose.STUCK:
        return []
    to_goal = chart.distances(plan.goal)

    def drawbacks(step: Step) -> tuple[bool, float, int]:
        unsafe = plan.purpose != Purpose.RAM and dangers.threaten(ship, step.cell)
        distance = to_goal.item(step.cell.y, step.cell.x)
        if step.way == Action.STAY and plan.purpose == Purpose.MINE and ship.cell in board.my_structures:
            distance += 2  # Others need the cell.
        toll = board.halite_at(step.cell)
        return unsafe, distance, toll if plan.purpose == Purpose.RETURN else -toll

    steps = [Step(ship, way, board.destination(ship.cell, way)) for way in (Action.STAY, *DIRECTIONS)]
    return sorted(steps, key=drawbacks)


def steer(chart: Chart, plans: list[Plan], shared: Container[Cell]) -> list[Step]:
    """Let the ships pick cells in order of right of way. Any number may enter the `shared` cells.

    A ship that finds all its cells taken keeps its own, and the ship that had picked that one picks again.
    """
    dangers = Dangers(chart)
    ranked = sorted(
        plans,
        key=lambda plan: (plan.purpose, chart.distances(plan.goal).item(plan.ship.cell.y, plan.ship.cell.x)),
    )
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
