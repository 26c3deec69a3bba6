"""Halite III: ships mine a wrapping sea and carry the halite home. See docs/games/halite3.md."""

from turnyard_rules.halite3.board import Board, Cell, Dropoff, Ship
from turnyard_rules.halite3.game import GAME
from turnyard_rules.halite3.orders import DIRECTIONS, Action, Order
from turnyard_rules.halite3.settings import Settings

__all__ = ["DIRECTIONS", "GAME", "Action", "Board", "Cell", "Dropoff", "Order", "Settings", "Ship"]
