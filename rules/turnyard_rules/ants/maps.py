"""The map, and the contest's map files."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from turnyard_protocol.limits import SEATS_MAX, SEATS_MIN
from turnyard_protocol.tables import SIDE_MAX, Table
from turnyard_rules.ants.geometry import Squares
from turnyard_rules.errors import BadInput, quoted
from turnyard_rules.game import GameMap
from turnyard_rules.text import meaningful_lines, read_integer

SIDE_MIN = 3  # Below it, opposite directions lead to the same square.
HILLS_MAX = 32  # For each seat. It bounds the search for symmetries.

LAND, WATER, FOOD = ".", "%", "*"
HILLS, ANTS, ANTS_ON_HILLS = "0123456789", "abcdefghij", "ABCDEFGHIJ"

_HEADERS = {"rows": (SIDE_MIN, SIDE_MAX), "cols": (SIDE_MIN, SIDE_MAX), "players": (SEATS_MIN, SEATS_MAX)}

GridRow = Annotated[str, Field(min_length=SIDE_MIN, max_length=SIDE_MAX)]


class Map(GameMap):
    grid: Annotated[tuple[GridRow, ...], Field(min_length=SIDE_MIN, max_length=SIDE_MAX)]
    """Row by row: `.` land, `%` water, `*` food, `0` a hill, `a` an ant, `A` an ant on its hill."""

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        for number, row in enumerate(self.grid):
            if problem := _row_problem(row, len(self.grid[0]), self.seats):
                raise ValueError(f"In row {number}, {problem}")
        if np.bincount(self.find(HILLS, ANTS_ON_HILLS)[1], minlength=1).max() > HILLS_MAX:
            raise ValueError(f"A seat may have at most {HILLS_MAX} hills")
        return self

    @property
    def size(self) -> str:
        return f"{len(self.grid[0])}x{len(self.grid)}"

    def find(self, *alphabets: str) -> tuple[Squares, Table]:
        """Return the squares that hold a letter of these alphabets, and that letter's place in its own."""
        places = np.full(128, -1, np.int8)
        for alphabet in alphabets:
            places[list(alphabet.encode())] = range(len(alphabet))
        found = places[np.frombuffer("".join(self.grid).encode(), np.uint8)]
        squares = np.flatnonzero(found >= 0).astype(np.int64)
        return squares, found[squares]


def paint(shape: tuple[int, int], *layers: tuple[str, Table, Table | int]) -> tuple[str, ...]:
    """Draw a grid of land. Each layer is an alphabet, squares, and the place of each one's letter."""
    rows, cols = shape
    letters = np.full(rows * cols, ord(LAND), np.uint8)
    for alphabet, squares, places in layers:
        letters[squares] = np.frombuffer(alphabet.encode(), np.uint8)[places]
    return tuple(row.tobytes().decode() for row in letters.reshape(shape))


def read_map(text: str) -> Map:
    headers: dict[str, int] = {}
    rows: list[tuple[int, str]] = []
    for line, (word, *values) in meaningful_lines(text):
        key = word.lower()
        if key == "m":
            rows.append((line, " ".join(values)))
        elif key in _HEADERS:
            number = read_integer(" ".join(values), key, *_HEADERS[key], line=line)
            if headers.setdefault(key, number) != number:
                raise BadInput(f"{key} was given as {headers[key]} before; keep one of the two", line=line)
    for key in _HEADERS:
        if key not in headers:
            raise BadInput(f"an Ants map needs a line '{key} N'")
    for count, (line, row) in enumerate(rows):
        if count == headers["rows"]:
            raise BadInput(f"this row is one more than the {count} announced", line=line)
        if problem := _row_problem(row, headers["cols"], headers["players"]):
            raise BadInput(problem, line=line)
    if len(rows) < headers["rows"]:
        raise BadInput(f"{headers['rows']} rows are announced, but only {len(rows)} lines start with 'm '")
    grid = tuple(row for _, row in rows)
    _check_seats("".join(grid), headers["players"])
    return Map(seats=headers["players"], grid=grid)


def write_map(game_map: Map) -> str:
    header = f"rows {len(game_map.grid)}\ncols {len(game_map.grid[0])}\nplayers {game_map.seats}\n"
    return header + "".join(f"m {row}\n" for row in game_map.grid)


def _row_problem(row: str, cols: int, seats: int) -> str | None:
    allowed = LAND + WATER + FOOD + HILLS[:seats] + ANTS[:seats] + ANTS_ON_HILLS[:seats]
    if stray := row.lstrip(allowed)[:1]:
        where = f"{quoted(stray)} in column {row.index(stray)}"
        if stray in HILLS + ANTS + ANTS_ON_HILLS:
            return f"{where} belongs to none of the {seats} players, who count from 0, a and A"
        return f"{where} is not one of . % * 0-9 a-j A-J"
    return None if len(row) == cols else f"the row has {len(row)} squares instead of {cols}"


def _check_seats(letters: str, seats: int) -> None:
    for seat in range(seats):
        hills = letters.count(HILLS[seat]) + letters.count(ANTS_ON_HILLS[seat])
        if hills > HILLS_MAX:
            raise BadInput(f"player {seat} has {hills} hills, but may have at most {HILLS_MAX}")
        if not hills and ANTS[seat] not in letters:
            raise BadInput(f"player {seat} has neither a hill nor an ant; put a {seat} on the map")
