"""Geometry for many ants at once. A square is one number, `row * cols + col`, and a grid is flat."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from turnyard_rules.ants import Board, Square
from turnyard_rules.torus import gap

Squares = NDArray[np.intp]
Grid = NDArray[Any]

STAY = 4
"""The fifth way to go, after the four directions."""


class Chart:
    """One turn's board, in numbered squares."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self.rows, self.cols = board.water.shape
        self.ants = self.number(board.my_ants)
        self.hills = self.number(board.my_hills)
        self.enemies = self.number(ant.square for ant in board.enemy_ants)
        self.enemy_hills = self.number(hill.square for hill in board.enemy_hills)
        self.passable = board.passable.ravel()
        self.ways = _ways(self.rows, self.cols)
        """For each square, where north, east, south, west and `STAY` lead."""

    def number(self, squares: Iterable[Square]) -> Squares:
        return np.array([row * self.cols + col for row, col in squares], np.intp)

    def count(self, squares: Squares) -> Grid:
        """Return a grid of how often each square is listed."""
        return np.bincount(squares.ravel(), minlength=self.rows * self.cols)

    def mask(self, squares: Squares) -> Grid:
        return self.count(squares) > 0

    def around(self, squares: Squares, radius2: int) -> Squares:
        """Return the squares within a squared distance of each of these, along a new last axis."""
        down, right = _disc(self.rows, self.cols, radius2)
        row, col = np.divmod(squares[..., None], self.cols)
        return (row + down) % self.rows * self.cols + (col + right) % self.cols

    def steps_to(self, goals: Grid, most: int) -> Grid:
        """Return a distance field: from every square, the steps to the nearest goal."""
        return self.board.steps_to(goals.reshape(self.rows, self.cols), most).ravel()

    def descend(self, steps: Grid, squares: Squares, times: int) -> Squares:
        """Walk from each square down a distance field, stopping at the goal."""
        walkers = np.arange(len(squares))
        for _ in range(times):
            ahead = self.ways[squares]
            squares = ahead[walkers, steps[ahead].argmin(axis=1)]
        return squares


@cache
def _ways(rows: int, cols: int) -> Squares:
    here = np.arange(rows * cols).reshape(rows, cols)
    ways = [np.roll(here, 1, 0), np.roll(here, -1, 1), np.roll(here, -1, 0), np.roll(here, 1, 1), here]
    return np.stack(ways, axis=-1).reshape(-1, len(ways))


@cache
def _disc(rows: int, cols: int, radius2: int) -> tuple[Squares, ...]:
    down, right = np.ogrid[:rows, :cols]
    return np.nonzero(gap(down, 0, rows) ** 2 + gap(right, 0, cols) ** 2 <= radius2)
