"""Pings: they find dead links, and measure the delay that is refunded."""

import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from math import inf
from typing import TypeAlias

import trio

PING_S = 0.9
BUSY_PING_S = 5.0  # A link on which turns and answers flow has shown both ends that it lives.
QUIET_S = 1.5
SILENCE_S = 4.0
ROUND_TRIPS_KEPT = 5
SWEEP_S = 0.5
SWEPT_AT_ONCE = 100
QUEUE_PINGS_PER_S = 100  # However many bots wait, running matches lose no more time to them.

Check: TypeAlias = Callable[[float, float, float], None]
"""Takes trio's time, the fair clock's, and the extra pause between pings for a bot in the queue."""


class RoundTrips:
    """One link's pings. They are timed by trio, since the fair clock would hide delay during a pause."""

    def __init__(self, recent_s: Iterable[float] = ()) -> None:
        self.recent_s = deque(recent_s, maxlen=ROUND_TRIPS_KEPT)
        self.worst_s = max(self.recent_s, default=0.0)
        """The worst of the recent ones: jitter should not cost a turn, and the refund is capped anyway."""
        self._unanswered: dict[str, float] = {}
        self._pinged_at = trio.current_time() if self.recent_s else -inf

    def nonce_if_due(self, now: float, active_at: float) -> str | None:
        busy = now - active_at < QUIET_S and len(self.recent_s) == ROUND_TRIPS_KEPT
        if now - self._pinged_at < (BUSY_PING_S if busy else PING_S):
            return None
        if len(self._unanswered) >= ROUND_TRIPS_KEPT:
            del self._unanswered[next(iter(self._unanswered))]
        nonce = secrets.token_hex(4)
        self._unanswered[nonce] = self._pinged_at = now
        return nonce

    def take_pong(self, nonce: str, read_at: float) -> None:
        if (sent_at := self._unanswered.pop(nonce, None)) is not None:
            self.recent_s.append(read_at - sent_at)
            self.worst_s = max(self.recent_s)


class PingScheduler:
    """Checks all links' heartbeats in one task. One task each would take a fifth of a full server's time."""

    def __init__(self, fair_now: Callable[[], float], count_waiting: Callable[[], int]) -> None:
        self._fair_now, self._count_waiting = fair_now, count_waiting
        self._checks: dict[Check, None] = {}
        self._pause_s = 0.0

    @contextmanager
    def watching(self, check: Check) -> Iterator[None]:
        """Call `check` now, and at every sweep until the block ends."""
        self._checks[check] = None
        try:
            self._sweep([check])
            yield
        finally:
            del self._checks[check]

    async def run(self) -> None:
        while True:
            await trio.sleep(SWEEP_S)
            self._pause_s = self._count_waiting() // QUEUE_PINGS_PER_S
            checks = list(self._checks)
            for first in range(0, len(checks), SWEPT_AT_ONCE):
                if first:
                    await trio.lowlevel.checkpoint()
                self._sweep(filter(self._checks.__contains__, checks[first : first + SWEPT_AT_ONCE]))

    def _sweep(self, checks: Iterable[Check]) -> None:
        now, fair_now = trio.current_time(), self._fair_now()
        for check in checks:
            check(now, fair_now, self._pause_s)
