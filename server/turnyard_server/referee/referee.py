"""The turn loop: ask, wait, resolve, save, and only then tell."""

import time
from collections.abc import Awaitable, Callable, Sequence
from math import inf
from typing import TypeAlias

import trio

from turnyard_client.players.player import Listener, Player
from turnyard_protocol.messages import Answer, Note
from turnyard_rules.match.events import (
    DeadlineMissed,
    Event,
    OrdersSubmitted,
    Report,
    SeatDropped,
    SeatRejoined,
)
from turnyard_rules.match.feed import messages_for
from turnyard_rules.match.fold import Match, resolve
from turnyard_server.referee.clock import FairClock

Save: TypeAlias = Callable[[Match, Sequence[Event]], Awaitable[None]]

DRAIN_PASSES = 8  # Of the event loop, before a miss is called. Each reads every waiting socket once.


def unix_ms() -> int:
    return time.time_ns() // 1_000_000


class Referee:
    """Plays one match from any turn to its end. It cannot tell a socket from a process or an object."""

    def __init__(self, match: Match, players: Sequence[Player], clock: FairClock, save: Save) -> None:
        self.match = match
        """As of the last turn saved, so whatever it holds may be revealed."""
        self._clock, self._save = clock, save
        self._seats = [_Seat(self, number, player) for number, player in enumerate(players)]
        self._link_changes: list[Report] = []
        self._thinking: set[_Seat] = set()
        self._all_answered = trio.Event()

    async def run(self, on_turn: Callable[[Match], object] = lambda _: None) -> Match:
        while True:
            await self._hear_seats()
            if self.match.outcome is not None:
                return self.match
            reports = [*self._link_changes, *[await self._seats[n].report() for n in self.match.asked]]
            self._link_changes = []
            after, events = resolve(self.match, reports, unix_ms())
            await self._save(after, events)
            self.match = after
            on_turn(after)

    def notes(self) -> list[Sequence[Note]]:
        """Return, while a turn is being saved, the notes that came with each seat's answer."""
        return [seat.notes for seat in self._seats]

    async def _hear_seats(self) -> None:
        self._all_answered = trio.Event()
        self._thinking = {self._seats[number] for number in self.match.asked}
        # Those that hold up the loop go first and alone, so that the others gain no time from it.
        for seat in sorted(self._seats, key=lambda seat: not seat.player.thinks_inline):
            seat.tell()
        handed_at = self._clock.now()
        for seat in self._thinking:
            seat.handed_at = handed_at
        await trio.lowlevel.checkpoint_if_cancelled()
        if not self._thinking:
            await trio.lowlevel.cancel_shielded_checkpoint()
        while self._thinking:
            left_s = min(seat.deadline for seat in self._thinking) - self._clock.now()
            if left_s > 1e-6:
                with trio.move_on_after(left_s):
                    await self._all_answered.wait()
            else:
                await self._call_misses()

    async def _call_misses(self) -> None:
        now = self._clock.now()
        for _ in range(DRAIN_PASSES):
            await trio.lowlevel.checkpoint()
        self._thinking -= {seat for seat in self._thinking if seat.deadline - now <= 1e-6}


class _Seat(Listener):
    """One player's standing in the open turn."""

    def __init__(self, referee: Referee, number: int, player: Player) -> None:
        self._referee, self._number, self.player = referee, number, player
        player.listener = self
        self.handed_at = inf
        self._told_at = 0.0
        self._answer: Answer | None = None
        self._took_s = 0.0

    @property
    def deadline(self) -> float:
        return self.handed_at + self._allowance_ms / 1000 + self.player.lag_s

    @property
    def notes(self) -> Sequence[Note]:
        return (self._answer and self._answer.notes) or ()

    def tell(self) -> None:
        self.handed_at, self._answer = inf, None
        messages = messages_for(self._referee.match, self._number)
        self._told_at = trio.current_time()
        for message in messages:
            self.player.tell(message)
        if self.player.thinks_inline:
            self._referee._thinking.discard(self)

    def answered(self, answer: Answer, read_at: float) -> None:
        referee = self._referee
        if self not in referee._thinking or answer.turn != referee.match.turn + 1:
            return
        if self.player.thinks_inline:
            self._took_s = read_at - self._told_at
            if self._took_s * 1000 > self._allowance_ms:
                return
        else:
            self._took_s = max(0.0, referee._clock.now() - (trio.current_time() - read_at) - self.handed_at)
        self._answer = answer
        referee._thinking.discard(self)
        if not referee._thinking:
            referee._all_answered.set()

    def link_changed(self, connected: bool) -> None:
        change = SeatRejoined(seat=self._number) if connected else SeatDropped(seat=self._number)
        # However often a link flaps, a turn records it once each way.
        self._referee._link_changes = [*(c for c in self._referee._link_changes if c != change), change]

    async def report(self) -> Report:
        answer, control = self._answer, self._referee.match.created.time_control
        if answer is not None and answer.fault != "timeout":
            refund_s = min(self._took_s, self.player.lag_s)
            return OrdersSubmitted(
                seat=self._number,
                charged_ms=int(min((self._took_s - refund_s) * 1000 + 0.5, self._allowance_ms, 2**31 - 1)),
                refund_ms=round(refund_s * 1000) or None,
                fault=answer.fault,
                detail=answer.detail,
                orders=answer.orders,
            )
        orders = None
        if control.on_timeout == "forfeit":
            orders = answer.orders if answer else await self.player.unfinished_orders()
        return DeadlineMissed(
            seat=self._number,
            charged_ms=int(self._allowance_ms) if control.enforced else 0,
            refund_ms=round(self.player.lag_s * 1000) or None,
            orders=orders if orders is not None and len(orders) else None,
        )

    @property
    def _allowance_ms(self) -> float:
        match = self._referee.match
        return match.budget_ms + match.banks_ms[self._number] if match.created.time_control.enforced else inf
