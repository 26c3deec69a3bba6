"""What a match process does: it referees the matches that the coordinator gives it, and reports on them."""

from contextlib import nullcontext
from functools import partial
from typing import NoReturn

import structlog
import trio

from turnyard_protocol.errors import Code
from turnyard_rules.match.fold import Match
from turnyard_rules.match.log import MatchLog
from turnyard_runtime.retry import retry
from turnyard_runtime.tasks import open_tasks
from turnyard_server.hosting.headroom import Headroom
from turnyard_server.hosting.hosted_match import HostedMatch, stop_for
from turnyard_server.hosting.lobby import Ending
from turnyard_server.hosting.policy import Policy
from turnyard_server.hosting.processes import messages
from turnyard_server.hosting.processes.channel import Channel
from turnyard_server.hosting.running_match import HostContext, SavedTurn
from turnyard_server.hosting.seats import RemoteSeat, RunnerSeat, seats_of
from turnyard_server.net.heartbeats import PingScheduler
from turnyard_server.net.link import LINGER_S, Link
from turnyard_server.referee.clock import FairClock
from turnyard_server.store.journal import RETRY_S, Journal
from turnyard_server.store.log_folder import LogFolder

REPORT_S = 0.05  # Saved turns are reported together, so spectators see them up to this much later.
REPORTS_PER_STATUS = 10
HANDOVER_S = LINGER_S + 1  # A new match waits this long for connections that are on their way.

logger = structlog.get_logger()


class MatchWorker:
    """Its clock ticks only when the coordinator says so, since relayed and returning bots wait for both."""

    def __init__(self, channel: Channel, policy: Policy, logs: LogFolder, clock: FairClock) -> None:
        self._channel, self._policy, self._logs, self._clock = channel, policy, logs, clock
        self._context = HostContext(policy, logs, clock, self._note_saved)
        self.matches = self._context.matches
        self._pings, self._headroom = PingScheduler(clock.now, lambda: 0), Headroom(self.matches.values)
        self._unreported: list[SavedTurn] = []
        self._unreadable: set[str] = set()  # Matches whose logs wait for a failing disk.
        self._under_way, self._idle_s = 0, 0.0

    async def run(self) -> NoReturn:
        """Raises `EOFError` once the coordinator has gone."""
        async with open_tasks() as nursery:
            for task in (self._pings.run, self._headroom.run, self._keep_reporting):
                nursery.start_soon(task)
            while True:
                message, stream = await self._channel.receive()
                match message:
                    case messages.Tick(earliest_ms):
                        self._tick(earliest_ms)
                    case messages.Open():
                        self._under_way += 1
                        nursery.start_soon(self._play, message)
                    case messages.Join():
                        nursery.start_soon(self._serve, message, stream)
                    case messages.Abandon(match_id, number, why) if match_id in self.matches:
                        seat = self.matches[match_id].seats[number]
                        assert isinstance(seat, RunnerSeat)
                        seat.abandon(why)
        raise AssertionError("unreachable")

    def _tick(self, earliest_ms: int) -> None:
        stalled_s = self._clock.stalled_s
        self._clock.tick()
        if not self._under_way:  # A process without matches gets no ticks, and that is no pause.
            self._idle_s += self._clock.stalled_s - stalled_s
        self._context.wall_clock.note_end(earliest_ms - 1)

    async def _play(self, order: messages.Open) -> None:
        try:
            ending = await self._take_over_and_play(order)
        except Exception as error:  # Its bots are still with the coordinator.
            ending = stop_for(error, (), logger.bind(match=order.match))
        self.matches.pop(order.match, None)
        self._under_way -= 1
        self._report(messages.Stopped(order.match, ending))

    async def _take_over_and_play(self, order: messages.Open) -> Ending:
        if (unfinished := await self._take_over(order.match)) is None:
            log = await self._logs.disk.offload("bulk", lambda: MatchLog(self._logs.read(order.match) or b""))
            self._note_saved(SavedTurn(order.match, log.turns, log.ended))
            return "finished"
        match, journal = unfinished
        hosted = HostedMatch(match, seats_of(match, self._clock, self._policy), journal, self._context)
        self.matches[hosted.id] = hosted
        for number, seat in enumerate(hosted.seats):
            if isinstance(seat, RunnerSeat):
                seat.on_finish = partial(self._report_runner, messages.RunnerFinished, hosted.id, number)
                seat.on_drop = partial(self._report_runner, messages.RunnerDropped, hosted.id, number)
        self._report(messages.Opened(hosted.id, hosted.turn))
        del match, unfinished  # Or the first position would be kept to the end.
        if not order.resumed:
            await hosted.await_bots(order.connected, HANDOVER_S)
        return await hosted.play(resumed=order.resumed)

    async def _take_over(self, match_id: str) -> tuple[Match, Journal] | None:
        def pause(error: OSError) -> None:
            if match_id not in self._unreadable:
                logger.error("match paused until its log can be saved", match=match_id, cause=error.strerror)
            self._unreadable.add(match_id)

        attempt = partial(self._logs.disk.offload, "opening", partial(self._logs.take_over, match_id))
        try:
            return await retry(attempt, OSError, pause, pause_s=RETRY_S, pause_s_max=RETRY_S)
        finally:
            self._unreadable.discard(match_id)

    async def _serve(self, join: messages.Join, stream: trio.abc.Stream | None) -> None:
        refusal = None
        try:
            refusal = await self._serve_link(join, stream) if stream else None
        except Exception:
            logger.exception("connection stopped by a fault in the server", match=join.match)
        self._report(messages.Closed(join.link, refusal))

    async def _serve_link(self, join: messages.Join, stream: trio.abc.Stream) -> Code | None:
        if (hosted := self.matches.get(join.match)) is None:
            await trio.aclose_forcefully(stream)  # It has just ended. The bot tries again, and gets the rest.
            return None
        seat = hosted.seats[join.seat]
        assert isinstance(seat, RemoteSeat)

        async def converse(link: Link) -> None:
            with self._pings.watching(link.check_heartbeat) if link.heartbeats else nullcontext():
                await hosted.serve_seat(link, seat, join.seen)

        link = Link(stream, self._policy.limits, self._clock, partial(self._context.shares.pay, seat.team))
        link.take_over(join.state)
        link.end.dialect = hosted.game.dialect
        await link.serve(converse)
        return link.refusal

    def _note_saved(self, saved: SavedTurn) -> None:
        self._unreported.append(saved)
        if saved.ended is not None:  # The coordinator must know before a bot can ask it for the standings.
            self._report_turns()

    async def _keep_reporting(self) -> None:
        while True:
            paused = [*self._unreadable, *(one.id for one in self.matches.values() if one.paused)]
            headroom, stalled_s = self._headroom, self._clock.stalled_s - self._idle_s
            self._report(messages.Status(headroom.capacity, headroom.load, stalled_s, paused))
            for _ in range(REPORTS_PER_STATUS):
                await trio.sleep(REPORT_S)
                self._report_turns()

    def _report_runner(
        self, kind: type[messages.RunnerFinished | messages.RunnerDropped], match: str, seat: int, how: bool
    ) -> None:
        self._report(kind(match, seat, how))

    def _report(self, message: messages.Message) -> None:
        self._report_turns()
        self._channel.send(message)

    def _report_turns(self) -> None:
        if self._unreported:
            self._channel.send(messages.Saved(self._unreported))
            self._unreported = []
