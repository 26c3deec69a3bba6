"""A turn, stage by stage: eject, grow, move and merge, fight, settle, count."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from turnyard_protocol.messages import Fault
from turnyard_rules.arrays import Mask, sum_by_seat
from turnyard_rules.halite1.grids import NEUTRAL, STRENGTH_MAX, ByteGrid
from turnyard_rules.halite1.orders import Direction, judge
from turnyard_rules.halite1.state import STILL_IN, State
from turnyard_rules.turns import Play, Step


class Field(NamedTuple):
    """The board in mid-turn, when a square may hold a piece of every seat. Pieces have a grid a seat."""

    present: Mask
    strength: NDArray[np.int16]
    neutral: NDArray[np.int16]


def set_up(state: State, faults: Sequence[Fault | None]) -> Step[State, None]:
    after = eject(state, [fault is not None for fault in faults])
    out_on = np.where(after.ejected & ~state.ejected, state.turn, state.out_on)
    return Step(after.but(out_on=out_on), [()] * len(faults))


def play_turn(state: State, plays: Sequence[Play]) -> Step[State, None]:
    judgements = [judge(state, seat, play) for seat, play in enumerate(plays)]
    moves = np.zeros_like(state.owner)
    for judgement in judgements:
        moves.put(judgement.squares, judgement.directions)

    state = eject(state, [judgement.ejects for judgement in judgements])
    field = move_and_merge(state, grow(state, moves), moves)
    owner, strength = settle(fight(field))
    return Step(count(state, owner, strength, moves), [judgement.rejections for judgement in judgements])


def eject(state: State, at_fault: Sequence[bool]) -> State:
    """Turn the squares of the seats at fault neutral. They keep their strength."""
    if not any(at_fault):
        return state
    leaving = np.logical_and(at_fault, state.alive)
    owner = state.owner.copy()
    owner[np.isin(owner, np.flatnonzero(leaving) + 1)] = NEUTRAL
    return state.but(owner=owner, ejected=state.ejected | leaving)


def grow(state: State, moves: ByteGrid) -> NDArray[np.int16]:
    resting = (moves == Direction.STILL.value) & (state.owner != NEUTRAL)
    grown: NDArray[np.int16] = state.strength.astype(np.int16) + state.arena.production * resting
    return _capped(grown)


def move_and_merge(state: State, strength: NDArray[np.int16], moves: ByteGrid) -> Field:
    arena, area = state.arena, state.owner.size
    neutral = state.owner == NEUTRAL
    origins = np.flatnonzero(~neutral)
    directions = moves.take(origins).astype(np.intp)
    directions[directions > Direction.WEST.value] = Direction.STILL
    seat_offsets = (state.owner.take(origins).astype(np.intp) - 1) * area
    arrivals = seat_offsets + arena.destinations.take(directions * area + origins)

    merged = np.zeros(arena.seats * area, dtype=np.int16)
    np.add.at(merged, arrivals, strength.take(origins))
    present = np.zeros(arena.seats * area, dtype=np.bool_)
    present[arrivals] = True
    present[seat_offsets + origins] = True  # A piece that moves leaves an empty one behind.
    shape = (arena.seats, *state.owner.shape)
    return Field(present.reshape(shape), _capped(merged).reshape(shape), strength * neutral)


def fight(field: Field) -> Field:
    damage = _from_rivals(field.strength) + field.neutral
    # A hit for nothing still kills an empty piece.
    hit = (damage > 0) | (_from_rivals(field.present.astype(np.int8)) > 0)
    survives = field.present & ((field.strength > damage) | ~hit)
    neutral = np.maximum(field.neutral - field.strength.sum(axis=0, dtype=np.int16), 0)
    return Field(survives, (field.strength - damage) * survives, neutral)


def settle(field: Field) -> tuple[ByteGrid, ByteGrid]:
    """Return the owners and strengths. Of all that met on a square, at most one has anything left."""
    tags = np.arange(1, len(field.present) + 1, dtype=np.uint8).reshape(-1, 1, 1)
    owner = (field.present * tags).max(axis=0)
    return owner, (field.strength.max(axis=0) + field.neutral).astype(np.uint8)


def count(state: State, owner: ByteGrid, strength: ByteGrid, moves: ByteGrid) -> State:
    turn, territory = state.turn + 1, sum_by_seat(owner, state.arena.seats)
    out_on = np.where((territory == 0) & (state.out_on == STILL_IN), turn, state.out_on)
    sums = state.territory_sums + territory
    return State(state.arena, turn, owner, strength, moves, sums, out_on, state.ejected)


def _capped(strength: NDArray[np.int16]) -> NDArray[np.int16]:
    # Against an array, NumPy takes the minimum many times as fast as against a number.
    return np.minimum(strength, np.full_like(strength, STRENGTH_MAX))


def _from_rivals(amounts: NDArray[Any]) -> NDArray[Any]:
    """Add up, for each seat and square, what all other seats have on that square and the four beside it."""
    seats, height, width = amounts.shape
    # With a rim of wrapped squares, each neighbour is a fixed distance away in one long row.
    rimmed = np.zeros((seats, height + 2, width + 2), dtype=amounts.dtype)
    rimmed[:, 1:-1, 1:-1] = amounts
    rimmed[:, 1:-1, 0], rimmed[:, 1:-1, -1] = amounts[:, :, -1], amounts[:, :, 0]
    rimmed[:, 0], rimmed[:, -1] = rimmed[:, -2], rimmed[:, 1]
    row, near = rimmed.ravel(), rimmed.copy()
    for distance in (1, width + 2):
        near.ravel()[distance:] += row[:-distance]
        near.ravel()[:-distance] += row[distance:]
    reached: NDArray[Any] = (np.add.reduce(near, dtype=near.dtype) - near)[:, 1:-1, 1:-1].copy()
    return reached
