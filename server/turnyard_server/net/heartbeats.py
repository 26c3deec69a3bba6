"""Pings: they find dead links, and measure the delay that is refunded."""

import secrets
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

import trio

from turnyard_protocol.messages import Ping

PING_S = 0.9
BUSY_PING_S = 5.0  # A link on which turns and answers flow has shown both ends that it lives.
QUIET_S = 1.5
SILENCE_S = 4.0
ROUND_TRIPS_KEPT = 5
SWEEP_S = 0.25


class Pulse:
    """One link's pings. Times are trio's: on the fair clock, a pause would hide the delay to be refunded."""

    def __init__(self) -> None:
        self.round_trip_s = 0.0
        """The worst of the recent ones: jitter should not cost a turn, and the refund is capped anyway."""
        self._round_trips_s: deque[float] = deque(maxlen=ROUND_TRIPS_KEPT)
        self._unanswered: dict[str, float] = {}
        self._pinged_at = -inf

    def ping_if_due(self, now: float, active_at: float) -> Ping | None:
        busy = now - active_at < QUIET_S and len(self._round_trips_s) == ROUND_TRIPS_KEPT
        if now - self._pinged_at < (BUSY_PING_S if busy else PING_S):
            return None
        if len(self._unanswered) >= ROUND_TRIPS_KEPT:
            del self._unanswered[next(iter(self._unanswered))]
        nonce = secrets.token_hex(4)
        self._unanswered[nonce] = self._pinged_at = now
        return Ping(nonce=nonce)

    def take_pong(self, nonce: str, read_at: float) -> None:
        if (sent_at := self._unanswered.pop(nonce, None)) is not None:
            self._round_trips_s.append(read_at - sent_at)
            self.round_trip_s = max(self._round_trips_s)


class Pacemaker:
    """One task for all links. A sleeping task for each would take a fifth of a full server's time."""

    def __init__(self, fair_now: Callable[[], float]) -> None:
        self._fair_now = fair_now
        self._beats: dict[Callable[[float, float], None], None] = {}

    @contextmanager
    def driving(self, beat: Callable[[float, float], None]) -> Iterator[None]:
        """Call this now and at every sweep, with trio's time and the fair clock's."""
        self._beats[beat] = None
        try:
            beat(trio.current_time(), self._fair_now())
            yield
        finally:
            del self._beats[beat]

    async def run(self) -> None:
        while True:
            await trio.sleep(SWEEP_S)
            self._sweep(trio.current_time(), self._fair_now())

    def _sweep(self, now: float, fair_now: float) -> None:
        for beat in list(self._beats):
            beat(now, fair_now)
