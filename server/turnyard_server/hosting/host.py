"""Starts a match for each lineup of the lobby, plays each apart from the others, and resumes them."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count, islice
from typing import TypeAlias

import structlog
import trio

from turnyard_protocol.errors import Code, PeerError
from turnyard_protocol.messages import PrivateRoom
from turnyard_rules.dice import Dice
from turnyard_rules.errors import BadInput, WorkerLost
from turnyard_rules.match.events import Entrant
from turnyard_rules.match.fold import Match
from turnyard_runtime.tasks import open_tasks
from turnyard_server.hosting.hosted_match import LocalPool, dismiss, stop_for
from turnyard_server.hosting.lobby import UNRATED, Lineup, Lobby, Scheduler
from turnyard_server.hosting.match_factory import make_match
from turnyard_server.hosting.metrics import Metrics
from turnyard_server.hosting.policy import Policy
from turnyard_server.hosting.running_match import HostContext, MatchPool, RunningMatch, SavedTurn
from turnyard_server.hosting.seats import RemoteSeat, RunnerSeat, seats_of
from turnyard_server.net.heartbeats import PingScheduler
from turnyard_server.referee.clock import FairClock
from turnyard_server.store.journal import RETRY_S, Journal
from turnyard_server.store.log_folder import LogFolder

SEATING_S = 0.5  # How often the lobby looks for waits that have run out.
SPARE_PLACES = 16
"""Beyond a full server's capacity, so that teams with many matches keep nobody from having one."""

MakePool: TypeAlias = Callable[[HostContext], MatchPool]

logger = structlog.get_logger()


class Host:
    """Owns a server's matches and their seats.

    A match that fails is reported and its bots are sent away; the others go on. Cancelling `run` stops
    every match at once, and each resumes from its log at the next start.
    """

    _nursery: trio.Nursery

    def __init__(
        self,
        policy: Policy,
        logs: LogFolder,
        clock: FairClock,
        scheduler: Scheduler,
        pool: MakePool = LocalPool,
    ) -> None:
        self.policy, self.logs, self.clock, self._scheduler = policy, logs, clock, scheduler
        self.lobby, self.metrics = Lobby(policy, scheduler), Metrics()
        self.pings = PingScheduler(clock.now, lambda: len(self.lobby.waiting))
        context = HostContext(policy, logs, clock, self._note_saved)
        self.matches, self.wall_clock = context.matches, context.wall_clock
        self.shares, self.catch_up, self.pool = context.shares, context.catch_up, pool(context)
        self.observers: list[Callable[[RunningMatch], object]] = []
        """Each is shown a match whenever a turn of it is saved. They must be quick."""
        self.awaited: dict[str, RunnerSeat] = {}
        """The seats that a runner is yet to connect, by their tokens."""
        self._sessions: dict[tuple[str, str | None], RemoteSeat] = {}
        self._seats_by_team: defaultdict[str, set[RemoteSeat]] = defaultdict(set)
        self._matches_by_seat: dict[RemoteSeat, RunningMatch] = {}
        self._under_way = 0  # Matches being made or played.
        self._in_spare_places = 0
        self._playing: Counter[str] = Counter()  # Those matches by team, for bots that have connected.
        self._on_stock_maps: defaultdict[str, set[str]] = defaultdict(set)  # Unfinished matches, by game.
        self._serial = count()
        self.metrics.waiting.set_function(lambda: len(self.lobby.waiting))
        self.metrics.running.set_function(lambda: len(self.matches))
        self.metrics.capacity.set_function(self._capacity)
        self.metrics.paused.set_function(lambda: len(self.paused()))
        self.metrics.measure(self.pool)

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Resume unfinished matches, report ready, and host until cancelled."""
        async with open_tasks() as self._nursery:
            self._nursery.start_soon(self.clock.run)
            self._nursery.start_soon(self.pings.run)
            self._nursery.start_soon(self.pool.run)
            await self._resume(self.logs.recover)
            task_status.started()
            self._nursery.start_soon(self._resume_postponed)
            while True:
                await trio.sleep(SEATING_S)
                self._start_matches()

    def paused(self) -> list[str]:
        """List the matches that wait for a full or failing disk."""
        return [*self.logs.postponed, *(one.id for one in self.matches.values() if one.paused)]

    def uses_stock_maps(self, game: str) -> bool:
        """Say whether a match that is running or still to come may have a map from the server's files.

        A secret setting that the organiser has fixed counts as such a map, since it comes again too.
        """
        plan = self.policy.plans.get(game)
        serves_files = plan and (plan.scenario.map or self.policy.seating.maps or plan.fixes_secret_settings)
        # A resumed match keeps its map, whatever the policy is now.
        return bool(serves_files or self._on_stock_maps[game] or self.logs.postponed)

    def seat_of(self, team: str, session: str | None) -> RemoteSeat | None:
        return self._sessions.get((team, session))

    def match_of(self, seat: RemoteSeat) -> RunningMatch | None:
        return self._matches_by_seat.get(seat)

    def enqueue(self, entrant: Entrant, game: str, private: PrivateRoom | None = None) -> RemoteSeat:
        """Raises `PeerError` if the bot may not wait."""
        seat = RemoteSeat(entrant, game, self.clock, self.policy)
        if len(self._seats_by_team[seat.team]) >= self.policy.limits.seats_per_team:
            raise PeerError(Code.BUSY, "This team has as many bots waiting or playing as it may")
        self.lobby.join(seat, private)
        self._remember(seat)
        self._start_matches()
        return seat

    def withdraw(self, seat: RemoteSeat) -> None:
        """Forget a bot that has left, unless it already has a match."""
        if self.lobby.leave(seat):
            self._forget(seat)
        elif running := self.match_of(seat):
            running.note_seat(seat, "seat dropped")

    def send_away(self, teams: Iterable[str], refusal: PeerError) -> None:
        """Take these teams out of the queue. The matches that they are playing go on."""
        for seat in [seat for team in teams for seat in self._seats_by_team.get(team, ())]:
            if self.lobby.leave(seat):
                self._forget(seat)
                seat.dismiss(refusal)

    def _remember(self, seat: RemoteSeat) -> None:
        self._seats_by_team[seat.team].add(seat)
        if seat.entrant.session is not None:
            self._sessions[seat.team, seat.entrant.session] = seat

    def _forget(self, seat: RemoteSeat) -> None:
        self._matches_by_seat.pop(seat, None)
        self._seats_by_team[seat.team].discard(seat)
        if self.seat_of(seat.team, seat.entrant.session) is seat:
            del self._sessions[seat.team, seat.entrant.session]

    async def _resume(self, recover: Callable[[], Iterable[tuple[Match, Journal]]]) -> None:
        for match, journal in await self.logs.disk.offload("bulk", lambda: list(recover())):
            lineup = self.lobby.seat(self._resumed_lineup(match))
            running = self._open(match, lineup, journal)
            running.logger.info("match resumed", turn=max(0, match.turn))
            self._start(lineup, running)

    async def _resume_postponed(self) -> None:
        while self.logs.postponed:
            await trio.sleep(RETRY_S)
            await self._resume(self.logs.recover_postponed)

    def _resumed_lineup(self, match: Match) -> Lineup:
        lineup = Lineup(seats_of(match, self.clock, self.policy), match.created.stake or UNRATED)
        for seat in lineup.remote_seats:
            if not isinstance(seat, RunnerSeat):
                self._remember(seat)
        return lineup

    def _capacity(self) -> int:
        return min(self.policy.limits.matches, self.pool.capacity)

    def _start_matches(self) -> None:
        self.lobby.capacity = self._capacity()
        for lineup in islice(self.lobby.lineups(), max(0, self.lobby.capacity - self._under_way)):
            self._start(lineup, None)
        for lineup in islice(self.lobby.lineups(without=self._playing), self._free_spare_places()):
            self._start(lineup, None, spare=True)

    def _free_spare_places(self) -> int:
        """There is one for each match that a team plays beside its first."""
        if self._under_way < self.lobby.capacity:
            return 0
        places = min(SPARE_PLACES, self._playing.total() - len(self._playing))
        return max(0, min(places - self._in_spare_places, self.policy.limits.matches - self._under_way))

    def _start(self, lineup: Lineup, resumed: RunningMatch | None, *, spare: bool = False) -> None:
        teams = Counter(seat.team for seat in lineup.remote_seats if not isinstance(seat, RunnerSeat))

        async def hold_place() -> None:
            await self._play(lineup, resumed)
            self._under_way -= 1
            self._in_spare_places -= spare
            self._playing -= teams
            self._start_matches()

        self._under_way += 1
        self._in_spare_places += spare
        self._playing.update(teams)
        self._nursery.start_soon(hold_place)

    async def _play(self, lineup: Lineup, resumed: RunningMatch | None) -> None:
        running = resumed
        self.awaited.update({seat.token: seat for seat in lineup.runner_seats})
        try:
            async with self._scheduler.supervising(lineup):
                if running is None:
                    running = await self._create(lineup)
                    await running.journal.create(running.match)
                    running.logger.info("match started", game=running.game.name, names=list(running.names))
                ending = await running.play(resumed=resumed is not None)
        except WorkerLost:
            ending = "lost"
            dismiss(lineup.seats, None)  # They connect again, and wait for another match.
        except Exception as error:
            if running is None and isinstance(error, BadInput):
                dismiss(lineup.seats, "The server cannot make a map for it")
            ending = stop_for(error, lineup.seats, running.logger if running else logger)
        if running is not None:
            del self.matches[running.id]
        for seat in lineup.remote_seats:
            self._forget(seat)
        for seat in lineup.runner_seats:
            self.awaited.pop(seat.token, None)
        self._scheduler.ended(lineup, "finished" if running and running.outcome else ending)

    async def _create(self, lineup: Lineup) -> RunningMatch:
        seed = secrets.randbits(128) if self.policy.seed is None else self.policy.seed
        if self.policy.seed is not None and (serial := next(self._serial)):  # The first is as in `play`.
            seed = Dice(seed).fork("series", serial).below(2**128)
        make = partial(make_match, self.policy, lineup, seed, self.wall_clock.now_ms())
        match = await self.logs.disk.offload("bulk", make)
        return self._open(match, lineup, self.logs.journal(match.created.match))

    def _open(self, match: Match, lineup: Lineup, journal: Journal) -> RunningMatch:
        running = self.matches[match.created.match] = self.pool.open(match, lineup.seats, journal)
        if match.created.stake and match.created.stake.stock_map:
            self._on_stock_maps[match.game.name].add(running.id)
        for seat in lineup.runner_seats:
            seat.note_match(running.id)
        self._scheduler.match_named(lineup, running.id)
        self._matches_by_seat.update(dict.fromkeys(lineup.remote_seats, running))
        return running

    def _note_saved(self, saved: SavedTurn) -> None:
        running = self.matches[saved.match]
        self.metrics.count_turn(saved, running.game.name)
        if saved.ended is not None:
            self.wall_clock.note_end(saved.ended.at_ms)
            self._on_stock_maps[running.game.name].discard(running.id)
            for seat in running.seats:  # Its bot may be back for the next match before `play` returns.
                if isinstance(seat, RemoteSeat):
                    self._forget(seat)
        for observer in self.observers:
            observer(running)
