"""The organiser's decisions: where they are kept, and what they add up to."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from turnyard_protocol.messages import name_key
from turnyard_protocol.model import to_json
from turnyard_rules.errors import BadInput, error_context, parameter, quoted
from turnyard_rules.match.events import Stake
from turnyard_server.contest.decisions import (
    Action,
    Ban,
    Cancellation,
    CheckIn,
    Deadline,
    Decision,
    Format,
    Opening,
    Pairing,
    Pause,
    Redraw,
    Start,
    Verdict,
)
from turnyard_server.referee.clock import unix_ms
from turnyard_server.store.database import Database


class NumberedPairing(NamedTuple):
    pairing: Pairing
    first_fixture: int


@dataclass(frozen=True)
class Tournament:
    """A tournament as the decisions have it, without its matches."""

    opening: Opening
    checked_in: tuple[str, ...] = ()
    start: Start | None = None
    cancelled: bool = False
    pairings: tuple[NumberedPairing, ...] = ()
    """Of a Swiss or a knockout, without those that were redrawn."""
    fixtures_paired: int = 0
    """Those that were redrawn count too, so that no fixture's number is used twice."""

    @property
    def name(self) -> str:
        return self.opening.tournament

    @property
    def format(self) -> Format:
        return self.opening.format or "round-robin"

    @property
    def has_map_files(self) -> bool:
        return bool(self.opening.maps and self.opening.maps.files)

    @property
    def checking_in(self) -> bool:
        return self.start is None and not self.cancelled

    @property
    def round(self) -> int:
        """The latest that has been paired, or 0."""
        return self.pairings[-1].pairing.round if self.pairings else 0

    @property
    def maps_per_table(self) -> int:
        return (self.format == "knockout" and self.opening.rounds) or 1

    def maps_of(self, pairing: Pairing) -> int:
        return 1 if pairing.decider else self.maps_per_table


@dataclass(eq=False)
class ContestState:
    """What the decisions so far add up to. Only `state_after` changes one."""

    decisions: tuple[Decision, ...] = ()
    paused: bool = False
    void: set[str] = field(default_factory=set)
    replayed: set[str] = field(default_factory=set)
    banned: set[str] = field(default_factory=set)
    """By `name_key`."""
    tournaments: dict[str, Tournament] = field(default_factory=dict)
    deadline: Deadline | None = None
    extensions: dict[str, Deadline] = field(default_factory=dict)
    """By `name_key`."""

    @property
    def by_organiser(self) -> list[Decision]:
        return [decision for decision in self.decisions if not isinstance(decision.action, CheckIn | Pairing)]

    def tournament(self, name: str) -> Tournament:
        if name not in self.tournaments:
            known = f"choose from {', '.join(self.tournaments)}" if self.tournaments else "none was opened"
            raise BadInput(f"there is no tournament {quoted(name)}; {known}")
        return self.tournaments[name]

    def is_banned(self, name: str) -> bool:
        return name_key(name) in self.banned

    def deadline_of(self, name: str) -> Deadline | None:
        """Return the later of the contest's deadline and the team's extension."""
        if self.deadline is None:
            return None
        extension = self.extensions.get(name_key(name), self.deadline)
        return max(self.deadline, extension, key=lambda deadline: deadline.due_ms or 0)

    def map_is_from_file(self, stake: Stake) -> bool:
        """Say whether a match's map came from a file, from which other matches may get it too."""
        tournament = self.tournaments.get(stake.tournament or "")
        return stake.stock_map or (tournament is not None and tournament.has_map_files)


class DecisionLog:
    """The decisions in the contest's database. Every method blocks, and sees what other processes add."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._state = ContestState()

    def state(self) -> ContestState:
        """Return the very same object until there is a new decision."""
        with self._database.snapshot() as connection:
            return self._read(connection)

    def record(self, actions: Sequence[Action], reason: str | None = None) -> None:
        """Record all of them, or raise `BadInput` and record none."""
        with error_context(parameter("reason")):
            new = [Decision(at_ms=unix_ms(), action=action, reason=reason) for action in actions]
        with self._database.transaction() as connection:
            _insert(connection, self._read(connection), new)

    def record_unless_changed(self, action: Action, basis: ContestState) -> None:
        """Record what follows from `basis`, unless there has been a decision since."""
        with self._database.transaction() as connection:
            if len(self._read(connection).decisions) == len(basis.decisions):
                _insert(connection, basis, [Decision(at_ms=unix_ms(), action=action)])

    def _read(self, connection: sqlite3.Connection) -> ContestState:
        known = self._state.decisions
        query = "SELECT decision FROM decisions WHERE number > ? ORDER BY number"
        with error_context("the record of decisions"):
            new = [Decision.model_validate_json(row) for (row,) in connection.execute(query, (len(known),))]
            if new:
                self._state = state_after([*known, *new])
        return self._state


def state_after(decisions: Iterable[Decision]) -> ContestState:
    """Add up decisions. One that makes no sense after those before it raises `BadInput`."""
    state = ContestState(tuple(decisions))
    for decision in state.decisions:
        _apply(state, decision.action)
    return state


def replay_decisions(decisions: Iterable[Decision]) -> Iterator[tuple[ContestState, Action]]:
    """Yield each action with the state before it, which holds only until the next is asked for."""
    state = ContestState()
    for decision in decisions:
        yield state, decision.action
        _apply(state, decision.action)


def _insert(connection: sqlite3.Connection, state: ContestState, new: Sequence[Decision]) -> None:
    state_after([*state.decisions, *new])
    connection.executemany("INSERT INTO decisions (decision) VALUES (?)", [(to_json(d),) for d in new])


def _apply(state: ContestState, action: Action) -> None:
    match action:
        case Pause():
            pausing = action.type == "pause"
            _require(state.paused != pausing, f"the contest is {'already' if pausing else 'not'} paused")
            state.paused = pausing
        case Verdict():
            _judge(state, action)
        case Ban():
            banning = action.type == "ban"
            complaint = f"{action.team} is {'already' if banning else 'not'} banned"
            _require(state.is_banned(action.team) != banning, complaint)
            state.banned ^= {name_key(action.team)}
        case Deadline():
            _set_deadline(state, action)
        case Opening():
            complaint = f"there has been a tournament {action.tournament}; choose another name"
            _require(action.tournament not in state.tournaments, complaint)
            _require(bool(action.rounds) or action.format == "swiss", f"{action.tournament} has no rounds")
            state.tournaments[action.tournament] = Tournament(action)
        case _:
            state.tournaments[action.tournament] = _advanced(state.tournament(action.tournament), action)


def _judge(state: ContestState, verdict: Verdict) -> None:
    match = verdict.match
    _require(match not in state.replayed, f"{match} was ordered to be replayed; decide on its repeat")
    if verdict.type == "restore":
        _require(match in state.void, f"{match} is not void")
        state.void.remove(match)
        return
    _require(verdict.type == "replay" or match not in state.void, f"{match} is already void")
    state.void.add(match)
    if verdict.type == "replay":
        state.replayed.add(match)


def _set_deadline(state: ContestState, deadline: Deadline) -> None:
    if deadline.team is None:
        _require(deadline.due_ms is not None or state.deadline is not None, "there is no deadline")
        state.deadline = None if deadline.due_ms is None else deadline
    elif deadline.due_ms is None:
        _require(name_key(deadline.team) in state.extensions, f"{deadline.team} has no extension")
        del state.extensions[name_key(deadline.team)]
    else:
        _require(state.deadline is not None, "there is no deadline to extend")
        state.extensions[name_key(deadline.team)] = deadline


def _advanced(
    tournament: Tournament, action: CheckIn | Start | Pairing | Redraw | Cancellation
) -> Tournament:
    _require(not tournament.cancelled, f"{tournament.name} was cancelled")
    if isinstance(action, Cancellation):
        return replace(tournament, cancelled=True)
    if isinstance(action, Pairing):
        return _paired(tournament, action)
    if isinstance(action, Redraw):
        return _redrawn(tournament, action.round)
    _require(tournament.start is None, f"{tournament.name} has already started")
    if isinstance(action, CheckIn):
        return replace(tournament, checked_in=(*tournament.checked_in, action.team))
    seats, teams = tournament.opening.seats, len(action.teams)
    tables = (table for tables in action.schedule for table in tables)
    sound = all(len(table) == len(set(table)) == seats and max(table) < teams for table in tables)
    if tournament.format != "round-robin":
        sound = not action.schedule and len(set(map(name_key, action.teams))) == teams >= seats
    _require(sound, f"the schedule of {tournament.name} does not fit its teams and seats")
    return replace(tournament, start=action)


def _paired(tournament: Tournament, pairing: Pairing) -> Tournament:
    opening, teams = tournament.opening, len(tournament.start.teams) if tournament.start else 0
    placed = [*chain.from_iterable(pairing.tables), *pairing.byes]
    sound = (
        tournament.format in (("knockout",) if pairing.decider else ("swiss", "knockout"))
        and pairing.round == tournament.round + (not pairing.decider)
        and all(len(table) == opening.seats for table in pairing.tables)
        and len(set(placed)) == len(placed)
        and max(placed) < teams
    )
    _require(sound, f"round {pairing.round} of {tournament.name} does not fit its teams, seats and rounds")
    first = tournament.fixtures_paired
    return replace(
        tournament,
        pairings=(*tournament.pairings, NumberedPairing(pairing, first)),
        fixtures_paired=first + len(pairing.tables) * opening.seats * tournament.maps_of(pairing),
    )


def _redrawn(tournament: Tournament, number: int) -> Tournament:
    name = tournament.name
    _require(tournament.format != "round-robin", f"{name} is a round robin, whose schedule is fixed")
    _require(number <= tournament.round, f"round {number} of {name} has not been paired yet")
    return replace(tournament, pairings=tuple(p for p in tournament.pairings if p.pairing.round < number))


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise BadInput(complaint)
