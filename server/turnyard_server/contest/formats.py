"""Finds the code for a tournament's format, and holds recorded pairings to it."""

from collections.abc import Callable, Sequence
from functools import cache

from turnyard_server.contest.decisions import Decision, Format, Pairing, Redraw
from turnyard_server.contest.knockout import KnockoutProgress
from turnyard_server.contest.records import MatchRecord
from turnyard_server.contest.state import ContestState, Tournament, replay_decisions
from turnyard_server.contest.swiss import SwissProgress
from turnyard_server.contest.tournaments import Progress

FORMATS: dict[Format, type[Progress]] = {
    "round-robin": Progress,
    "swiss": SwissProgress,
    "knockout": KnockoutProgress,
}


def progress_of(tournament: Tournament, records: Sequence[MatchRecord], state: ContestState) -> Progress:
    return FORMATS[tournament.format](tournament, records, state)


def unfounded_pairings(
    decisions: Sequence[Decision], records_of: Callable[[str], Sequence[MatchRecord]]
) -> dict[str, int]:
    """Pair every round again, under the decisions before it. Return the first that differs, by tournament."""
    unfounded, records_of = dict[str, int](), cache(records_of)
    for state, action in replay_decisions(decisions):
        if isinstance(action, Redraw) and action.round <= unfounded.get(action.tournament, 0):
            del unfounded[action.tournament]
        if isinstance(action, Pairing) and (name := action.tournament) not in unfounded:
            progress = progress_of(state.tournament(name), records_of(name), state)
            if progress.next_pairing() != action:
                unfounded[name] = action.round
    return unfounded
