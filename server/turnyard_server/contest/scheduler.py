"""Decides whom a contest's server seats: the fixtures that are owed, then the ladder."""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence, Set
from contextlib import asynccontextmanager
from functools import partial
from random import Random
from typing import TypeAlias

from turnyard_protocol.errors import Code, PeerError
from turnyard_rules.match.events import Stake
from turnyard_server.contest.fixture_queue import Attendance, FixtureQueue
from turnyard_server.contest.fixture_settings import fixture_plan
from turnyard_server.contest.history import UNVERSIONED, RatingEntry
from turnyard_server.contest.matchmaking import Candidate, Matchmaker
from turnyard_server.contest.ratings import MU
from turnyard_server.contest.state import ContestState
from turnyard_server.contest.tournaments import Fixture
from turnyard_server.hosting.lobby import Ending, Lineup, Lobby, Queue, Scheduler
from turnyard_server.hosting.policy import Policy
from turnyard_server.hosting.seats import (
    EmptySeat,
    HostedSeat,
    HouseSeat,
    RemoteSeat,
    RunnerSeat,
    house_names,
)
from turnyard_server.store.accounts import is_house
from turnyard_server.store.log_folder import LogFolder

HOUSE_BOTS_MAX = 20  # Each is a process on the server's machine.
BANNED = PeerError(Code.UNAUTHORISED, "The organiser has banned this team")
RATED = Stake(counts_for="ladder")

OrderReplay: TypeAlias = Callable[[str], Awaitable[None]]
"""Records that a match, which may still be running, is void and is to be played again."""


class ContestScheduler(Scheduler):
    """Works from memory alone. The `Director` brings it the decisions, the fixtures and the ratings."""

    def __init__(self, policy: Policy, logs: LogFolder, replay: OrderReplay) -> None:
        self.policy, self.fixtures = policy, FixtureQueue()
        self.attendance: defaultdict[str, Attendance] = defaultdict(Attendance)
        self._state = ContestState()
        self._ratings: dict[tuple[str, str], RatingEntry] = {}  # By game and team. They may lag behind.
        self._logs, self._replay, self._random, self._house_bots = logs, replay, Random(policy.seed), 0
        self.matchmakers = {
            game: Matchmaker(policy.sizes_for(game), policy.seating.gather_s, self._random)
            for game in policy.plans
        }

    @property
    def state(self) -> ContestState:
        return self._state

    @property
    def paused(self) -> bool:
        return self._state.paused

    def follow(self, state: ContestState) -> None:
        if self._state.paused:
            self.fixtures.restart_no_show_waits()
        self._state = state

    def note_ratings(self, game: str, ratings: dict[str, RatingEntry]) -> None:
        self._ratings |= {(game, team): entry for team, entry in ratings.items()}

    def rating_of(self, game: str, team: str) -> RatingEntry | None:
        return self._ratings.get((game, team))

    def teams_present(self, game: str) -> dict[str, str]:
        """Return the name of each team that could play now, by its `name_key`."""
        return {team: self.attendance[game].names[team] for team in self.attendance[game].around()}

    def field_size(self, game: str, reserved: Set[str]) -> int:
        """Count the teams that a waiting bot may soon meet on the ladder."""
        return len(self.attendance[game].around() - reserved)

    def needs_map_of(self, game: str, match_id: str, stake: Stake) -> bool:
        """Say whether a fixture that is running or still to come may be played on this match's map."""
        tournament_on_files = any(
            one.has_map_files
            and one.opening.game == game
            and (one.checking_in or self.fixtures.is_open(one.name))
            for one in self._state.tournaments.values()
        )
        shares_files = tournament_on_files and self._state.map_is_from_file(stake)
        return shares_files or self.fixtures.owes_stock_map(game) or self.fixtures.needs_map_of(match_id)

    def check_entry(self, seat: RemoteSeat) -> None:
        if seat.team in self._state.banned:
            raise PeerError(BANNED.code, BANNED.message)

    def owed_lineups(self, lobby: Lobby) -> Iterator[Lineup]:
        for game in self.policy.plans:
            ready = lobby.public_teams(game)
            for fixture in self.fixtures.due(game, ready, self.attendance[game], self._state.banned):
                yield self.fixture_lineup(fixture, ready)

    def fixture_lineup(self, fixture: Fixture, ready: Mapping[str, Sequence[HostedSeat]]) -> Lineup:
        """Seat the first bot of each team that is ready. The other teams forfeit."""
        game = fixture.game
        seats = [
            ready[team][0] if team in ready else (HouseSeat if is_house(team) else EmptySeat)(name, game)
            for team, name in zip(fixture.teams, fixture.names, strict=True)
        ]
        absent = tuple(number for number, seat in enumerate(seats) if isinstance(seat, EmptySeat))
        stake = fixture.stake.model_copy(update={"absent": absent or None})
        return Lineup(seats, stake, partial(fixture_plan, fixture, self.policy.plans[game], self._logs))

    def lineups_from(self, lobby: Lobby, queue: Queue) -> Iterator[Lineup]:
        reserved = self.fixtures.reserved(queue.game, self.attendance[queue.game])
        drawn = True
        while drawn:  # Again, for teams that wait on several connections.
            drawn = False
            free = [seat for seat in lobby.first_bots(queue) if seat.team not in reserved]
            if len(free) >= queue.seats:
                candidates = [self.candidate(seat, lobby.waited_s(seat)) for seat in free]
                field = self.field_size(queue.game, reserved)
                for teams in self.matchmakers[queue.game].tables(candidates, field):
                    drawn = True
                    yield Lineup(lobby.in_seat_order([queue.teams[team][0] for team in teams]), RATED)
        if self._has_waited_for_house_bots(lobby, free) and (
            house := self.house_seats(queue.game, queue.seats - len(free))
        ):
            yield Lineup(lobby.in_seat_order(free, house), RATED)

    def house_seats(self, game: str, count: int) -> list[HouseSeat]:
        """Return house bots for a table's empty seats, or none if it is not to be filled now."""
        kinds = self.policy.seating.fill_with.get(game)
        if not kinds or count < 1 or not self.has_house_bots(count):
            return []
        return [HouseSeat(name, game) for name in house_names(self._random.sample(kinds, len(kinds)), count)]

    def has_house_bots(self, count: int) -> bool:
        return self._house_bots + count <= HOUSE_BOTS_MAX

    def queue_changed(self, seat: RemoteSeat, *, waiting: bool) -> None:
        attendance = self.attendance[seat.game]
        (attendance.come if waiting else attendance.go)(seat)

    def seated(self, lineup: Lineup) -> None:
        for seat in _attending(lineup):
            self.attendance[seat.game].come(seat, playing=True)
        self._house_bots += sum(isinstance(seat, HouseSeat) for seat in lineup.seats)
        self.fixtures.begin(lineup.stake)

    def match_named(self, lineup: Lineup, match_id: str) -> None:
        self.fixtures.note_match(match_id, lineup.stake)

    @asynccontextmanager
    async def supervising(self, lineup: Lineup) -> AsyncIterator[None]:
        if lineup.runner_seats:  # The match is resumed, but its bots ended with the server's last run.
            await self.replay_if_it_counts(lineup)
            for seat in lineup.runner_seats:
                seat.abandon("its runner was lost")
        yield

    async def replay_if_it_counts(self, lineup: Lineup) -> None:
        if lineup.stake.counts_for != "nothing":
            await self._replay(await lineup.runner_seats[0].await_match_id())

    def ended(self, lineup: Lineup, ending: Ending) -> None:
        for seat in _attending(lineup):
            self.attendance[seat.game].go(seat, playing=True)
        self._house_bots -= sum(isinstance(seat, HouseSeat) for seat in lineup.seats)
        self.fixtures.end(lineup.stake, ending)

    def candidate(self, seat: RemoteSeat, waited_s: float) -> Candidate:
        entry = self.rating_of(seat.game, seat.team)
        played = entry.matches if entry and entry.version == (seat.entrant.version or UNVERSIONED) else 0
        playing = self.attendance[seat.game].playing[seat.team]
        return Candidate(seat.team, entry.mu if entry else MU, played + playing, waited_s)

    def _has_waited_for_house_bots(self, lobby: Lobby, free: Sequence[RemoteSeat]) -> bool:
        if (after_s := self.policy.seating.fill_after_s) is None:
            return False
        idle = (seat for seat in free if seat.team not in self.attendance[seat.game].playing)
        return any(lobby.waited_s(seat) >= after_s for seat in idle)


def _attending(lineup: Lineup) -> list[RemoteSeat]:
    connected = [seat for seat in lineup.remote_seats if not isinstance(seat, RunnerSeat)]
    return [] if lineup.stake.counts_for == "nothing" else connected
