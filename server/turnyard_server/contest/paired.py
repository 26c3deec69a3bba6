"""What a Swiss and a knockout share: each round is paired from the results before it, and then recorded."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from turnyard_protocol.messages import name_key
from turnyard_server.contest.decisions import Pairing
from turnyard_server.contest.records import MatchRecord
from turnyard_server.contest.schedule import Group
from turnyard_server.contest.standings import Placing
from turnyard_server.contest.state import ContestState, Tournament
from turnyard_server.contest.tournaments import TURNAROUND_S, Fixture, Progress, placing_of, rotations


@dataclass
class TableResult:
    """What one table of a pairing has played so far. Teams are places in the seeding."""

    teams: Group
    points: dict[int, float]
    to_play: int = 0
    records: list[MatchRecord] = field(default_factory=list)
    """Void ones too."""
    no_shows: Counter[int] = field(default_factory=Counter)


class PairedProgress(Progress, ABC):
    """A tournament whose fixtures come from its recorded pairings, which no later verdict changes."""

    def __init__(self, tournament: Tournament, records: Sequence[MatchRecord], state: ContestState) -> None:
        super().__init__(tournament, records, state)
        self._by_number = {fixture.number: fixture for fixture in self.fixtures}
        self.set_aside = [record for record in records if not self._belongs(record)]
        set_aside = {record.match for record in self.set_aside}
        self.records = [record for record in records if record.match not in set_aside]

    @abstractmethod
    def next_pairing(self) -> Pairing | None:
        """Return the pairing that the results call for. None while some are missing, and at the end."""

    @property
    @abstractmethod
    def _matches_in_turn(self) -> int:
        """How many matches of the rounds not yet paired must follow one another."""

    @property
    def round(self) -> int:
        """The latest that has been paired, counted from 1."""
        return self.tournament.round

    def round_of(self, record: MatchRecord) -> int:
        return self._by_number[record.stake.fixture].round + 1

    def until(self, moment_ms: int) -> Self:
        records = [record for record in self.records if record.ended_at_ms <= moment_ms]
        last = max((record.stake.fixture or 0 for record in records), default=0)
        pairings = tuple(one for one in self.tournament.pairings if one.first_fixture <= last)
        return type(self)(replace(self.tournament, pairings=pairings), records, self._state)

    def seconds_left(self, match_s: float) -> float:
        return (max(self.matches_to_go.values(), default=0) + self._matches_in_turn) * (
            match_s + TURNAROUND_S
        )

    @cached_property
    def _played(self) -> list[tuple[Pairing, list[TableResult]]]:
        played = []
        for pairing, first in self.tournament.pairings:
            size = self.tournament.maps_of(pairing) * self.tournament.opening.seats
            starts = range(first, first + size * len(pairing.tables), size)
            tables = zip(pairing.tables, starts, strict=True)
            played.append((pairing, [self._table_result(t, range(n, n + size)) for t, n in tables]))
        return played

    @cached_property
    def _points(self) -> defaultdict[int, float]:
        points = defaultdict[int, float](float)
        for table in (table for _, tables in self._played for table in tables):
            for team, won in table.points.items():
                points[team] += won
        return points

    @cached_property
    def _banned(self) -> set[int]:
        return {team for team, name in enumerate(self.teams) if self._state.is_banned(name)}

    def _placings(self) -> list[Placing]:
        """Return each team's row by seed, still unranked. Its matches against banned teams count too."""
        seats_of: dict[str, list[tuple[MatchRecord, int]]] = {name_key(name): [] for name in self.teams}
        for number, record in self.results.items():
            if record.match not in self._state.void:
                for seat, key in enumerate(self._by_number[number].teams):
                    seats_of[key].append((record, seat))
        start = self.tournament.start
        frozen = {one.team: one.version for one in (start and start.versions) or ()}
        rows = []
        for team, name in enumerate(self.teams):
            row = placing_of(name, seats := seats_of[name_key(name)])
            row = row._replace(version=row.version or frozen.get(name, ""))  # It may not have played yet.
            # A match to which nobody came gives no points, so it is not a draw.
            deserted = sum(len(record.stake.absent or ()) == len(record.entrants) for record, _ in seats)
            rows.append(row._replace(draws=row.draws - deserted, points=self._points[team], seed=team + 1))
        return rows

    def _table_result(self, teams: Group, fixtures: range) -> TableResult:
        table = TableResult(teams, dict.fromkeys(teams, 0.0))
        for turn, record in enumerate(map(self.results.get, fixtures)):
            if record is None:
                table.to_play += 1
                continue
            table.records.append(record)
            if record.match not in self._state.void:
                for seat, points in enumerate(record.points):
                    team = teams[(turn + seat) % len(teams)]
                    table.points[team] += points
                    if seat in (record.stake.absent or ()):
                        table.no_shows[team] += 1
        return table

    def _belongs(self, record: MatchRecord) -> bool:
        """A redraw leaves matches behind, and so does a restored database that is older than its logs."""
        fixture, repeats = self._by_number.get(record.stake.fixture), record.stake.repeats
        return (
            fixture is not None
            and tuple(map(name_key, record.names)) == fixture.teams
            and (repeats is None or repeats in self._state.replayed)
        )

    def _fixtures(self) -> Iterator[Fixture]:
        tournament, names, first_map = self.tournament, self.teams, 0
        game, keys = tournament.opening.game, [name_key(name) for name in names]
        for pairing, number in tournament.pairings:
            maps = range(first_map, first_map := first_map + tournament.maps_of(pairing))
            for table in pairing.tables:
                for map_number in maps:
                    for seated in rotations(table):
                        teams = tuple(keys[t] for t in seated), tuple(names[t] for t in seated)
                        yield Fixture(game, *teams, tournament, number, pairing.round - 1, map_number)
                        number += 1
