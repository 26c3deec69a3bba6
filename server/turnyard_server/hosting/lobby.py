"""The bots that wait for a match. It fills private rooms itself, and asks a `Scheduler` about the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Literal, NamedTuple, TypeAlias

import trio

from turnyard_protocol.errors import Code, PeerError
from turnyard_protocol.messages import PrivateRoom
from turnyard_rules.errors import spell_counts
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.events import Stake
from turnyard_server.hosting.policy import Policy
from turnyard_server.hosting.seats import HostedSeat, RemoteSeat, RunnerSeat

UNRATED = Stake(counts_for="nothing")

Ending: TypeAlias = Literal["finished", "interrupted", "lost"]
"""An interrupted match goes on at the next start. A lost one has no log any more."""


class Lineup(NamedTuple):
    """Who is to play a match, in seat order, and for what."""

    seats: Sequence[HostedSeat]
    stake: Stake
    plan: Callable[[], MatchPlan] | None = None
    """Gives the map and the settings, if they are not the server's usual ones. It blocks."""
    seed: int | None = None
    """Fixes the luck, and the map if that is generated."""
    id_prefix: str | None = None
    """Begins the match's id, in place of the game's name."""

    @property
    def remote_seats(self) -> list[RemoteSeat]:
        return [seat for seat in self.seats if isinstance(seat, RemoteSeat)]

    @property
    def runner_seats(self) -> list[RunnerSeat]:
        return [seat for seat in self.seats if isinstance(seat, RunnerSeat)]


@dataclass
class Queue:
    """A game's public queue, or a private room."""

    game: str
    code: str | None
    seats: int
    teams: dict[str, list[RemoteSeat]] = field(default_factory=dict)
    """Each team's waiting bots, by its `name_key`. The longest waiting come first."""


class Scheduler(ABC):
    """Decides whom a server seats from its public queues. No method may block.

    The lobby seats each lineup before it takes the next, so the queues change while they are yielded.
    """

    @property
    @abstractmethod
    def paused(self) -> bool:
        """Whether no match may start, not even in a private room."""

    @abstractmethod
    def check_entry(self, seat: RemoteSeat) -> None:
        """Raise `PeerError` if this bot may not wait."""

    @abstractmethod
    def owed_lineups(self, lobby: "Lobby") -> Iterator[Lineup]:
        """Yield the matches that go before all others."""

    @abstractmethod
    def lineups_from(self, lobby: "Lobby", queue: Queue) -> Iterator[Lineup]:
        """Yield the matches that can start from a public queue."""

    @abstractmethod
    def queue_changed(self, seat: RemoteSeat, *, waiting: bool) -> None:
        """Learn that a bot has joined or left a public queue."""

    @abstractmethod
    def seated(self, lineup: Lineup) -> None:
        """Learn that a match is about to start or to resume."""

    @abstractmethod
    def supervising(self, lineup: Lineup) -> AbstractAsyncContextManager[None]:
        """Look after a lineup's uploaded bots while the block makes or resumes their match, and plays it.

        Entering waits until they are connected, and raises `WorkerLost` if they cannot be started.
        """

    @abstractmethod
    def match_named(self, lineup: Lineup, match_id: str) -> None:
        """Learn its id, before anyone can ask to watch it."""

    @abstractmethod
    def ended(self, lineup: Lineup, ending: Ending) -> None:
        """Learn that a match which was `seated` is over."""


class _Wait(NamedTuple):
    queue: Queue
    since: float
    ticket: int


class Lobby:
    """The queues of one server. A team never plays itself."""

    def __init__(self, policy: Policy, scheduler: Scheduler) -> None:
        self._policy, self._scheduler, self._random = policy, scheduler, Random(policy.seed)
        self._queues: dict[tuple[str, str | None], Queue] = {}
        self._waits: dict[RemoteSeat, _Wait] = {}
        self._tickets = count()
        self.capacity = policy.limits.matches
        """How many matches may run at once, as things stand."""
        self._sitting_out: Container[str] = ()

    @property
    def waiting(self) -> list[RemoteSeat]:
        return list(self._waits)

    def public_teams(self, game: str) -> dict[str, list[RemoteSeat]]:
        return self._queues[game, None].teams if (game, None) in self._queues else {}

    def first_bots(self, queue: Queue) -> list[RemoteSeat]:
        """Return the longest waiting bot of each team that may have a match now."""
        return [own[0] for team, own in queue.teams.items() if team not in self._sitting_out]

    def waited_s(self, seat: RemoteSeat) -> float:
        return trio.current_time() - self._waits[seat].since

    def join(self, seat: RemoteSeat, private: PrivateRoom | None = None) -> None:
        """Raises `PeerError` if the bot may not wait there."""
        self._scheduler.check_entry(seat)
        code, seats = (private.code.casefold(), private.seats) if private else (None, None)
        if seats and seats not in (counts := self._policy.plans[seat.game].game.seat_counts):
            raise PeerError(Code.INVALID, f"This game is for {spell_counts(counts)} seats", "room.seats")
        opened = Queue(seat.game, code, seats or self._policy.sizes_for(seat.game)[0])
        queue = self._queues.setdefault((seat.game, code), opened)
        if seats not in (None, queue.seats):
            raise PeerError(Code.INVALID, f"This room was opened for {queue.seats} seats", "room.seats")
        queue.teams.setdefault(seat.team, []).append(seat)
        self._waits[seat] = _Wait(queue, trio.current_time(), next(self._tickets))
        if code is None:
            self._scheduler.queue_changed(seat, waiting=True)

    def leave(self, seat: RemoteSeat) -> bool:
        """Take a bot out of its queue, and say whether it was still there."""
        if (wait := self._waits.pop(seat, None)) is None:
            return False
        queue = wait.queue
        queue.teams[seat.team].remove(seat)
        if not queue.teams[seat.team]:
            del queue.teams[seat.team]
        if not queue.teams:
            del self._queues[queue.game, queue.code]
        if queue.code is None:
            self._scheduler.queue_changed(seat, waiting=False)
        return True

    def lineups(self, without: Container[str] = ()) -> Iterator[Lineup]:
        """Take out and yield the matches that can start: owed ones, then those of the longest waits.

        The teams in `without` get only what is owed.
        """
        if self._scheduler.paused:
            return
        self._sitting_out = without
        yield from map(self.seat, self._scheduler.owed_lineups(self))
        for queue in sorted(self._queues.values(), key=self._waiting_since):
            lineups = self._room_lineups(queue) if queue.code else self._scheduler.lineups_from(self, queue)
            yield from map(self.seat, lineups)

    def seat(self, lineup: Lineup) -> Lineup:
        for seat in lineup.remote_seats:
            self.leave(seat)
        self._scheduler.seated(lineup)
        return lineup

    def in_seat_order(
        self, waiting: Sequence[RemoteSeat], others: Sequence[HostedSeat] = ()
    ) -> list[HostedSeat]:
        seats: list[HostedSeat] = [*sorted(waiting, key=lambda seat: self._waits[seat].ticket), *others]
        if self._policy.seating.shuffle:
            self._random.shuffle(seats)
        return seats

    def _waiting_since(self, queue: Queue) -> float:
        return self._waits[next(iter(queue.teams.values()))[0]].since

    def _room_lineups(self, queue: Queue) -> Iterator[Lineup]:
        while len(free := self.first_bots(queue)) >= queue.seats:
            yield Lineup(self.in_seat_order(free[: queue.seats]), UNRATED)
