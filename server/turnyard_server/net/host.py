"""Owns the matches: seats waiting bots, plays each match apart from the others, and resumes them."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count

import structlog
import trio

from turnyard_client.tasks import open_tasks
from turnyard_protocol.errors import Code, PeerError
from turnyard_rules.dice import Dice
from turnyard_rules.match.events import Entrant
from turnyard_rules.match.fold import Match
from turnyard_server.net.lobby import Lobby
from turnyard_server.net.metrics import Metrics
from turnyard_server.net.policy import Policy
from turnyard_server.net.remote_seat import RemoteSeat
from turnyard_server.net.room import Room
from turnyard_server.referee.clock import FairClock
from turnyard_server.referee.naming import new_match
from turnyard_server.store.journal import Journal
from turnyard_server.store.log_folder import LogFolder

logger = structlog.get_logger()


class Host:
    _nursery: trio.Nursery

    def __init__(self, policy: Policy, logs: LogFolder, clock: FairClock) -> None:
        self.policy, self.logs, self.clock = policy, logs, clock
        self.lobby, self.metrics = Lobby(policy.seats), Metrics()
        self.rooms: dict[str, Room] = {}
        self.observers: list[Callable[[Match], object]] = []
        """Each is shown every turn once it is saved. They must be quick."""
        self._sessions: dict[Entrant, RemoteSeat] = {}
        self._rooms_by_seat: dict[RemoteSeat, Room] = {}
        self._tables = 0  # Matches being made or played.
        self._serial = count()
        self.metrics.waiting.set_function(lambda: len(self.lobby.waiting))
        self.metrics.running.set_function(lambda: len(self.rooms))
        self.metrics.paused.set_function(lambda: len(self.paused()))
        self.metrics.stalled.set_function(lambda: clock.stalled_s)

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Resume unfinished matches, report ready, and host until cancelled."""
        async with open_tasks() as self._nursery:
            self._nursery.start_soon(self.clock.run)
            for match, journal in await self.logs.disk.offload("bulk", lambda: list(self.logs.recover())):
                seats = [self._new_seat(entrant, match.game.name) for entrant in match.created.entrants]
                room = self._open_room(match, seats, journal)
                room.logger.info("match resumed", turn=max(0, match.turn))
                self._start_table(seats, room)
            task_status.started()

    def paused(self) -> list[Room]:
        return [room for room in self.rooms.values() if room.journal.paused]

    def map_comes_again(self, game: str, match_id: str) -> bool:
        """Say whether a match that is running or still to come is played on this match's map."""
        plan = self.policy.plans.get(game)
        return plan is not None and plan.scenario.map is not None

    def seat_of(self, entrant: Entrant) -> RemoteSeat | None:
        return self._sessions.get(entrant)

    def room_of(self, seat: RemoteSeat) -> Room | None:
        return self._rooms_by_seat.get(seat)

    def enqueue(self, entrant: Entrant, game: str) -> RemoteSeat:
        self.lobby.join(seat := self._new_seat(entrant, game))
        self._fill_tables()
        return seat

    def withdraw(self, seat: RemoteSeat) -> None:
        """Forget a bot that has left, unless it already has a match."""
        if self.lobby.leave(seat):
            self._forget(seat)

    def _new_seat(self, entrant: Entrant, game: str) -> RemoteSeat:
        seat = RemoteSeat(entrant, game, self.clock, self.policy.lag_cap_ms / 1000)
        if entrant.session is not None:
            self._sessions[entrant] = seat
        return seat

    def _forget(self, seat: RemoteSeat) -> None:
        self._rooms_by_seat.pop(seat, None)
        if self._sessions.get(seat.entrant) is seat:
            del self._sessions[seat.entrant]

    def _fill_tables(self) -> None:
        while self._tables < self.policy.limits.matches and (seats := self.lobby.next_table()):
            self._start_table(seats, None)

    def _start_table(self, seats: Sequence[RemoteSeat], room: Room | None) -> None:
        self._tables += 1
        self._nursery.start_soon(self._run_table, seats, room)

    async def _run_table(self, seats: Sequence[RemoteSeat], room: Room | None) -> None:
        try:
            if room is None:
                room = await self._create_room(seats)
            else:
                await room.await_seats(self.policy.grace_ms / 1000)
            await room.play(self._observe)
        except Exception:
            # A fault in one game's rules must not end the other matches. The log stays for the next start.
            (room.logger if room else logger).exception("match stopped by a fault in the server")
            for link in filter(None, (seat.link for seat in seats)):
                link.close(PeerError(Code.UNKNOWN_MATCH, "A fault in the server stopped the match"))
        if room is not None:
            del self.rooms[room.id]
        for seat in seats:
            self._forget(seat)
        self._tables -= 1
        self._fill_tables()

    async def _create_room(self, seats: Sequence[RemoteSeat]) -> Room:
        plan, seed = self.policy.plans[seats[0].game], self.policy.seed
        if seed is not None and (serial := next(self._serial)):  # The first is the match that `play` makes.
            seed = Dice(seed).fork("series", serial).below(2**128)
        entrants = [seat.entrant for seat in seats]
        match = await self.logs.disk.offload("bulk", partial(new_match, plan, entrants, seed))
        journal = self.logs.journal(match.created.match)
        room = self._open_room(match, seats, journal)
        await journal.create(match)
        room.logger.info("match started", game=plan.game.name, names=list(match.names))
        return room

    def _open_room(self, match: Match, seats: Sequence[RemoteSeat], journal: Journal) -> Room:
        room = self.rooms[match.created.match] = Room(match, seats, journal, self.clock, self.metrics)
        self._rooms_by_seat.update(dict.fromkeys(seats, room))
        return room

    def _observe(self, match: Match) -> None:
        for observer in self.observers:
            observer(match)
