"""How far a tournament has come, worked out afresh from the decisions and its matches."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, pairwise
from typing import Literal, NamedTuple, Self

from turnyard_protocol.messages import name_key
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.events import Stake
from turnyard_server.contest.decisions import Pairing
from turnyard_server.contest.large_fit import large_fit
from turnyard_server.contest.records import MatchRecord
from turnyard_server.contest.schedule import Group, tables_in_round
from turnyard_server.contest.standings import UNRANKED, Placing, ranked
from turnyard_server.contest.state import ContestState, Tournament
from turnyard_server.strengths import Ranking, fit

TURNAROUND_S = 1.0  # For a bot to be started again and to reconnect.
PACE_MATCHES_MIN, PACE_MATCHES_MAX = 10, 1000
STANDSTILL_S = 30.0  # No result for this long, and two matches' time, is a pause or an outage.
EXACT_FIT_TEAMS_MAX = 1000  # Only a round robin of larger tables can have more.


class Fixture(NamedTuple):
    """A match that is owed: one of a tournament's, or a repeat that the organiser ordered."""

    game: str
    teams: tuple[str, ...]
    """By seat, as `name_key` has them."""
    names: tuple[str, ...]
    tournament: Tournament | None = None
    number: int | None = None
    round: int = 0
    map_number: int = 0
    repeats: str | None = None
    """The id of the void match whose place it takes."""
    stock_map: bool = False
    """Whether it repeats a match on one of the server's map files."""
    plan: MatchPlan | None = None
    """The settings and clocks that its tournament began with."""

    @property
    def stake(self) -> Stake:
        if self.tournament is None:
            return Stake(counts_for="ladder", repeats=self.repeats, stock_map=self.stock_map)
        name = self.tournament.name
        return Stake(counts_for="tournament", tournament=name, fixture=self.number, repeats=self.repeats)


class Progress:
    """A tournament with its matches so far: what is still to be played, and the standings.

    This is a round robin's, and the other formats build on it.
    """

    def __init__(self, tournament: Tournament, records: Sequence[MatchRecord], state: ContestState) -> None:
        """`records` are the tournament's matches in the order in which they ended."""
        self.tournament, self.records, self._state = tournament, records, state
        self.fixtures = list(self._fixtures())
        self.set_aside: Sequence[MatchRecord] = ()
        """Matches that were played for it, but are of no fixture that it now has."""

    @property
    def rounds(self) -> int:
        return self.tournament.opening.rounds or 0

    @property
    def contenders(self) -> Sequence[str]:
        """The teams that may be in a pairing that is still to come."""
        return ()

    def next_pairing(self) -> Pairing | None:
        """A round robin has its whole schedule from the start."""
        return None

    def until(self, moment_ms: int) -> Self:
        """Return it with only the matches that had ended by then."""
        earlier = [record for record in self.records if record.ended_at_ms <= moment_ms]
        return type(self)(self.tournament, earlier, self._state)

    @cached_property
    def results(self) -> dict[int | None, MatchRecord]:
        """The one match that stands for each fixture: not replayed, and if possible not void."""
        results: dict[int | None, MatchRecord] = {}
        for record in sorted(self.records, key=lambda record: record.match in self._state.void):
            if record.match not in self._state.replayed:
                results.setdefault(record.stake.fixture, record)
        return results

    @cached_property
    def pending(self) -> list[Fixture]:
        """The fixtures without a result. A void match stays unplayed unless a replay was ordered."""
        repeated = {record.stake.repeats for record in self.records}
        last = {record.stake.fixture: record.match for record in self.records if record.match not in repeated}
        return [
            fixture._replace(repeats=last.get(fixture.number))
            for fixture in (() if self.tournament.cancelled else self.fixtures)
            if fixture.number not in self.results
        ]

    @property
    def phase(self) -> Literal["check-in", "running", "finished", "cancelled"]:
        if self.tournament.cancelled:
            return "cancelled"
        if self.tournament.checking_in:
            return "check-in"
        return "running" if self.pending or self.contenders else "finished"

    @property
    def teams(self) -> Sequence[str]:
        return self.tournament.start.teams if self.tournament.start else self.tournament.checked_in

    @property
    def awaited(self) -> list[str]:
        """The invited teams that have not checked in."""
        present = set(self.teams)
        return [team for team in self.tournament.opening.invited or () if team not in present]

    @property
    def matches(self) -> int:
        """How many it has, or would have with the teams that have checked in."""
        opening = self.tournament.opening
        if self.tournament.start or len(self.teams) < opening.seats:
            return len(self.fixtures)
        return tables_in_round(len(self.teams), opening.seats) * opening.seats * self.rounds

    @property
    def played(self) -> int:
        return len(self.results)

    @property
    def matches_to_go(self) -> Counter[str]:
        """By team."""
        return Counter(name for fixture in self.pending for name in fixture.names)

    def round_of(self, record: MatchRecord) -> int:
        """Return a match's round, counted from 1."""
        opening = self.tournament.opening
        in_round = tables_in_round(len(self.teams), opening.seats) * opening.seats
        return (record.stake.fixture or 0) // in_round + 1

    def of_round(self, number: int) -> list[MatchRecord]:
        return [record for record in self.records if self.round_of(record) == number]

    def seconds_left(self, match_s: float) -> float:
        """Estimate the time to the end, if every team keeps one connection."""
        at_once = max(1, len(self.teams) // self.tournament.opening.seats)
        busiest = max(self.matches_to_go.values(), default=0)
        return max(busiest, -(-(self.matches - self.played) // at_once)) * (match_s + TURNAROUND_S)

    def seconds_left_at_its_pace(self, match_s: float) -> float:
        """Uploads wait for the runners' cores, which only their results show. Return 0 without enough."""
        ends = (record.ended_at_ms / 1000 for record in self.records[-PACE_MATCHES_MAX:])
        longest = 2 * match_s + STANDSTILL_S
        gaps = [after - before for before, after in pairwise(ends) if after - before < longest]
        if not (self.tournament.start and self.tournament.start.versions) or len(gaps) < PACE_MATCHES_MIN:
            return 0.0
        return (self.matches - self.played) * sum(gaps) / len(gaps)

    @cached_property
    def standings(self) -> list[Placing]:
        """Rank the teams that have played, as if void matches and banned teams had not been."""
        counted = list(self._counted())
        seats_of: defaultdict[str, list[tuple[MatchRecord, int]]] = defaultdict(list)
        for record, seats in counted:
            for team, seat in seats.items():
                seats_of[team].append((record, seat))
        names = sorted(name for name in self.teams if name_key(name) in seats_of)
        if not names:
            return []
        places = {name_key(name): place for place, name in enumerate(names)}
        results = [
            Ranking(
                table=(record.stake.fixture or 0) // len(record.entrants),
                teams=tuple(places[team] for team in seats),
                ranks=tuple(map(record.placings.__getitem__, seats.values())),
            )
            for record, seats in counted
        ]
        fitted = (fit if len(names) <= EXACT_FIT_TEAMS_MAX else large_fit)(len(names), results)
        rows = [
            placing_of(name, seats_of[name_key(name)])._replace(strength=strength, low=low, high=high)
            for name, (strength, low, high) in zip(names, fitted, strict=True)
        ]
        return ranked(rows, [row.strength for row in rows])

    def _counted(self) -> Iterator[tuple[MatchRecord, dict[str, int]]]:
        """Yield each match that counts, with the seat of each team that counts."""
        teams = set(map(name_key, self.teams)) - self._state.banned
        for record in self.results.values():
            seats = {team: seat for seat, team in enumerate(map(name_key, record.names)) if team in teams}
            if len(seats) > 1 and record.match not in self._state.void:
                yield record, seats

    def _fixtures(self) -> Iterator[Fixture]:
        if (start := self.tournament.start) is None:
            return
        game, numbers, keys = self.tournament.opening.game, count(), [name_key(name) for name in start.teams]
        for round_number, tables in enumerate(start.schedule):
            for seated in (seated for table in tables for seated in rotations(table)):
                teams, names = tuple(keys[t] for t in seated), tuple(start.teams[t] for t in seated)
                yield Fixture(game, teams, names, self.tournament, next(numbers), round_number, round_number)


def placing_of(name: str, seats: Sequence[tuple[MatchRecord, int]]) -> Placing:
    """Count a team's matches, each given with its seat. Its format adds the rank and what decides that."""
    versions = {record.entrants[seat].version for record, seat in seats}
    firsts = [record.won(seat) for record, seat in seats if record.placings[seat] == 1]
    return Placing(
        UNRANKED,
        name,
        " ".join(sorted(filter(None, versions))),
        strength=0.0,
        low=0.0,
        high=0.0,
        matches=len(seats),
        wins=firsts.count(True),
        draws=firsts.count(False),
        no_shows=sum(seat in (record.stake.absent or ()) for record, seat in seats),
    )


def rotations(table: Group) -> Iterator[Group]:
    """Yield the seatings in which a table plays one map."""
    return (table[turn:] + table[:turn] for turn in range(len(table)))
