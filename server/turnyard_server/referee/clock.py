"""The clock that bots are timed by, and the one that dates the logs."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from math import inf

import trio

from turnyard_runtime.tasks import open_tasks

TICK_S = 0.01
STOPPED_S = 0.25
INSTANT_S = 1e-6  # Less than this is a rounding error, not time to wait.


class FairClock:
    """A clock that stands still while this process does, so that no bot pays for the server's pauses.

    A task ticks steadily. When a tick is overdue, the loop is busy or the process is paused.
    """

    def __init__(self, tick_s: float = TICK_S) -> None:
        self.stalled_s = 0.0
        self.tick_s = tick_s
        self._overdue_at = inf

    def now(self) -> float:
        return self.at(trio.current_time())

    def at(self, now: float) -> float:
        """The same, for a caller that has just read trio's time."""
        return min(now, self._overdue_at) - self.stalled_s

    def before(self, moment: float) -> float:
        """Convert a recent moment of trio's time to this clock, as if any stall came before that moment."""
        return moment - max(0.0, trio.current_time() - self._overdue_at) - self.stalled_s

    async def sleep(self, seconds: float) -> None:
        until = self.now() + seconds
        while (left := until - self.now()) > INSTANT_S:
            await trio.sleep(left)

    @property
    def has_stopped(self) -> bool:
        """Whether its ticks are long overdue, as when they come from another process and that is paused."""
        return trio.current_time() > self._overdue_at + STOPPED_S

    async def run(self) -> None:
        while True:
            self.tick()
            await trio.sleep(self.tick_s)

    def tick(self) -> None:
        now = trio.current_time()
        self.stalled_s += max(0.0, now - self._overdue_at)
        self._overdue_at = now + 2 * self.tick_s


class WallClock:
    """Dates a server's matches. It never reads earlier than the last end, since ratings go by that order."""

    def __init__(self) -> None:
        self.earliest_ms = 0

    def now_ms(self) -> int:
        return max(unix_ms(), self.earliest_ms)

    def note_end(self, ended_at_ms: int) -> None:
        self.earliest_ms = max(self.earliest_ms, ended_at_ms + 1)


class Stopwatch:
    """Measures work that does not yield, leaving out any time for which its thread stood still."""

    def __init__(self) -> None:
        self._started = trio.current_time(), time.thread_time()

    def seconds(self) -> float:
        return min(trio.current_time() - self._started[0], time.thread_time() - self._started[1])


def unix_ms() -> int:
    return time.time_ns() // 1_000_000


@asynccontextmanager
async def running_clock() -> AsyncIterator[FairClock]:
    clock = FairClock()
    async with open_tasks() as nursery:
        nursery.start_soon(clock.run)
        yield clock
        nursery.cancel_scope.cancel()
