"""Ants in the viewer, which is told what each seat sees so that it needs no rule of sight."""

from typing import Any

import numpy as np

from turnyard_protocol.tables import Table
from turnyard_rules.ants.state import State
from turnyard_web import STATIC
from turnyard_web.drawing import Drawing


def _knowledge(state: State) -> dict[str, Any]:
    charted = np.zeros_like(state.sight.squares)
    charted[state.arena.water_squares] = state.water_told | state.sight.new_water
    return {"sight": _runs(state.sight.squares), "charted_water": _runs(charted)}


def _runs(seat_sets: Table) -> Table:
    """Shorten a set of seats for each square to rows of a set and how many squares in a row have it."""
    starts = np.concatenate(([0], np.flatnonzero(seat_sets[1:] != seat_sets[:-1]) + 1))
    return np.column_stack((seat_sets[starts], np.diff(starts, append=len(seat_sets))))


DRAWING = Drawing(STATIC / "games" / "ants.js", board_extras=_knowledge)
