"""Scores, and the end of the match."""

import numpy as np

from turnyard_rules.planetwars.state import OWNER, SHIPS, Numbers, State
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
    return sum_by_seat(np.concatenate((state.ships, state.fleets[:, SHIPS])), owners, state.arena.seats)


def sum_by_seat(amounts: Numbers, owners: Numbers, seats: int) -> tuple[int, ...]:
    return tuple(int(total) for total in np.bincount(owners, amounts, seats + 1)[1:])
