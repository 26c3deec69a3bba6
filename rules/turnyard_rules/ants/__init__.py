"""Ants, the game of the Google AI Challenge of autumn 2011. docs/games/ants.md has the rules."""

from turnyard_rules.ants.board import Board, Piece
from turnyard_rules.ants.game import GAME
from turnyard_rules.ants.geometry import Direction, Square
from turnyard_rules.ants.orders import Move

__all__ = ["GAME", "Board", "Direction", "Move", "Piece", "Square"]
