"""What a ship is out to do."""

from enum import IntEnum
from typing import NamedTuple

from turnyard_rules.halite3 import Cell, Ship


class Purpose(IntEnum):
    """In order of right of way."""

    STUCK = 0
    """It cannot pay the toll to leave its cell."""
    RAM = 1
    FLEE = 2
    RETURN = 3
    MINE = 4


class Plan(NamedTuple):
    purpose: Purpose
    ship: Ship
    goal: Cell
