"""What a ship is out to do."""

from enum import IntEnum
from typing import NamedTuple

from turnyard_rules.halite3 import Cell, Ship


class Purpose(IntEnum):
    """In order of right of way."""

    STUCK = 0
    RAM = 1
    RETURN = 2
    MINE = 3


class Plan(NamedTuple):
    purpose: Purpose
    ship: Ship
    goal: Cell
