"""Follows the runner of one match from its start to its report, so that no team pays for its failure."""

from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias

import trio

from turnyard_server.hosting.seats import RunnerSeat
from turnyard_server.submissions.runner_pool import Reservation
from turnyard_server.submissions.versions import BotVersion, Challenge

START_S = 180.0  # For a runner to fetch the builds, start the bots and connect them.
REPORT_S = 30.0  # After the match, for the bots' output.
SILENCES_PER_DAY, DAY_S = 2, 24 * 3600

OnLost: TypeAlias = Callable[[], Awaitable[None]]


class Booking(NamedTuple):
    """The uploaded bots of one match, and the cores that are kept for them."""

    seats: dict[RunnerSeat, BotVersion]
    reservation: Reservation
    challenge: Challenge | None = None
    archives: Mapping[str, bytes] = {}
    """The builds that are no team's, by `build_hash`."""


class Silences:
    """Counts how often each team's seat was the first of its match to fall silent.

    That is usually the network's doing. But a bot shares its core with the process that connects it, and
    could starve that process in order to void every match that it is losing.
    """

    def __init__(self) -> None:
        self._excused_at: defaultdict[str, deque[float]] = defaultdict(
            partial(deque, maxlen=SILENCES_PER_DAY)
        )

    def excuse(self, team: str) -> bool:
        """Count one more, and say whether it is still taken for the runner's fault."""
        times, now = self._excused_at[team], trio.current_time()
        if len(times) == SILENCES_PER_DAY and times[0] > now - DAY_S:
            return False
        times.append(now)
        return True


class RunnerWatch:
    """How the runner of one match fares. It is lost once its job fails or one of its connections breaks."""

    def __init__(self, seats: list[RunnerSeat], silences: Silences) -> None:
        self.seats, self._silences = seats, silences
        self.failure: str | None = None
        self.spoilt = False
        """Whether the loss may have changed the match's result."""
        self.outputs: list[bytes] = []
        self._lost, self._reported, self._settled = trio.Event(), trio.Event(), trio.Event()
        self._starting = trio.CancelScope(relative_deadline=START_S)
        for seat in seats:
            seat.on_drop = partial(self._note_drop, seat)

    def _note_drop(self, seat: RunnerSeat, fell_silent: bool) -> None:
        if fell_silent and self.failure is None and not self._silences.excuse(seat.team):
            seat.abandon("its connection fell silent once again; it may keep its core too busy")
        else:
            self.lose("a bot's connection to the server broke")

    def report(self, outputs: list[bytes]) -> None:
        self.outputs = outputs
        self._reported.set()
        if not all(seat.arrived.is_set() for seat in self.seats):
            self.lose("its job ended before its bots had connected")

    def lose(self, failure: str) -> None:
        self.failure = self.failure or failure
        self._lost.set()
        self._reported.set()
        self._starting.cancel()

    async def await_bots(self) -> None:
        with self._starting:
            for seat in self.seats:
                await seat.arrived.wait()
            return
        self.lose(f"its bots did not connect within {START_S:g} s")

    async def give_up_once_lost(self, on_lost: OnLost) -> None:
        await self._lost.wait()
        self.spoilt = not all(seat.clean for seat in self.seats)
        if self.spoilt:
            await on_lost()
        for seat in self.seats:
            seat.abandon("its runner was lost")
        self._settled.set()

    async def await_report(self) -> None:
        """After the match, wait until it is known whether its result stands."""
        with trio.move_on_after(REPORT_S) as waiting:
            await self._reported.wait()
        if waiting.cancelled_caught:
            self.lose("it did not report after the match")
        if self.failure:
            await self._settled.wait()
