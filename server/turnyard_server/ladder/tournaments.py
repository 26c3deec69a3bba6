"""How far a tournament has come, worked out afresh from the decisions and its matches."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import Literal, NamedTuple

from turnyard_protocol.messages import name_key
from turnyard_rules.match.events import Stake
from turnyard_server.ladder.fit import Result, fit
from turnyard_server.ladder.records import Record
from turnyard_server.ladder.rulings import Rulings, Tournament
from turnyard_server.ladder.schedule import tables_in_round
from turnyard_server.ladder.standings import Placing, ranked

TURNAROUND_S = 1.0  # For a bot to be started again and to reconnect.


class Fixture(NamedTuple):
    """A match that is owed: one of a tournament's, or a repeat that the organiser ordered."""

    game: str
    teams: tuple[str, ...]
    """By seat, as `name_key` has them."""
    names: tuple[str, ...]
    tournament: Tournament | None = None
    number: int | None = None
    round: int = 0
    repeats: str | None = None

    @property
    def stake(self) -> Stake:
        if self.tournament is None:
            return Stake(counts_for="ladder", repeats=self.repeats)
        name = self.tournament.name
        return Stake(counts_for="tournament", tournament=name, fixture=self.number, repeats=self.repeats)


class Progress:
    def __init__(self, tournament: Tournament, records: Sequence[Record], rulings: Rulings) -> None:
        """`records` are the tournament's matches in the order in which they ended."""
        self.tournament, self.records, self._rulings = tournament, records, rulings
        self.fixtures = list(_fixtures_of(tournament))

    @cached_property
    def pending(self) -> list[Fixture]:
        """The fixtures without a result. A void match stays unplayed unless a replay was ordered."""
        last = {record.stake.fixture: record.match for record in self.records}
        return [
            fixture._replace(repeats=last.get(fixture.number))
            for fixture in (() if self.tournament.cancelled else self.fixtures)
            if fixture.number not in last or last[fixture.number] in self._rulings.replayed
        ]

    @property
    def phase(self) -> Literal["check-in", "running", "finished", "cancelled"]:
        if self.tournament.cancelled:
            return "cancelled"
        return "check-in" if self.tournament.checking_in else "running" if self.pending else "finished"

    @property
    def teams(self) -> Sequence[str]:
        return self.tournament.start.teams if self.tournament.start else self.tournament.checked_in

    @property
    def matches(self) -> int:
        """How many it has, or would have with the teams that have checked in."""
        opening = self.tournament.opening
        if self.tournament.start or len(self.teams) < opening.seats:
            return len(self.fixtures)
        return tables_in_round(len(self.teams), opening.seats) * opening.seats * opening.rounds

    @property
    def played(self) -> int:
        return len({r.stake.fixture for r in self.records if r.match not in self._rulings.replayed})

    def of_round(self, number: int) -> list[Record]:
        """Return the matches of a round, counted from 1."""
        wanted = {fixture.number for fixture in self.fixtures if fixture.round == number - 1}
        return [record for record in self.records if record.stake.fixture in wanted]

    def seconds_left(self, match_s: float) -> float:
        """Estimate the time to the end, if every team keeps one connection."""
        at_once = max(1, len(self.teams) // self.tournament.opening.seats)
        busiest = max(Counter(team for fixture in self.pending for team in fixture.teams).values(), default=0)
        return max(busiest, -(-(self.matches - self.played) // at_once)) * (match_s + TURNAROUND_S)

    @cached_property
    def standings(self) -> list[Placing]:
        """Rank the teams as if the void matches had not been played and the banned teams had not come."""
        names = sorted(name for name in self.teams if not self._rulings.is_banned(name))
        places = {name_key(name): place for place, name in enumerate(names)}
        results, seats = [], [list[tuple[Record, int]]() for _ in names]
        for record in (record for record in self.records if record.match not in self._rulings.void):
            seated = {
                seat: places[key] for seat, key in enumerate(map(name_key, record.names)) if key in places
            }
            if len(seated) > 1:
                table, placings = (record.stake.fixture or 0) // len(record.entrants), record.placings
                results.append(
                    Result(table, tuple(seated.values()), tuple(placings[seat] for seat in seated))
                )
                for seat, place in seated.items():
                    seats[place].append((record, seat))
        if not results:
            return []
        rows = [
            Placing(
                *(0, name, " ".join(sorted({r.entrants[seat].version or "" for r, seat in own})).strip()),
                *strength,
                matches=len(own),
                wins=sum(record.won(seat) for record, seat in own),
                no_shows=sum(seat in (record.stake.absent or ()) for record, seat in own),
            )
            for name, strength, own in zip(names, fit(len(names), results), seats, strict=True)
        ]
        return ranked(rows, [row.strength for row in rows])


def duration_text(seconds: float) -> str:
    minutes = max(1, round(seconds / 60))
    return f"{minutes} min" if minutes < 100 else f"{minutes / 60:.1f} h"


def _fixtures_of(tournament: Tournament) -> Iterator[Fixture]:
    if (start := tournament.start) is None:
        return
    numbers, keys = count(), [name_key(name) for name in start.teams]
    for round_number, tables in enumerate(start.schedule):
        for table in tables:
            for turn in range(len(table)):
                seated = table[turn:] + table[:turn]
                teams, names = tuple(keys[t] for t in seated), tuple(start.teams[t] for t in seated)
                yield Fixture(tournament.opening.game, teams, names, tournament, next(numbers), round_number)
