"""The fixtures that a running server still owes, and which can start with the teams that are there.

Teams are given by their `name_key`.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Set
from functools import cached_property
from math import inf
from typing import NamedTuple, TypeAlias

import trio

from turnyard_protocol.messages import name_key
from turnyard_rules.match.events import Stake
from turnyard_server.contest.state import ContestState
from turnyard_server.contest.tournaments import Fixture
from turnyard_server.hosting.lobby import Ending
from turnyard_server.hosting.seats import RemoteSeat
from turnyard_server.store.accounts import is_house

LOADING_S = 30.0
RETURN_S = 5.0  # A bot is started afresh for each match, and then connects again.

Key: TypeAlias = tuple[str | None, int | None, str | None]
"""What tells one fixture from another: its tournament, its number, and the match that it repeats."""
HasRoom: TypeAlias = Callable[[Fixture], bool]


class Attendance:
    """Which teams are there for one game: waiting, playing, or between two connections."""

    def __init__(self) -> None:
        self.playing: Counter[str] = Counter()
        self.names: dict[str, str] = {}
        self.uploaded: Container[str] = ()
        """The teams that have an active version, and so are never away."""
        self._seats: Counter[str] = Counter()
        self._left_at: dict[str, float] = {}  # The latest last.

    def come(self, seat: RemoteSeat, *, playing: bool = False) -> None:
        self.names[seat.team] = seat.entrant.name
        self._seats[seat.team] += 1
        if playing:
            self.playing[seat.team] += 1

    def go(self, seat: RemoteSeat, *, playing: bool = False) -> None:
        for counter in (self._seats, self.playing) if playing else (self._seats,):
            counter[seat.team] -= 1
            if not counter[seat.team]:
                del counter[seat.team]
        self._left_at.pop(seat.team, None)
        self._left_at[seat.team] = trio.current_time()

    def away_s(self, team: str) -> float:
        return 0.0 if team in self.uploaded else self.disconnected_s(team)

    def disconnected_s(self, team: str) -> float:
        return 0.0 if team in self._seats else trio.current_time() - self._left_at.get(team, -inf)

    def around(self) -> set[str]:
        teams, since = set(self._seats), trio.current_time() - RETURN_S
        for team, left_at in reversed(self._left_at.items()):
            if left_at < since:
                break
            teams.add(team)
        return teams


class Series:
    """The open fixtures of a tournament, or a single repeat, by the teams that they need."""

    def __init__(self, fixtures: Collection[Fixture]) -> None:
        first = next(iter(fixtures))
        self.name, self.game = _series_name(first.stake), first.game
        self.stock_map, self.tournament = first.stock_map, first.tournament
        self.no_show_s = first.tournament.opening.no_show_s if first.tournament else None
        self._fixtures: defaultdict[frozenset[str], deque[Fixture]] = defaultdict(deque)
        self._tables: defaultdict[str, set[frozenset[str]]] = defaultdict(set)
        for fixture in fixtures:
            table = frozenset(team for team in fixture.teams if not is_house(team))
            self._fixtures[table].append(fixture)
            for team in table:
                self._tables[team].add(table)

    @property
    def teams(self) -> Set[str]:
        return self._tables.keys()

    @cached_property
    def checked_in_remotely(self) -> set[str]:
        """The teams that checked in and have no version in the tournament, so must have connected a bot."""
        if self.tournament is None or self.tournament.start is None:
            return set()
        uploading = {name_key(one.team) for one in self.tournament.start.versions or ()}
        return set(map(name_key, self.tournament.checked_in)) - uploading

    def take(self, team: str, offered: Set[str], has_room: HasRoom) -> Fixture | None:
        """Take out the team's earliest fixture among the offered teams, if there is room to play it."""
        possible = [table for table in self._tables.get(team, ()) if table <= offered]
        table = min(possible, key=lambda table: self._fixtures[table][0].number or 0, default=None)
        if table is None or not has_room(self._fixtures[table][0]):
            return None
        fixture = self._fixtures[table].popleft()
        if not self._fixtures[table]:
            self._close(table)
        return fixture

    def _close(self, table: frozenset[str]) -> None:
        for team in table:
            self._tables[team].remove(table)
            if not self._tables[team]:
                del self._tables[team]


class Contenders(NamedTuple):
    """The teams of a tournament that has rounds still to be paired."""

    game: str
    teams: frozenset[str]


class FixtureQueue:
    """The matches that tournaments and replays still need, and which of them have begun."""

    def __init__(self) -> None:
        self.loading = False
        """Whether it is not yet known what is owed."""
        self.stale = False
        """Whether a fixture that had begun is owed again."""
        self._expected: set[tuple[str, str]] = set()
        self._expected_until = 0.0
        self._series: dict[str, Series] = {}
        self._contenders: Mapping[str, Contenders] = {}
        self._series_of_match: dict[str, str] = {}
        self._begun: set[Key] = set()
        self._unfinished: Counter[str] = Counter()
        self._attended: Counter[str] = Counter()  # Running matches without an empty seat.
        self._quiet_since: dict[str, float] = {}
        self._open_since: dict[str, float] = {}
        self._resumed: set[str] = set()  # The tournaments that began before this server did.

    def begun(self) -> frozenset[Key]:
        """Return the fixtures that this server has started, whether or not the index has heard of them."""
        return frozenset(self._begun)

    def expect(self, state: ContestState) -> None:
        """Until `load`, keep every map secret, and for a while keep tournaments' teams off the ladder."""
        self.loading, self._expected_until = True, trio.current_time() + LOADING_S
        self._resumed = {name for name, one in state.tournaments.items() if one.start}
        started = [(one.opening.game, one.start) for one in state.tournaments.values() if one.start]
        self._expected = {(game, name_key(team)) for game, start in started for team in start.teams}

    def load(
        self,
        series: Iterable[Series],
        series_of_match: Mapping[str, str],
        contenders: Mapping[str, Contenders] | None = None,
    ) -> None:
        self._contenders = contenders or {}
        self._series, self.loading = {one.name: one for one in series}, False
        self._series_of_match.update(series_of_match)

    @property
    def between_rounds(self) -> bool:
        """Whether a tournament has nothing to play until its next round is paired."""
        return not all(map(self._has_matches, self._contenders))

    def teams(self, game: str) -> set[str]:
        """Return those that have a fixture still to start."""
        return {team for series in self._series.values() if series.game == game for team in series.teams}

    def open_series(self, game: str) -> list[Series]:
        return [series for series in self._series.values() if series.game == game and series.teams]

    def due(
        self, game: str, ready: Mapping[str, object], attendance: Attendance, banned: Container[str]
    ) -> Iterator[Fixture]:
        """Yield fixtures whose teams are all in `ready` or forfeit. The caller seats each before the next."""
        for series in self.open_series(game):
            yield from self.due_in(series, ready, attendance.away_s, banned)

    def due_in(
        self,
        series: Series,
        ready: Mapping[str, object],
        away_s: Callable[[str], float],
        banned: Container[str],
        has_room: HasRoom = lambda _: True,
        *,
        with_uploads: bool = False,
    ) -> Iterator[Fixture]:
        """Do as `due` does for one series, since a team may be there for one and not for another.

        In a tournament `with_uploads`, teams that never came are not waited for. They have no bot to start.
        """
        self._open_since.setdefault(series.name, trio.current_time())
        yield from self._among(series, ready, set(), has_room)
        if series.no_show_s is None:
            return
        if self._attended[series.name]:
            self._quiet_since.pop(series.name, None)
        quiet_s = trio.current_time() - self._quiet_since.setdefault(series.name, trio.current_time())
        absent = {
            team for team in series.teams if team in banned or min(quiet_s, away_s(team)) >= series.no_show_s
        }
        if with_uploads and not self._attended[series.name]:
            absent |= self._never_came(series, series.no_show_s, away_s)
        if absent:
            yield from self._among(series, ready, absent, has_room)

    def reserved(self, game: str, attendance: Attendance) -> set[str]:
        """Return the teams to keep off the ladder. A repeat holds its teams only while all are there."""
        if self.loading and trio.current_time() < self._expected_until:
            return {team for its_game, team in self._expected if its_game == game}
        contending = {team for one in self._contenders.values() if one.game == game for team in one.teams}
        return contending | {
            team
            for series in self._series.values()
            if series.game == game
            and (series.no_show_s or all(attendance.away_s(team) < RETURN_S for team in series.teams))
            for team in series.teams
        }

    def restart_no_show_waits(self) -> None:
        self._quiet_since.clear()

    def begin(self, stake: Stake) -> None:
        if name := _series_name(stake):
            self._begun.add(key_of(stake))
            self._unfinished[name] += 1
            self._attended[name] += not stake.absent

    def end(self, stake: Stake, ending: Ending) -> None:
        if name := _series_name(stake):
            self._unfinished[name] -= ending != "interrupted"
            self._attended[name] -= not stake.absent
            if not self._has_matches(name):  # Each round has a wait of its own.
                self._quiet_since.pop(name, None)
            if ending == "lost":
                self._begun.discard(key_of(stake))
                self.stale = self.loading = True

    def note_match(self, match: str, stake: Stake) -> None:
        if name := _series_name(stake):
            self._series_of_match[match] = name

    def needs_map_of(self, match: str) -> bool:
        """Say whether a fixture that is owed or running may have this match's map."""
        return self.is_open(self._series_of_match.get(match, "")) or self.is_open(_repeat_name(match))

    def is_open(self, series: str) -> bool:
        """Say whether a tournament or a repeat may still have a match owed or running."""
        return self.loading or series in self._contenders or self._has_matches(series)

    def owes_stock_map(self, game: str) -> bool:
        return any(one.stock_map and one.game == game and one.teams for one in self._series.values())

    def _has_matches(self, series: str) -> bool:
        owed = series in self._series and self._series[series].teams
        return bool(owed or self._unfinished[series])

    def _never_came(self, series: Series, no_show_s: float, away_s: Callable[[str], float]) -> set[str]:
        """Return the teams whose bots have neither checked in nor been seen since shortly before it began."""
        open_s = trio.current_time() - self._open_since[series.name]
        if series.name in self._resumed and open_s < no_show_s:  # A restart forgets who had come.
            return set()
        unseen = series.teams - series.checked_in_remotely
        return {team for team in unseen if away_s(team) >= open_s + no_show_s}

    def _among(
        self, series: Series, ready: Mapping[str, object], absent: set[str], has_room: HasRoom
    ) -> Iterator[Fixture]:
        """A ready team plays as often as it has connections. An absent one forfeits any number at once."""
        offered = absent | (series.teams & ready.keys())
        for team in [*(team for team in ready if team in offered), *sorted(absent)]:
            while (team in ready or team in absent) and (fixture := series.take(team, offered, has_room)):
                if key_of(fixture.stake) not in self._begun:
                    yield fixture
                    offered -= {seated for seated in fixture.teams if seated not in ready} - absent


def key_of(stake: Stake) -> Key:
    return stake.tournament, stake.fixture, stake.repeats


def _series_name(stake: Stake) -> str:
    """Return an empty name for a match that is not a fixture."""
    return stake.tournament or (_repeat_name(stake.repeats) if stake.repeats else "")


def _repeat_name(match: str) -> str:
    return f"repeat of {match}"
