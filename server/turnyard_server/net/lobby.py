"""The bots that wait for a match, and who is seated next: fixtures first, then rooms and ladders."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import NamedTuple

import trio

from turnyard_protocol.errors import Code, PeerError
from turnyard_protocol.messages import PrivateRoom
from turnyard_rules.match.events import Stake
from turnyard_server.ladder.agenda import Agenda
from turnyard_server.ladder.attendance import Attendance
from turnyard_server.ladder.history import UNVERSIONED, Step
from turnyard_server.ladder.matchmaking import Candidate, Matchmaker
from turnyard_server.ladder.ratings import MU
from turnyard_server.ladder.records import UNRATED
from turnyard_server.ladder.rulings import Rulings
from turnyard_server.ladder.stand_ins import EmptySeat, HouseSeat, house_names
from turnyard_server.ladder.tournaments import Fixture
from turnyard_server.net.policy import Policy
from turnyard_server.net.remote_seat import RemoteSeat
from turnyard_server.referee.clock import FairClock
from turnyard_server.store.accounts import is_house

HOUSE_BOTS_MAX = 20  # Each is a process on the server's machine.
BANNED = PeerError(Code.UNAUTHORISED, "The organiser has banned this team")

_RATED = Stake(counts_for="ladder")


class Table(NamedTuple):
    seats: Sequence[RemoteSeat]
    stake: Stake
    fixture: Fixture | None = None


@dataclass
class _Queue:
    """A game's public queue, or a private room."""

    game: str
    code: str | None
    seats: int
    teams: dict[str, list[RemoteSeat]] = field(default_factory=dict)


class _Wait(NamedTuple):
    queue: _Queue
    since: float
    ticket: int


class Lobby:
    def __init__(self, policy: Policy, clock: FairClock) -> None:
        self.rulings, self.agenda = Rulings(), Agenda()
        self.attendance: defaultdict[str, Attendance] = defaultdict(Attendance)
        self.ratings: defaultdict[str, dict[str, Step]] = defaultdict(dict)
        """By game and team. They may lag behind the matches, or be missing."""
        self._policy, self._clock, self._random = policy, clock, Random(policy.seed)
        self._matchmakers = {
            game: Matchmaker(policy.sizes, policy.seating.gather_s, self._random) for game in policy.plans
        }
        self._queues: dict[tuple[str, str | None], _Queue] = {}
        self._waits: dict[RemoteSeat, _Wait] = {}
        self._tickets, self._house_bots = count(), 0

    @property
    def waiting(self) -> list[RemoteSeat]:
        return list(self._waits)

    def join(self, seat: RemoteSeat, private: PrivateRoom | None = None) -> None:
        if seat.team in self.rulings.banned:
            raise PeerError(BANNED.code, BANNED.message)
        code, seats = (private.code.casefold(), private.seats) if private else (None, None)
        queue = self._queues.setdefault(
            (seat.game, code), _Queue(seat.game, code, seats or self._policy.seats)
        )
        if seats not in (None, queue.seats):
            raise PeerError(Code.INVALID, f"This room was opened for {queue.seats} seats", "room.seats")
        queue.teams.setdefault(seat.team, []).append(seat)
        self._waits[seat] = _Wait(queue, trio.current_time(), next(self._tickets))
        if code is None:
            self.attendance[seat.game].come(seat)

    def leave(self, seat: RemoteSeat) -> bool:
        """Take a bot out of the queue, and say whether it was still there."""
        if (wait := self._waits.pop(seat, None)) is None:
            return False
        queue = wait.queue
        queue.teams[seat.team].remove(seat)
        if not queue.teams[seat.team]:
            del queue.teams[seat.team]
        if not queue.teams:
            del self._queues[queue.game, queue.code]
        if queue.code is None:
            self.attendance[seat.game].go(seat)
        return True

    def tables(self) -> Iterator[Table]:
        """Yield tables that can start, each seated as it is yielded. A team never plays itself."""
        if self.rulings.paused:
            self.agenda.stop_clocks()
            return
        for game in self._policy.plans:
            yield from map(self.sit, self._fixture_tables(game))
        for queue in sorted(self._queues.values(), key=self._waiting_since):
            yield from map(self.sit, self._room_tables(queue) if queue.code else self._ladder_tables(queue))

    def sit(self, table: Table) -> Table:
        for seat in table.seats:
            self.leave(seat)
        for seat in self._attending(table):
            self.attendance[seat.game].come(seat, playing=True)
        self._house_bots += sum(isinstance(seat, HouseSeat) for seat in table.seats)
        self.agenda.begin(table.stake)
        return table

    def rise(self, table: Table, *, finished: bool) -> None:
        for seat in self._attending(table):
            self.attendance[seat.game].go(seat, playing=True)
        self._house_bots -= sum(isinstance(seat, HouseSeat) for seat in table.seats)
        self.agenda.end(table.stake, finished=finished)

    def _attending(self, table: Table) -> list[RemoteSeat]:
        teams = [seat for seat in table.seats if not isinstance(seat, EmptySeat | HouseSeat)]
        return [] if table.stake.counts_for == "nothing" else teams

    def _waiting_since(self, queue: _Queue) -> float:
        return self._waits[next(iter(queue.teams.values()))[0]].since

    def _fixture_tables(self, game: str) -> Iterator[Table]:
        ready = self._queues[game, None].teams if (game, None) in self._queues else {}
        for fixture in self.agenda.due(game, ready, self.attendance[game], self.rulings.banned):
            seats = [
                ready[team][0]
                if team in ready
                else (HouseSeat if is_house(team) else EmptySeat)(name, game, self._clock)
                for team, name in zip(fixture.teams, fixture.names, strict=True)
            ]
            absent = tuple(number for number, seat in enumerate(seats) if isinstance(seat, EmptySeat))
            yield Table(seats, fixture.stake.model_copy(update={"absent": absent or None}), fixture)

    def _room_tables(self, queue: _Queue) -> Iterator[Table]:
        while len(queue.teams) >= queue.seats:
            yield Table(self._seated([own[0] for own in queue.teams.values()][: queue.seats]), UNRATED)

    def _ladder_tables(self, queue: _Queue) -> Iterator[Table]:
        attendance = self.attendance[queue.game]
        reserved = self.agenda.reserved(queue.game, attendance)
        drawn = True
        while drawn:  # Again, for teams that wait on several connections.
            drawn = False
            free = [own[0] for team, own in queue.teams.items() if team not in reserved]
            if len(free) >= queue.seats:
                candidates = [self._candidate(seat, attendance.playing) for seat in free]
                active = len(attendance.around() - reserved)
                for teams in self._matchmakers[queue.game].tables(candidates, active):
                    drawn = True
                    yield Table(self._seated([queue.teams[team][0] for team in teams]), _RATED)
        if self._needs_filling(free, attendance.playing):
            kinds = self._policy.seating.fill_with[queue.game]
            names = house_names(self._random.sample(kinds, len(kinds)), queue.seats - len(free))
            yield Table(
                self._seated(free, [HouseSeat(name, queue.game, self._clock) for name in names]), _RATED
            )

    def _candidate(self, seat: RemoteSeat, playing: Counter[str]) -> Candidate:
        step = self.ratings[seat.game].get(seat.team)
        played = step.matches if step and step.version == (seat.entrant.version or UNVERSIONED) else 0
        return Candidate(
            seat.team, step.mu if step else MU, played + playing[seat.team], self._waited_s(seat)
        )

    def _needs_filling(self, free: Sequence[RemoteSeat], playing: Collection[str]) -> bool:
        after_s, empty = self._policy.seating.fill_after_s, self._policy.seats - len(free)
        if after_s is None or not 0 < empty <= HOUSE_BOTS_MAX - self._house_bots:
            return False
        return any(seat.team not in playing and self._waited_s(seat) >= after_s for seat in free)

    def _waited_s(self, seat: RemoteSeat) -> float:
        return trio.current_time() - self._waits[seat].since

    def _seated(self, waiting: Sequence[RemoteSeat], house: Sequence[RemoteSeat] = ()) -> list[RemoteSeat]:
        seats = [*sorted(waiting, key=lambda seat: self._waits[seat].ticket), *house]
        if self._policy.seating.shuffle:
            self._random.shuffle(seats)
        return seats
