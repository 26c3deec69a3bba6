"""One bot's connection: its reader, its writer, its heartbeat and its limits."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from itertools import count
from math import inf
from typing import NamedTuple, TypeAlias

import trio

from turnyard_protocol.connection import Phase, ServerEnd
from turnyard_protocol.errors import SURVIVABLE, Code, PeerError
from turnyard_protocol.limits import Limits
from turnyard_protocol.messages import Answer, BotMessage, Hello, Ping, ServerMessage
from turnyard_runtime.streams import STREAM_FAILURES, Outbox, receive_some
from turnyard_runtime.tasks import open_tasks
from turnyard_server.net.heartbeats import SILENCE_S, RoundTrips
from turnyard_server.net.poller import receive_each
from turnyard_server.net.relay import send_eof
from turnyard_server.referee.clock import FairClock, Stopwatch

GREETING_MISTAKES_MAX = 5
BURST_S = 5
LINGER_S = 2.0  # For the peer to read the last message before the connection is closed.
DISCARDED_BYTES_MAX = 2**20
TIMED_BYTES = 1024
SHORT_READ_S = 0.0001
"""What reading fewer bytes than that is taken to cost, since timing it would cost half as much again."""

Throttle: TypeAlias = Callable[[float], Awaitable[None]]
"""Is awaited before a mistake is answered, with the seconds that reading it took."""

_hello_numbers = count()


class LinkState(NamedTuple):
    """What another process needs in order to carry on with a connection that has not been asked a turn."""

    phase: Phase
    unread: bytes
    heartbeats: bool
    round_trips_s: Sequence[float]
    hello_number: int


Successor: TypeAlias = Callable[[trio.abc.Stream, LinkState], Awaitable[Code | None]]
"""Serves a connection to its end, and returns the error that it was closed with."""


class Link:
    """A bot's connection. Sending never waits, and a peer that breaks a limit is told why and closed.

    Cancelling `serve` closes the stream at once.
    """

    def __init__(self, stream: trio.abc.Stream, limits: Limits, clock: FairClock, throttle: Throttle) -> None:
        self.throttle = throttle
        self.reading_s = 0.0
        """The time spent on its last answer."""
        self._stopwatch: Stopwatch | None = None
        self.end = ServerEnd(limits.line_bytes)
        self.refusal: Code | None = None
        """Not the error itself, whose traceback would keep this link and its buffers in a cycle."""
        self.heartbeats, self.round_trips = False, RoundTrips()
        self.hello_number = 0
        """Is greater for a link whose hello came later."""
        self._successor: Successor | None = None
        self._flushed = False
        self._stream, self._limits, self._clock = stream, limits, clock
        self._outbox = Outbox(stream, limits.outgoing_bytes)
        self._greeting, self._talking, self._open = trio.CancelScope(), trio.CancelScope(), trio.CancelScope()
        self._messages = _TokenBucket(limits.unasked_messages_per_s)
        self._bytes = _TokenBucket(limits.unasked_bytes_per_s)
        self._heard_at, self._read_at = inf, trio.current_time()
        self._asked_at, self._answers_owed = -inf, 0
        self._ping_pause_s, self._paused_until = 0.0, -inf  # The pause after a pong, in a long queue.

    def send(self, message: ServerMessage) -> None:
        if self._talking.cancel_called:
            return
        if message.type in ("turn", "start"):
            self._messages.grant(1)
            self._asked_at, self._answers_owed = trio.current_time(), self._answers_owed + 1
        elif message.type == "ping":
            self._messages.grant(1)
        if self._ping_pause_s and message.type == "start":
            self._ping_pause_s, self._paused_until = 0.0, min(self._paused_until, self._clock.now())
        if not self._outbox.put(self.end.send(message)):
            self.close(PeerError(Code.TOO_SLOW, "Too much was left unread"))

    def close(self, refusal: PeerError | None = None, *, linger: bool = True) -> None:
        """End the conversation. With `linger`, the peer has a moment to take what is queued for it."""
        if not linger:
            self._open.cancel()
        if not self._talking.cancel_called:
            if refusal is not None:
                self.refusal = refusal.code
                self._outbox.put(self.end.refuse(refusal, fatal=True))
            self._outbox.close()
            self._greeting.cancel()
            self._talking.cancel()

    def hand_over(self, successor: Successor) -> None:
        """Stop talking, and give the stream to `successor` once all that is queued has been sent."""
        if not self._talking.cancel_called:
            self._successor = successor
            self.close()

    def take_over(self, state: LinkState) -> None:
        """Carry on where another link has handed over."""
        self.end.phase, self.heartbeats, self.hello_number = state.phase, state.heartbeats, state.hello_number
        self.end.receive_data(state.unread)
        self.round_trips = RoundTrips(state.round_trips_s)
        self._greeting.cancel()

    async def serve(self, converse: Callable[["Link"], Awaitable[None]]) -> None:
        """Run `converse` until either end closes. If it raises `PeerError`, that is sent as a fatal error."""
        try:
            with self._open:
                await self._converse(converse)
                if self._successor and self._flushed:
                    end, recent_s = self.end, tuple(self.round_trips.recent_s)
                    state = LinkState(end.phase, end.unread, self.heartbeats, recent_s, self.hello_number)
                    self.refusal = await self._successor(self._stream, state)
        finally:
            await trio.aclose_forcefully(self._stream)

    async def receive_hello(self) -> Hello:
        hello, mistakes = None, 0
        while hello is None:
            try:
                if (hello := self._next_message()) is None:
                    self._take(await receive_some(self._stream))
            except PeerError as error:
                mistakes += 1
                if error.code not in SURVIVABLE or mistakes == GREETING_MISTAKES_MAX:
                    raise
                await self._answer_mistake(error)
        self._greeting.cancel()
        assert isinstance(hello, Hello)  # The state machine admits nothing else.
        self._heard_at = inf  # Nothing is read until it has a seat, so its silence means nothing.
        self.hello_number = next(_hello_numbers)
        return hello

    async def receive_answers(self, deliver: Callable[[Answer, float], None]) -> None:
        def pass_on_messages() -> None:
            while self.end.unread_bytes and (message := self._next_message()) is not None:
                if message.type == "answer":
                    deliver(message, self._read_at)
                elif message.type == "pong":
                    self.round_trips.take_pong(message.nonce, self._read_at)
                    self._paused_until = self._heard_at + self._ping_pause_s

        def take(data: bytes | bytearray) -> None:
            self._take(data)
            pass_on_messages()

        self._heard_at = self._clock.now()
        while True:
            try:
                pass_on_messages()
                await receive_each(self._stream, take)
            except PeerError as error:
                if error.code not in SURVIVABLE:
                    self.refusal = error.code  # Its seat learns of it before the peer does.
                    raise
                await self._answer_mistake(error)

    def check_heartbeat(self, now: float, fair_now: float, pause_s: float) -> None:
        """Ping when it is time, and close once the peer has fallen silent."""
        if fair_now < self._paused_until:
            return
        if fair_now - max(self._heard_at, self._paused_until) >= SILENCE_S:
            self.close(PeerError(Code.TOO_SLOW, f"Nothing was heard for {SILENCE_S:g} s"))
        elif nonce := self.round_trips.nonce_if_due(now, min(self._asked_at, self._read_at)):
            self._ping_pause_s = pause_s if self.end.phase is Phase.WAITING else 0.0
            silence_ms = round(1000 * (SILENCE_S + self._ping_pause_s)) if self._ping_pause_s else None
            self.send(Ping(nonce=nonce, silence_ms=silence_ms))

    async def _converse(self, converse: Callable[["Link"], Awaitable[None]]) -> None:
        async with open_tasks() as writing:
            writing.start_soon(self._write)
            writing.start_soon(self._limit_greeting)
            with self._talking, suppress(*STREAM_FAILURES, EOFError):
                try:
                    await converse(self)
                except PeerError as error:
                    await self.throttle(0)
                    self.close(error)
            self.close()
            writing.cancel_scope.relative_deadline = LINGER_S
            if not self._successor:
                writing.start_soon(self._discard_input)

    def _take(self, data: bytes | bytearray) -> None:
        if not data:
            raise EOFError
        self._read_at = trio.current_time()
        self._heard_at = self._clock.at(self._read_at)
        self.end.receive_data(data)

    def _next_message(self) -> BotMessage | None:
        self._stopwatch = Stopwatch() if self.end.unread_bytes >= TIMED_BYTES else None
        message = self.end.next_message()
        if message is not None and self._charge(is_answer=message.type == "answer"):
            self.reading_s = self._time_spent_s()
        return message

    def _time_spent_s(self) -> float:
        return self._stopwatch.seconds() if self._stopwatch else SHORT_READ_S

    async def _answer_mistake(self, mistake: PeerError) -> None:
        if not self._charge(is_answer=mistake.code is Code.LATE):
            await self.throttle(self._time_spent_s())
        self._outbox.put(self.end.refuse(mistake))
        await trio.lowlevel.checkpoint()  # One read may hold thousands of mistakes.

    def _charge(self, *, is_answer: bool) -> bool:
        """Say whether a question paid for the message. Each pays for one answer, in time or not."""
        if is_answer and self._answers_owed:
            self._answers_owed -= 1
            self._messages.grant(-1)
            return True
        if not self._messages.spend(1) or not self._bytes.spend(len(self.end.last_line)):
            self.refusal = Code.TOO_FAST
            raise PeerError(Code.TOO_FAST, "Too many messages that answer nothing")
        return False

    async def _limit_greeting(self) -> None:
        with self._greeting:
            await self._clock.sleep(self._limits.greeting_ms / 1000)
            self.close(PeerError(Code.TOO_SLOW, f"No hello came within {self._limits.greeting_ms} ms"))

    async def _write(self) -> None:
        await self._outbox.run()
        self._flushed = True
        self.close()
        if not self._successor:
            await send_eof(self._stream)

    async def _discard_input(self) -> None:
        # Closing over unread input resets the connection, which may destroy the error that we sent.
        discarded = 0
        with suppress(*STREAM_FAILURES):
            while discarded < DISCARDED_BYTES_MAX and (data := await self._stream.receive_some()):
                discarded += len(data)


class _TokenBucket:
    """Allows a steady rate, and `BURST_S` of it at once."""

    def __init__(self, per_s: int) -> None:
        self._per_s = per_s
        self._left, self._counted_at = float(per_s * BURST_S), trio.current_time()

    def grant(self, amount: int) -> None:
        self._left += amount

    def spend(self, amount: int) -> bool:
        now = trio.current_time()
        self._left = min(self._left + (now - self._counted_at) * self._per_s, self._per_s * BURST_S) - amount
        self._counted_at = now
        return self._left >= 0
