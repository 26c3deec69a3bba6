"""Writes a match as the contest's engine did."""

from collections.abc import Iterable, Sequence

import numpy as np

from turnyard_protocol.model import to_json
from turnyard_rules.halite1.grids import ByteGrid
from turnyard_rules.halite1.replay_file import VERSION, Header, name_after_failed_set_up
from turnyard_rules.halite1.state import State
from turnyard_rules.turns import PlayedTurn


def write_replay(turns: Iterable[PlayedTurn[State, None]], names: Sequence[str]) -> bytes:
    turns = iter(turns)
    set_up = next(turns)
    frames, moves = [_frame(set_up.before)], []
    for turn in turns:
        frames.append(_frame(turn.step.state))
        moves.append(turn.step.state.moves)
    arena, failed = set_up.before.arena, set_up.step.state.ejected
    header = Header(
        height=arena.height,
        num_frames=len(frames),
        num_players=arena.seats,
        player_names=tuple(
            name_after_failed_set_up(seat) if failed[seat] else name for seat, name in enumerate(names)
        ),
        productions=arena.production,
        version=VERSION,
        width=arena.width,
    )
    return to_json(dict(sorted({**dict(header), "frames": frames, "moves": moves}.items())))


def _frame(state: State) -> ByteGrid:
    return np.stack((state.owner, state.strength), axis=-1)
