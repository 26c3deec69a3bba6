"""A map and its file, which is the classic set-up text from the first shipyard line on."""

from collections.abc import Iterator
from typing import Annotated, Self, TypeAlias

import numpy as np
from pydantic import model_validator

from turnyard_protocol.limits import SEATS_MAX, SEATS_MIN
from turnyard_protocol.tables import SIDE_MAX, Grid, Rows, Table
from turnyard_rules.classic import lines
from turnyard_rules.errors import BadInput
from turnyard_rules.game import GameMap
from turnyard_rules.text import meaningful_lines, read_integer

START_HALITE_MAX = 10**6

_Lines: TypeAlias = Iterator[tuple[int, list[str]]]


class Map(GameMap):
    """A wrapping grid with sides from 1 to 256, and a shipyard for each seat."""

    shipyards: Annotated[Table, Rows("x", "y", low=0, high=SIDE_MAX - 1, most=SEATS_MAX)]
    """By seat."""
    halite: Annotated[Table, Grid(low=0, high=START_HALITE_MAX)]
    """Indexed by y and then x."""

    @model_validator(mode="after")
    def _shipyards_fit(self) -> Self:
        height, width = self.halite.shape
        places = {(x, y) for x, y in self.shipyards.tolist()}
        if not len(places) == len(self.shipyards) == self.seats:
            raise ValueError("Each seat needs one shipyard, on a cell of its own")
        if any(x >= width or y >= height or self.halite[y, x] for x, y in places):
            raise ValueError("A shipyard must stand on the map, on a cell without halite")
        return self

    @property
    def size(self) -> str:
        height, width = self.halite.shape
        return f"{width}x{height}"


def cleared_map(shipyards: list[tuple[int, int]], halite: Table) -> Map:
    """Make a map, emptying the cells under the shipyards."""
    cleared = halite.astype(np.int64)
    for x, y in shipyards:
        cleared[y, x] = 0
    return Map(seats=len(shipyards), shipyards=np.array(shipyards, dtype=np.int64), halite=cleared)


def map_text(shipyards: Table, halite: Table) -> bytes:
    height, width = halite.shape
    numbered = np.column_stack((np.arange(len(shipyards)), shipyards))
    return lines(numbered) + b"%d %d\n" % (width, height) + lines(halite, suffix=b" ")


def read_map(text: str) -> Map:
    remaining = meaningful_lines(text)
    listed: list[tuple[int, list[str]]] = []
    for number, words in remaining:
        if len(words) == 2:
            break
        if len(words) != 3:
            raise BadInput("expected a shipyard as `SEAT X Y`, or the size as `WIDTH HEIGHT`", line=number)
        if len(listed) == SEATS_MAX:
            raise BadInput(f"a map has at most {SEATS_MAX} shipyards", line=number)
        listed.append((number, words))
    else:
        raise BadInput("the map needs a `SEAT X Y` line for each shipyard, then `WIDTH HEIGHT` and the rows")
    if len(listed) < SEATS_MIN:
        raise BadInput(f"at least {SEATS_MIN} lines of `SEAT X Y` must come before the size", line=number)
    width = read_integer(words[0], "the width", 1, SIDE_MAX, line=number)
    height = read_integer(words[1], "the height", 1, SIDE_MAX, line=number)
    return cleared_map(_read_shipyards(listed, width, height), _read_rows(remaining, width, height, number))


def _read_shipyards(listed: list[tuple[int, list[str]]], width: int, height: int) -> list[tuple[int, int]]:
    places: dict[int, tuple[int, int]] = {}
    for number, words in listed:
        seat = read_integer(words[0], "the seat", 0, len(listed) - 1, line=number)
        x = read_integer(words[1], "the shipyard's x", 0, width - 1, line=number)
        y = read_integer(words[2], "the shipyard's y", 0, height - 1, line=number)
        if seat in places:
            raise BadInput(f"seat {seat} already has a shipyard", line=number)
        if (x, y) in places.values():
            raise BadInput(f"another shipyard already stands at {x} {y}", line=number)
        places[seat] = x, y
    return [places[seat] for seat in sorted(places)]


def _read_rows(remaining: _Lines, width: int, height: int, size_line: int) -> Table:
    rows: list[list[int]] = []
    for number, words in remaining:
        if len(rows) == height:
            raise BadInput(f"the height is {height}, but more rows follow", line=number)
        if len(words) != width:
            raise BadInput(f"the width is {width}, but this row has {len(words)} numbers", line=number)
        rows.append(
            [read_integer(word, "a cell's halite", 0, START_HALITE_MAX, line=number) for word in words]
        )
    if len(rows) < height:
        raise BadInput(f"the height is {height}, but only {len(rows)} rows follow", line=size_line)
    return np.array(rows)
