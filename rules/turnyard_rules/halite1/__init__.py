"""Halite I: pieces grow, spread and fight for territory on a board that wraps."""

from turnyard_rules.halite1.board import Board, Square
from turnyard_rules.halite1.game import GAME
from turnyard_rules.halite1.grids import NEUTRAL, STRENGTH_MAX
from turnyard_rules.halite1.orders import CARDINALS, Direction, Move

__all__ = ["CARDINALS", "GAME", "NEUTRAL", "STRENGTH_MAX", "Board", "Direction", "Move", "Square"]
