"""A Swiss: in every round, teams meet others that stand about where they do."""

from collections import Counter
from functools import cached_property
from itertools import permutations
from math import ceil, log2
from typing import NamedTuple

from turnyard_server.contest.decisions import Pairing
from turnyard_server.contest.paired import PairedProgress, TableResult
from turnyard_server.contest.pairing import choose_byes, first_tables, later_tables
from turnyard_server.contest.records import MatchRecord
from turnyard_server.contest.schedule import MATCHES_MAX
from turnyard_server.contest.standings import Placing


class SwissTable(NamedTuple):
    """The teams that met in one round, and the points that each took from it."""

    teams: tuple[str, ...]
    points: tuple[float, ...]
    finished: bool
    records: list[MatchRecord]


class SwissRound(NamedTuple):
    """The tables of one round, from the top of the standings down."""

    number: int
    tables: list[SwissTable]
    byes: list[str]


def usual_rounds(teams: int) -> int:
    """Half as many again as a knockout has, so that a favourite can make up for a bad round."""
    return max(1, min(ceil(1.5 * ceil(log2(max(teams, 2)))), MATCHES_MAX // max(teams, 2)))


class SwissProgress(PairedProgress):
    """Ranks by points, then by the opponents' points (Buchholz), then by seed."""

    @property
    def rounds(self) -> int:
        start = self.tournament.start
        return (start and start.rounds) or self.tournament.opening.rounds or usual_rounds(len(self.teams))

    @property
    def matches(self) -> int:
        teams = len(self.teams) - len(self._banned)
        return len(self.fixtures) + self._rounds_to_pair * (teams - teams % self.tournament.opening.seats)

    @property
    def contenders(self) -> list[str]:
        if self.tournament.start is None or not self._rounds_to_pair:
            return []
        return [name for team, name in enumerate(self.teams) if team not in self._banned]

    @cached_property
    def swiss_rounds(self) -> list[SwissRound]:
        """Those that have been paired."""
        return [
            SwissRound(pairing.round, list(map(self._shown, tables)), [self.teams[t] for t in pairing.byes])
            for pairing, tables in self._played
        ]

    @cached_property
    def standings(self) -> list[Placing]:
        if self.tournament.start is None:
            return []
        rows = self._placings()
        return [
            rows[team]._replace(
                rank=rank, points=self._totals[team], buchholz=self._buchholz(team), byes=self._byes[team]
            )
            for rank, team in enumerate(self._in_order, start=1)
        ]

    def next_pairing(self) -> Pairing | None:
        if self.phase != "running" or self.pending:
            return None
        seats = self.tournament.opening.seats
        byes = choose_byes(self._in_order, seats, self._byes)
        playing = [team for team in self._in_order if team not in byes]
        tables = later_tables(playing, seats, self._met) if self.round else first_tables(playing, seats)
        return Pairing(tournament=self.tournament.name, round=self.round + 1, tables=tables, byes=byes)

    @property
    def _rounds_to_pair(self) -> int:
        """Bans may leave too few teams for a table, which ends it early."""
        enough = len(self.teams) - len(self._banned) >= self.tournament.opening.seats
        return self.rounds - self.round if enough and not self.tournament.cancelled else 0

    @property
    def _matches_in_turn(self) -> int:
        return self._rounds_to_pair * self.tournament.opening.seats

    @cached_property
    def _in_order(self) -> list[int]:
        teams = (team for team in range(len(self.teams)) if team not in self._banned)
        return sorted(teams, key=lambda team: (-self._totals[team], -self._buchholz(team), team))

    @cached_property
    def _totals(self) -> list[float]:
        """A bye scores what a table of draws would."""
        seats = self.tournament.opening.seats
        return [self._points[team] + byes * seats * (seats - 1) / 2 for team, byes in enumerate(self._byes)]

    def _buchholz(self, team: int) -> float:
        """The opponents that a bye lacks count as having the team's own points."""
        missing = self._byes[team] * (self.tournament.opening.seats - 1)
        met = sum(times * self._totals[other] for other, times in self._met[team].items())
        return met + missing * self._totals[team]

    @cached_property
    def _byes(self) -> list[int]:
        byes = Counter(team for pairing, _ in self.tournament.pairings for team in pairing.byes)
        return [byes[team] for team in range(len(self.teams))]

    @cached_property
    def _met(self) -> list[Counter[int]]:
        met = [Counter[int]() for _ in self.teams]
        for table in (table for pairing, _ in self.tournament.pairings for table in pairing.tables):
            for team, other in permutations(table, 2):
                met[team][other] += 1
        return met

    def _shown(self, table: TableResult) -> SwissTable:
        names = tuple(self.teams[team] for team in table.teams)
        return SwissTable(names, tuple(table.points.values()), not table.to_play, table.records)
