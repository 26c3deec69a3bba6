"""Seats uploaded bots as well as remote ones. They are always there, so what limits them is the runners."""

from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence, Set
from contextlib import asynccontextmanager
from functools import partial
from itertools import chain
from math import inf
from typing import NamedTuple

import trio

from turnyard_protocol.messages import name_key
from turnyard_rules.match.events import Entrant
from turnyard_server.contest.fixture_queue import Series
from turnyard_server.contest.history import RatingEntry
from turnyard_server.contest.matchmaking import Candidate
from turnyard_server.contest.scheduler import RATED, ContestScheduler, OrderReplay
from turnyard_server.contest.state import ContestState
from turnyard_server.contest.tournaments import Fixture
from turnyard_server.contest.uploaded_bot_queue import UploadQueue
from turnyard_server.hosting.lobby import UNRATED, Lineup, Lobby
from turnyard_server.hosting.policy import Policy
from turnyard_server.hosting.seats import HostedSeat, HouseSeat, RemoteSeat, RunnerSeat
from turnyard_server.referee.clock import FairClock
from turnyard_server.store.accounts import is_house
from turnyard_server.store.log_folder import LogFolder
from turnyard_server.submissions.runner_watch import Booking
from turnyard_server.submissions.service import Submissions
from turnyard_server.submissions.versions import BotVersion, Challenge, VersionKey
from turnyard_server.wording import counted

DAY_S = 24 * 3600
LADDER_SHARE = 0.9
"""Of the server's matches at once. The rest is left for private rooms and remote bots."""


class _Field(NamedTuple):
    """Who could play one game's next ladder match."""

    versions: Mapping[str, BotVersion]
    resting: Set[str]
    """The teams whose version stays out: banned, kept for a fixture, or with a bot connected."""
    remote: Mapping[str, RemoteSeat]
    waiting: Sequence[Candidate]
    """The remote bots, as the matchmaker sees them."""
    teams: int
    """How many could play, uploaded or remote."""
    seats: int
    languages: Set[str | None]
    """Those of a runner that has room for so many seats. Empty if none has."""

    def may_play(self, team: str) -> bool:
        return team not in self.resting and self.versions[team].language in self.languages


class _Roster(NamedTuple):
    """The teams that play one series with an upload. No bot that they connect can stand in for it."""

    uploading: Set[str]
    versions: Mapping[str, BotVersion]
    """Those that can play now. One that is being built again is waited for."""
    lost: Set[str]
    """The teams whose version cannot be had any more. They do not show up."""


class UploadScheduler(ContestScheduler):
    """Gives the runners' cores to fixtures first. Challenges and each game's ladder take turns at the rest.

    A team plays a tournament with the version that its start recorded. On the ladder it plays with its active
    version, unless a bot that it has connected takes that version's place.
    """

    def __init__(
        self, policy: Policy, logs: LogFolder, replay: OrderReplay, clock: FairClock, submissions: Submissions
    ) -> None:
        super().__init__(policy, logs, replay)
        self._clock, self._submissions, self._runners = clock, submissions, submissions.runners
        self._queues = {game: UploadQueue(submissions.settings.placement_matches) for game in policy.plans}
        self._bookings: dict[frozenset[RunnerSeat], Booking] = {}
        self._pins: dict[str, dict[str, VersionKey]] = {}  # By tournament and team.
        self._in_turn: deque[Callable[[Lobby], Lineup | None]] = deque(
            [self._challenge_lineup, *(partial(self._ladder_lineup, game) for game in policy.plans)]
        )
        self._ladder_starts: deque[float] = deque()  # Within the last day.
        self._holding_back = False  # Whether cores that come free are to be saved up for an owed match.
        self._remote_goes_first = False
        submissions.observers.append(self._note_version)

    def follow(self, state: ContestState) -> None:
        if state is not self.state:
            self._pins = {
                name: {
                    name_key(one.team): (name_key(one.team), tournament.opening.game, one.version)
                    for one in tournament.start.versions
                }
                for name, tournament in state.tournaments.items()
                if tournament.start and tournament.start.versions is not None and not tournament.cancelled
            }
            self._submissions.pinned = {key for pins in self._pins.values() for key in pins.values()}
        super().follow(state)

    def ladder_obstacle(self) -> str | None:
        """Say why uploaded bots get no ladder matches at present, other than for want of cores."""
        most = self._submissions.settings.matches_per_day
        while self._ladder_starts and self._ladder_starts[0] < trio.current_time() - DAY_S:
            self._ladder_starts.popleft()
        if most is not None and len(self._ladder_starts) >= most:
            return f"the ladder has played its {counted(most, 'match')} of the day"
        return "the contest is paused" if self.paused else self._submissions.disk_obstacle

    def obstacle_for(self, version: BotVersion) -> str | None:
        """Say why an active version gets no ladder matches at present, other than that others go first."""
        game, team, seats = version.game, version.team, self.policy.sizes_for(version.game)[0]
        if team in self.state.banned:
            return "the team is banned"
        if obstacle := self.ladder_obstacle():
            return obstacle
        if team in self.attendance[game].around():
            return "a bot that your team has connected plays in its place"
        if team in self.fixtures.reserved(game, self.attendance[game]):
            return "it owes tournament matches, which go first"
        if not self._runners.offers([version.language]):
            return self._runners.lack_of(version.language)
        queue = self._queues[game]
        meets_house_bots = self.policy.seating.fill_with.get(game) and queue.is_new(team)
        if (
            len((queue.versions.keys() | self.attendance[game].around()) - self.state.banned) < seats
            and not meets_house_bots
        ):
            return f"a match needs {seats} teams, and too few have a bot here yet"
        return None

    def place_on_ladder(self, game: str, team: str) -> int | None:
        """Return 1 if the team's active version is next, and None if it has none."""
        queue = self._queues[game]
        order = list(dict.fromkeys(chain(queue.placing(), queue.versions)))
        return order.index(team) + 1 if team in queue.versions else None

    def note_ratings(self, game: str, ratings: dict[str, RatingEntry]) -> None:
        super().note_ratings(game, ratings)
        self._queues[game].note_ratings(ratings)

    def teams_present(self, game: str) -> dict[str, str]:
        versions = self._queues[game].versions if game in self._queues else {}
        return super().teams_present(game) | {team: version.name for team, version in versions.items()}

    def field_size(self, game: str, reserved: Set[str]) -> int:
        # So that remote bots wait for a runner as they would for each other, and do not keep to themselves.
        versions = {} if self.ladder_obstacle() else self._queues[game].versions
        resting = (self.attendance[game].around() | reserved) & versions.keys()
        return super().field_size(game, reserved) + len(versions) - len(resting)

    def owed_lineups(self, lobby: Lobby) -> Iterator[Lineup]:
        self._holding_back = False
        for game in self.policy.plans:
            for series in self.fixtures.open_series(game):
                yield from self._fixture_lineups(series, lobby)
        while lineup := self._lineup_in_turn(lobby):
            yield lineup

    @asynccontextmanager
    async def supervising(self, lineup: Lineup) -> AsyncIterator[None]:
        if (booking := self._bookings.get(seats := frozenset(lineup.runner_seats))) is None:
            async with super().supervising(lineup):
                yield
            return
        try:
            async with self._submissions.playing(booking, partial(self.replay_if_it_counts, lineup)):
                yield
        finally:
            del self._bookings[seats]
            if lineup.stake == RATED:
                self._queues[lineup.seats[0].game].count_playing(booking.seats.values(), -1)

    def _note_version(self, game: str, team: str, version: BotVersion | None) -> None:
        if game in self._queues:
            self._queues[game].set_version(team, version)
            self.attendance[game].uploaded = self._queues[game].versions

    def _fixture_lineups(self, series: Series, lobby: Lobby) -> Iterator[Lineup]:
        roster, remote = self._roster(series), lobby.public_teams(series.game)
        longest_idle_first = (team for team in self._queues[series.game].versions if team in roster.versions)
        uploads = dict.fromkeys(team for team in longest_idle_first if team not in self.state.banned)
        ready = uploads | dict.fromkeys(team for team in remote if team not in roster.uploading)

        def of_uploads(fixture: Fixture) -> list[BotVersion]:
            return [roster.versions[team] for team in fixture.teams if team in uploads]

        def has_room(fixture: Fixture) -> bool:
            fits = self._fits(of_uploads(fixture))
            if self._holding_back:  # Or every team's fixtures would be searched in vain.
                for team in ready.keys() & uploads.keys():
                    del ready[team]
            return fits

        def away_s(team: str) -> float:
            if team in roster.uploading:
                return inf if team in roster.lost else 0.0
            return self.attendance[series.game].disconnected_s(team)

        banned, with_uploads = self.state.banned, bool(self._pins.get(series.name))
        for fixture in self.fixtures.due_in(
            series, ready, away_s, banned, has_room, with_uploads=with_uploads
        ):
            connected = {
                team: remote[team] for team in fixture.teams if team in ready and team not in uploads
            }
            booked = {team: [seat] for team, seat in self._book(of_uploads(fixture)).items()}
            yield self.fixture_lineup(fixture, {**connected, **booked})
            for team in connected.keys() - remote.keys():
                del ready[team]

    def _roster(self, series: Series) -> _Roster:
        """A repeat on the ladder, and a tournament that recorded no versions, take the active ones."""
        start = series.tournament.start if series.tournament else None
        if start is None or start.versions is None:
            active = self._queues[series.game].versions
            versions = {team: active[team] for team in series.teams if team in active}
            return _Roster(versions.keys(), versions, frozenset())
        if (pins := self._pins.get(series.name)) is None:  # Its fixtures have come before `follow` has run.
            return _Roster(series.teams, {}, frozenset())
        known = self._submissions.pinned_versions
        found = {team: known[key] for team, key in pins.items() if key in known and team in series.teams}
        lost = {team for team, one in found.items() if one is None or one.status == "failed"}
        return _Roster(pins.keys(), {team: one for team, one in found.items() if one and one.program}, lost)

    def _lineup_in_turn(self, lobby: Lobby) -> Lineup | None:
        """Ask the challenges and the ladders in turn. If none has a match, the order stays as it was."""
        for _ in range(len(self._in_turn)):
            next_lineup = self._in_turn[0]
            self._in_turn.rotate(-1)
            if not self._holding_back and (lineup := next_lineup(lobby)):
                return lineup
        return None

    def _challenge_lineup(self, lobby: Lobby) -> Lineup | None:
        if self._submissions.disk_obstacle:
            return None
        begun = {booking.challenge for booking in self._bookings.values()}
        for challenge in (one for one in self._submissions.challenges if one not in begun):
            game, names = challenge.game, (challenge.challenger, challenge.opponent)
            house = [HouseSeat(name, game) for name in names if is_house(name)]
            active = self._queues[game].versions if game in self._queues else {}
            teams = [
                team for team in map(name_key, names) if team in active and team not in self.state.banned
            ]
            versions = [active[team] for team in teams]
            if (
                len(versions) + len(house) == len(names)
                and self.has_house_bots(len(house))
                and self._fits(versions)
            ):
                seats = [*self._book(versions, challenge).values(), *house]
                return Lineup(lobby.in_seat_order((), seats), UNRATED)
            if self._holding_back:
                break
        return None

    def _ladder_lineup(self, game: str, lobby: Lobby) -> Lineup | None:
        queue = self._queues[game]
        if not queue.versions or not self._ladder_may_go_on(lobby):
            return None
        field = self._field(game, lobby)
        if not field.languages:
            self._holding_back = True
            return None
        if (first := self._goes_first(queue, field)) is None:
            return None
        teams, house = self._table_for(first, game, field)
        if not teams:
            return None
        versions = [queue.versions[team] for team in teams if team not in field.remote]
        queue.note_table(first.team)
        queue.count_playing(versions, 1)
        self._remote_goes_first = first.team not in field.remote
        if versions:
            self._ladder_starts.append(trio.current_time())
        remote = [field.remote[team] for team in teams if team in field.remote]
        return Lineup(lobby.in_seat_order(remote, [*self._book(versions).values(), *house]), RATED)

    def _ladder_may_go_on(self, lobby: Lobby) -> bool:
        has_share = len(self._bookings) < LADDER_SHARE * lobby.capacity
        return has_share and self.ladder_obstacle() is None

    def _field(self, game: str, lobby: Lobby) -> _Field:
        versions, attendance = self._queues[game].versions, self.attendance[game]
        reserved = self.fixtures.reserved(game, attendance) | self.state.banned
        remote = {team: own[0] for team, own in lobby.public_teams(game).items() if team not in reserved}
        waiting = [self.candidate(seat, lobby.waited_s(seat)) for seat in remote.values()]
        resting = (reserved | attendance.around()) & versions.keys()
        teams = len(versions) - len(resting) + len(remote)
        seats = self.matchmakers[game].next_size(max(teams, self.policy.sizes_for(game)[0]))
        languages = self._runners.languages_with_room(seats)
        return _Field(versions, resting, remote, waiting, teams, seats, languages)

    def _goes_first(self, queue: UploadQueue, field: _Field) -> Candidate | None:
        """Choose whom the next table is drawn for: a new version, or else the team whose turn it is."""
        placing = next(map(queue.candidate, filter(field.may_play, queue.placing())), None)
        if (placing and not queue.placements_must_wait) or self._is_ahead_of_its_day():
            return placing
        if field.waiting and self._remote_goes_first:
            return field.waiting[0]
        return next(map(queue.candidate, filter(field.may_play, queue.versions)), None)

    def _is_ahead_of_its_day(self) -> bool:
        """Say whether the ladder has to wait, so that a day's matches are spread over the day."""
        most = self._submissions.settings.matches_per_day
        last_start = self._ladder_starts[-1] if self._ladder_starts else -inf
        return most is not None and trio.current_time() < last_start + DAY_S / most

    def _table_for(self, first: Candidate, game: str, field: _Field) -> tuple[list[str], list[HouseSeat]]:
        """Draw teams of like strength. With too few, only a new version plays, if house bots fill in."""
        queue, matchmaker, fewest = self._queues[game], self.matchmakers[game], self.policy.sizes_for(game)[0]
        near = queue.near(first.mu, field.may_play)
        others = [one for one in (*near, *field.waiting) if one.team != first.team]
        if len(others) + 1 >= fewest:
            seats = matchmaker.next_size(min(field.seats, len(others) + 1))
            return matchmaker.table_for(first, others, seats, field.teams), []
        is_new = any(queue.is_placing(one.team) for one in (first, *others) if one.team not in field.remote)
        if is_new and (house := self.house_seats(game, fewest - len(others) - 1)):
            return [one.team for one in (first, *others)], house
        return [], []

    def _fits(self, versions: Sequence[BotVersion]) -> bool:
        """Say whether an owed match has room on a runner. If it only has to wait, later ones wait too."""
        languages = [version.language for version in versions]
        if not versions or (not self._holding_back and self._runners.has_room(len(versions), languages)):
            return True
        self._holding_back = self._holding_back or self._runners.offers(languages)
        return False

    def _book(
        self, versions: Sequence[BotVersion], challenge: Challenge | None = None
    ) -> dict[str, HostedSeat]:
        """Reserve cores that are known to be free, and return each team's seat."""
        seats = {
            RunnerSeat(Entrant(name=one.name, version=one.version), one.game, self._clock, self.policy): one
            for one in versions
        }
        if seats:
            reservation = self._runners.reserve_match([one.language for one in versions])
            self._bookings[frozenset(seats)] = Booking(seats, reservation, challenge)
        for version in versions:
            self._queues[version.game].went_last(version.team)
        return {seat.team: seat for seat in seats}
