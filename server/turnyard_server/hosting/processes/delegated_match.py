"""The coordinator's side of a match that a match process referees."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from weakref import WeakKeyDictionary

import trio

from turnyard_protocol.errors import Code, PeerError
from turnyard_rules.match.fold import Match
from turnyard_server.hosting.hosted_match import dismiss
from turnyard_server.hosting.lobby import Ending
from turnyard_server.hosting.processes import messages
from turnyard_server.hosting.processes.match_process import MatchProcess
from turnyard_server.hosting.running_match import HostContext, RunningMatch, SavedTurn
from turnyard_server.hosting.seats import HostedSeat, RemoteSeat, RunnerSeat
from turnyard_server.net.link import Link
from turnyard_server.store.journal import Journal

DEATHS_MAX = 5
"""Of its processes in one turn. The match may be what kills them, so then it is left for the next start."""

_FAULT = "A fault in the server stopped the match"


class DelegatedMatch(RunningMatch):
    """Its seats hold connections only until the process is ready for them."""

    def __init__(
        self,
        match: Match,
        seats: Sequence[HostedSeat],
        journal: Journal,
        context: HostContext,
        place: Callable[[int | None, bool], Awaitable[MatchProcess]],
    ) -> None:
        """`place` chooses a process, or gives the successor of the one with that number.

        It is also told whether this match may be what killed the last ones.
        """
        super().__init__(match, seats, journal)
        self.relayed = False
        """Whether the coordinator has had to relay one of its connections."""
        self._match, self._context, self._place = match, context, place
        self._process: MatchProcess | None = None
        self._is_open = self._lost_a_process = False
        self._deaths = 0
        self._seen: WeakKeyDictionary[Link, int] = WeakKeyDictionary()
        self._stopped = trio.Event()
        self._ending: Ending | None = None
        for number, seat in self._runner_seats():
            seat.on_abandon = partial(self._abandon, number)

    @property
    def match(self) -> Match:
        return self._match

    @property
    def paused(self) -> bool:
        return self.journal.paused or (self._process is not None and self.id in self._process.status.paused)

    async def play(self, *, resumed: bool) -> Ending:
        while self._ending is None and self.outcome is None and self._deaths < DEATHS_MAX:
            number = self._process.number if self._process else None
            self._process = process = await self._place(number, self._deaths > 1)
            resumed |= await self._play_in(process, resumed)
        if self._deaths == DEATHS_MAX:
            self.logger.error("match stopped, because its process keeps dying", turn=max(0, self.turn))
        dismiss(self.seats, None if self.outcome else _FAULT)  # Those that were never handed over.
        return "finished" if self.outcome else self._ending or "interrupted"

    async def serve_seat(self, link: Link, seat: RemoteSeat, seen: int) -> None:
        if (
            self._is_open
            and self._process
            and not self._process.responds
            and not isinstance(seat, RunnerSeat)
        ):
            # Each attempt of a bot would otherwise keep a connection, until the process is killed.
            raise PeerError(Code.BUSY, "The match's process does not answer; try again shortly")
        self._seen[link] = seen
        if self._is_open:
            self._hand_over(link, seat)
        else:
            await seat.serve(link, partial(self.note_seat, seat, "seat dropped"))

    async def _play_in(self, process: MatchProcess, resumed: bool) -> bool:
        """Return once the process has stopped the match or has died. Say whether it was given the match."""
        process.matches[self.id], self._stopped = self._take, trio.Event()
        try:
            await process.started.wait()
            if given := process.ready:
                self._deaths += 1  # Unless it saves a turn or stops the match.
                connected = [
                    n for n, seat in enumerate(self.seats) if isinstance(seat, RemoteSeat) and seat.link
                ]
                process.tick()
                process.send(messages.Open(self.id, resumed, connected))
            await self._stopped.wait()
            return given
        finally:
            del process.matches[self.id]

    def _take(self, report: messages.MatchReport | SavedTurn | None) -> None:
        match report:
            case SavedTurn():
                self._catch_up_to(report.turn - 1)
                self._note_saved(report)
            case messages.Opened(_, turn):
                self._catch_up_to(turn)
                self._open()
            case messages.RunnerFinished(_, number, clean):
                dict(self._runner_seats())[number].finish(clean=clean)
            case messages.RunnerDropped(_, number, fell_silent):
                dict(self._runner_seats())[number].on_drop(fell_silent)
            case messages.Stopped(_, ending):
                self._ending, self._is_open, self._deaths = ending, False, 0
                self._stopped.set()
            case None:
                self._lose_process()

    def _open(self) -> None:
        self._is_open = True
        if self._lost_a_process:
            self.logger.info("match resumed", turn=max(0, self.turn))
        for number, runner in self._runner_seats():
            if runner.abandoned:
                self._abandon(number, runner.abandoned)
        for seat in self.seats:
            if isinstance(seat, RemoteSeat) and (link := seat.link):
                seat.link = None
                self._hand_over(link, seat)

    def _lose_process(self) -> None:
        was_open, self._is_open, self._lost_a_process = self._is_open, False, True
        for _, seat in self._runner_seats():
            if was_open and not seat.finished and not seat.abandoned:  # An uploaded bot cannot rejoin.
                seat.on_drop(False)
        self._stopped.set()

    def _hand_over(self, link: Link, seat: RemoteSeat) -> None:
        assert self._process is not None
        number, seen = self.seats.index(seat), self._seen.pop(link, -1)
        link.hand_over(partial(self._process.serve_link, self.id, number, seen, self._note_relay))

    def _note_relay(self) -> None:
        self.relayed = True

    def _abandon(self, seat: int, why: str) -> None:
        if self._process and self._is_open:
            self._process.send(messages.Abandon(self.id, seat, why))

    def _catch_up_to(self, turn: int) -> None:
        """Note the turns that a process saved, but died before it reported."""
        for missed in range(self.turn + 1, turn + 1):
            self._note_saved(SavedTurn(self.id, missed))

    def _note_saved(self, saved: SavedTurn) -> None:
        self.turn, self.outcome, self._deaths = saved.turn, saved.ended.outcome if saved.ended else None, 0
        self._context.on_saved(saved)

    def _runner_seats(self) -> Iterator[tuple[int, RunnerSeat]]:
        return ((number, seat) for number, seat in enumerate(self.seats) if isinstance(seat, RunnerSeat))
