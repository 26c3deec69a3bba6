"""Connect Four: drop discs into columns, and be the first to have four in a line."""

from dataclasses import dataclass
from itertools import product

from turnyard_rules.dice import Dice
from turnyard_rules.turn_based import TurnBasedGame

ROWS, COLUMNS, DISCS = 6, 7, "XO"


@dataclass
class State:
    grid: list[list[str]]
    """Top row first. Seat 0 is X, seat 1 is O, and a dot is empty."""
    to_move: int


class Rules(TurnBasedGame[State, int]):
    name = "connect-four"
    title = "Connect Four"
    rules_text = """
    Two seats take turns to drop a disc into one of 7 columns, each of which holds 6. The first to have
    four in a row, a column or a diagonal wins. If the grid fills up before that, the match is a draw.

    - `grid` has the top row first. Seat 0 is `X`, seat 1 is `O`, and a dot is empty.
    - A move is the number of a column, from 0.
    """
    state_type = State
    move_type = int  # A column, from 0.
    seat_marks = DISCS

    def start(self, settings: object, seats: int, dice: Dice) -> State:
        return State([["."] * COLUMNS for _ in range(ROWS)], to_move=0)

    def mover(self, state: State) -> int:
        return state.to_move

    def moves(self, state: State) -> list[int]:
        return [column for column in range(COLUMNS) if state.grid[0][column] == "."]

    def play(self, state: State, move: int, dice: Dice) -> State:
        row = max(row for row in range(ROWS) if state.grid[row][move] == ".")
        state.grid[row][move] = DISCS[state.to_move]
        state.to_move = 1 - state.to_move
        return state

    def scores(self, state: State) -> list[int] | None:
        wins = [int(has_four(state.grid, disc)) for disc in DISCS]
        return wins if any(wins) or not self.moves(state) else None


def has_four(grid: list[list[str]], disc: str) -> bool:
    own = {(x, y) for x, y in product(range(COLUMNS), range(ROWS)) if grid[y][x] == disc}
    lines = product(own, [(1, 0), (0, 1), (1, 1), (1, -1)])
    return any(all((x + n * dx, y + n * dy) in own for n in range(4)) for (x, y), (dx, dy) in lines)


GAME = Rules()
