"""Scores, and the end of the match."""

import numpy as np

from turnyard_rules.arrays import sum_by_seat
from turnyard_rules.planetwars.state import OWNER, SHIPS, State
from turnyard_rules.turns import Outcome, ranks_by


def outcome(state: State) -> Outcome | None:
    left = sum(state.playing)
    if left > 1 and state.turn < state.arena.max_turns:
        return None
    reason = {0: "no_players_left", 1: "one_player_left"}.get(left, "turn_limit")
    totals = scores(state)
    ranks = ranks_by(totals)
    return Outcome(turns=state.turn, scores=totals, ranks=ranks, rated_ranks=ranks, reason=reason)


def scores(state: State) -> tuple[int, ...]:
    """Count each seat's ships, on planets and in flight."""
    owners = np.concatenate((state.owners, state.fleets[:, OWNER]))
    ships = np.concatenate((state.ships, state.fleets[:, SHIPS]))
    return tuple(sum_by_seat(owners, state.arena.seats, ships).tolist())
