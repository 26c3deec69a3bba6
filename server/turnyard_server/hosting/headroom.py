"""Measures how many matches a process can play at once without keeping their bots waiting."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import trio

from turnyard_server.hosting.running_match import RunningMatch
from turnyard_server.hosting.spare_time import SPARE_TIME

MATCHES_MIN = 32
"""So many may always play. Bots that answer at once fill a core however few they are, yet wait little."""
BUSY_MAX = 0.65
"""Of its time, in which a process works or waits for a core. Beyond it, matches soon wait for each other."""
GROWTH = 1.25  # In one period. What a match costs shows only once it has begun.
FILL_SHARE = 0.25
"""Of the room that is left, in one period. Many starts at once hold up the matches that are running."""
SET_UP_S = 10.0  # A match that is still in its set-up after this long is taken for a slow one.
PROBE_S, PROBES = 0.05, 20
"""A period is so many sleeps of this length."""
LATE_S, LATE_SHARE_MAX = 0.02, 0.025
"""The process is overloaded if more than this share of its sleeps end so late, whatever holds it up."""
PERIODS_KEPT = 5


class Period(NamedTuple):
    """About a second of a process's life."""

    matches: int
    """Those that were past their set-up when it began."""
    load: float
    late_share: float
    queued_share: float = 0.0
    """Of the time, for which the event loop was ready to run but had no core."""


def capacity_after(periods: Sequence[Period]) -> int:
    """A match cannot be sent back to the queue, so this goes by the worse of the last period and the mean."""
    last = periods[-1]
    capacity = last.matches * GROWTH + MATCHES_MIN
    for recent in ([last], periods):
        matches, load, _, queued = map(sum, zip(*recent, strict=True))
        if fullness := (load + queued) / BUSY_MAX:
            room = matches / fullness - last.matches
            capacity = min(capacity, last.matches + min(room, room * FILL_SHARE))
    if sum(period.late_share for period in periods) > LATE_SHARE_MAX * PERIODS_KEPT:
        capacity = min(capacity, last.matches / GROWTH)
    return max(MATCHES_MIN, int(capacity))


class Headroom:
    """Watches this process. All of its work but the site's is put down to the given matches."""

    def __init__(self, matches: Callable[[], Iterable[RunningMatch]]) -> None:
        self.capacity, self.load = MATCHES_MIN, 0.0
        self._matches = matches

    async def run(self) -> None:
        periods: deque[Period] = deque(maxlen=PERIODS_KEPT)
        while True:
            periods.append(await self._measure())
            self.capacity, self.load = capacity_after(periods), periods[-1].load

    async def _measure(self) -> Period:
        started_at, used_s, queued_s, late = trio.current_time(), _used_s(), _queued_s(), 0
        matches = sum(one.turn >= 0 or one.opened_at < started_at - SET_UP_S for one in self._matches())
        for _ in range(PROBES):
            await trio.sleep_until(due_at := trio.current_time() + PROBE_S)
            late += trio.current_time() > due_at + LATE_S
        took_s = trio.current_time() - started_at
        load, queued_share = max(0.0, _used_s() - used_s) / took_s, (_queued_s() - queued_s) / took_s
        return Period(matches, load, late / PROBES, queued_share)


def _used_s() -> float:
    """Visitors use whatever time is left. If they do hold matches up, the sleeps end late."""
    return time.process_time() - SPARE_TIME.spent_s


def _queued_s() -> float:
    """Return how long this thread has waited for a core in all. Only Linux tells."""
    with suppress(OSError):
        return int(Path("/proc/thread-self/schedstat").read_bytes().split()[1]) / 1e9
    return 0.0
