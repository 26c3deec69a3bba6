"""The kinds of player in a hosted match: a bot on the network, an uploaded one, a house bot, a no-show."""

import sys
from abc import abstractmethod
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.metadata import version
from itertools import chain, starmap, takewhile

import structlog
import trio

from turnyard_protocol.errors import Code, PeerError
from turnyard_protocol.messages import Answer, Finish, MatchMessage, Start, Turn, name_key
from turnyard_protocol.model import to_json
from turnyard_rules.match.events import Entrant
from turnyard_rules.match.feed import messages_for
from turnyard_rules.match.fold import Match
from turnyard_rules.match.log import MatchLog
from turnyard_rules.registry import load_game
from turnyard_rules.turns import Orders
from turnyard_runtime.players.launch import BotSpec, Launch, launched
from turnyard_runtime.players.player import Listener, Player, crash_answer
from turnyard_runtime.tokens import new_token
from turnyard_server.hosting.catch_up import marked_as_over
from turnyard_server.hosting.policy import Policy
from turnyard_server.net.link import Link
from turnyard_server.referee.clock import FairClock
from turnyard_server.store.accounts import HOUSE_PREFIX, is_house
from turnyard_server.store.log_folder import LogFolder

TIMEOUT_REPORT_S = 0.2  # For `connect` to report what a classic bot had written at its deadline.
HOUSE_START_S = 30.0
ORDER_BYTES = 16  # The most that an order on a contest's map takes.
RUNNER_SESSION = "turnyard-runner"
"""In a log, this session marks the seat of an uploaded bot."""

_REPLACED = "Another connection has taken over this seat"


class HostedSeat(Player):
    """A place in a hosted match, whoever holds it."""

    reading_s = 0.0
    """The server's time that went into reading its answer to the open turn."""

    def __init__(self, entrant: Entrant, game: str) -> None:
        self.entrant, self.game, self.team = entrant, game, name_key(entrant.name)
        self.seated = False
        """Whether a referee listens to it yet."""
        self.due: list[MatchMessage] = []
        """What it has been told since the last turn was saved."""

    @abstractmethod
    def send(self, message: MatchMessage) -> None:
        """Pass a message on to whoever holds the seat, without waiting."""

    def tell(self, message: MatchMessage) -> None:
        self.due.append(message)
        self.send(message)

    def turn_saved(self) -> None:
        self.due, self.reading_s = [], 0.0

    def give_up(self, why: str) -> None:
        """Answer the open question, if there is one, with a crash."""
        for asked in (message for message in self.due if isinstance(message, Start | Turn)):
            self.listener.answered(crash_answer(load_game(self.game), asked, why), trio.current_time())


class RemoteSeat(HostedSeat):
    """A bot on the network. The seat outlasts any one connection, and its clock runs while it has none."""

    def __init__(self, entrant: Entrant, game: str, clock: FairClock, policy: Policy) -> None:
        super().__init__(entrant, game)
        self.link: Link | None = None
        self.arrived = trio.Event()
        self._clock, self._lag_cap_s, self._limits = clock, policy.lag_cap_ms / 1000, policy.limits
        self._last_round_trip_s = 0.0  # Of an earlier link.
        self._orders_left = policy.limits.orders_per_match
        self._left_at, self._told_at = clock.now(), 0.0
        self._last_answer: Answer | None = None
        self._answered = trio.lowlevel.ParkingLot()

    @property
    def lag_s(self) -> float:  # type: ignore[override]
        round_trip_s = (self.link and self.link.round_trips.worst_s) or self._last_round_trip_s
        return min(round_trip_s, self._lag_cap_s)

    @property
    def away_s(self) -> float:
        return 0.0 if self.link else self._clock.now() - self._left_at

    def tell(self, message: MatchMessage) -> None:
        self._told_at = self._clock.now()
        super().tell(message)

    def send(self, message: MatchMessage) -> None:
        if self.link is not None:
            self.link.send(message)
            if message.type == "result":
                self.link.close()

    async def serve(self, link: Link, on_drop: Callable[[], None]) -> None:
        """Carry on over this link, which has been sent everything up to the last saved turn.

        `on_drop` is called if it ends while it still holds the seat.
        Raises `PeerError` if a link with a later hello has the seat.
        """
        self._attach(link)
        try:
            await link.receive_answers(self.deliver)
        finally:
            if self.link is link:
                self.detach(link)
                on_drop()

    def _attach(self, link: Link) -> None:
        if (old := self.link) is not None:
            if link.hello_number < old.hello_number:  # It was overtaken while it caught up.
                raise PeerError(Code.REPLACED, _REPLACED)
            self.detach(old)
            old.close(PeerError(Code.REPLACED, _REPLACED))
        self.link = link
        self._limit_orders()
        self.arrived.set()
        if self.seated:
            self.listener.link_changed(True)
        for message in self.due:
            self.send(self._with_time_left(message))

    def detach(self, link: Link) -> None:
        if self.link is link:
            self.link, self._left_at = None, self._clock.now()
            self._last_round_trip_s = link.round_trips.worst_s or self._last_round_trip_s
            if self.seated:
                self.listener.link_changed(False)

    def dismiss(self, refusal: PeerError | None) -> None:
        if self.link is not None:
            self.link.close(refusal)

    def deliver(self, answer: Answer, read_at: float) -> None:
        self._last_answer = answer
        if self._answered:
            self._answered.unpark_all()
        self.reading_s = self.link.reading_s if self.link else 0.0
        # Long numbers count for more, since the limit is there to bound the log.
        self._orders_left -= max(len(answer.orders), len(to_json(answer.orders)) // ORDER_BYTES)
        self._limit_orders()
        self.listener.answered(answer, read_at)

    async def unfinished_orders(self) -> Orders | None:
        asked = next(message.turn for message in self.due if isinstance(message, Start | Turn))
        with trio.move_on_after(TIMEOUT_REPORT_S):
            while self.link and (self._last_answer is None or self._last_answer.turn != asked):
                await self._answered.park()
        answer = self._last_answer
        return answer.orders if answer and answer.turn == asked and answer.fault == "timeout" else None

    def _limit_orders(self) -> None:
        if self.link is not None:
            self.link.end.orders_max = min(self._limits.orders_per_turn, max(0, self._orders_left))

    def _with_time_left(self, message: MatchMessage) -> MatchMessage:
        if not isinstance(message, Start | Turn) or message.time_left_ms is None:
            return message
        spent_ms = round((self._clock.now() - self._told_at) * 1000)
        return message.model_copy(update={"time_left_ms": max(1, message.time_left_ms - spent_ms)})


class RunnerSeat(RemoteSeat):
    """An uploaded bot, which a runner connects with a token for this seat alone. It cannot rejoin."""

    def __init__(self, entrant: Entrant, game: str, clock: FairClock, policy: Policy) -> None:
        super().__init__(entrant.model_copy(update={"session": RUNNER_SESSION}), game, clock, policy)
        self.token, self.match_id = new_token(), ""
        self.on_drop: Callable[[bool], None] = lambda _: None
        """Is called if the connection ends too early, with whether it had fallen silent."""
        self.on_finish: Callable[[bool], None] = lambda _: None
        """Is called with `clean`, before it is told that it has played its last turn."""
        self.on_abandon: Callable[[str], None] = lambda _: None
        self.finished = self.clean = False
        """Whether it has played its last turn, and every answer of it was accepted."""
        self._faulted = False
        self._has_match = trio.Event()
        self.abandoned: str | None = None
        """Why it is out of the match, if the server has given it up."""

    def note_match(self, match_id: str) -> None:
        self.match_id = match_id
        self._has_match.set()

    async def await_match_id(self) -> str:
        await self._has_match.wait()
        return self.match_id

    def send(self, message: MatchMessage) -> None:
        if isinstance(message, Turn | Finish):
            self._faulted |= message.receipt.verdict != "accepted"
        if isinstance(message, Finish):
            self.finish(clean=not self._faulted)
        super().send(message)
        if self.abandoned:
            self.give_up(self.abandoned)

    def detach(self, link: Link) -> None:
        super().detach(link)
        if link.refusal in (Code.TOO_LONG, Code.TOO_FAST):  # Or a bot could void any match that it is losing.
            self.abandon("it sent more than the server's limits allow")
        elif not self.finished:
            self.on_drop(link.refusal is Code.TOO_SLOW)

    def finish(self, *, clean: bool) -> None:
        self.finished, self.clean = True, clean
        self.on_finish(clean)

    def abandon(self, why: str) -> None:
        """Answer the open question, or else the next one, with a crash."""
        self.abandoned = self.abandoned or why
        self.arrived.set()
        self.on_abandon(self.abandoned)
        self.give_up(self.abandoned)


class EmptySeat(HostedSeat):
    """A team that did not show up. It goes out at the set-up, so that it has a log like any other result."""

    def __init__(self, name: str, game: str) -> None:
        super().__init__(Entrant(name=name), game)

    def send(self, message: MatchMessage) -> None:
        self.give_up("no-show")


class HouseSeat(HostedSeat, Listener):
    """A house bot. It has a `process` of its own within `house_bots_running`."""

    process: Player

    def __init__(self, name: str, game: str) -> None:
        super().__init__(Entrant(name=name, version=_house_version()), game)

    def send(self, message: MatchMessage) -> None:
        self.process.tell(message)

    def answered(self, answer: Answer, read_at: float) -> None:
        self.listener.answered(answer, read_at)

    def launch(self) -> Launch:
        name = self.entrant.name
        kind = name.removeprefix(HOUSE_PREFIX).partition(" ")[0]
        command = (sys.executable, "-P", "-m", "turnyard_server.hosting.house_process", self.game, kind)
        return Launch(BotSpec(name, command=command), partial(structlog.get_logger().warning, name=name))


def seats_of(match: Match, clock: FairClock, policy: Policy) -> list[HostedSeat]:
    """Make the seats of a match that is in a log. None has a connection yet."""
    game, stake = match.game.name, match.created.stake

    def seat_of(number: int, entrant: Entrant) -> HostedSeat:
        if stake and number in (stake.absent or ()):
            return EmptySeat(entrant.name, game)
        if is_house(entrant.name) and entrant.session != RUNNER_SESSION:
            return HouseSeat(entrant.name, game)
        return (RunnerSeat if entrant.session == RUNNER_SESSION else RemoteSeat)(entrant, game, clock, policy)

    return list(starmap(seat_of, enumerate(match.created.entrants)))


def house_names(kinds: Sequence[str], count: int) -> list[str]:
    """Name house bots for one table. A second of one kind is a team of its own, as `house:greedy 2`."""
    copies = (divmod(number, len(kinds)) for number in range(count))
    return [HOUSE_PREFIX + kinds[kind] + (f" {copy + 1}" if copy else "") for copy, kind in copies]


@asynccontextmanager
async def house_bots_running(
    seats: Sequence[HostedSeat], match: Match, logs: LogFolder
) -> AsyncIterator[None]:
    """Run a process for each house bot. In a resumed match, it is first told the earlier turns."""
    house = {number: seat for number, seat in enumerate(seats) if isinstance(seat, HouseSeat)}
    launches = [seat.launch() for seat in house.values()]
    async with launched(match.game, launches, patience_s=HOUSE_START_S) as processes:
        for (number, seat), process in zip(house.items(), processes, strict=True):
            seat.process, process.listener = process, seat
            if match.turn >= 0:
                for message in await logs.disk.offload("reading", partial(_past, logs, match, number)):
                    process.tell(message)
                    await trio.lowlevel.checkpoint()
        yield


def _past(logs: LogFolder, match: Match, seat: int) -> list[MatchMessage]:
    log = MatchLog(logs.read(match.created.match) or b"")
    earlier = chain([log.opening], takewhile(lambda then: then.turn < match.turn, log.replay()))
    return marked_as_over(message for then in earlier for message in messages_for(then, seat))


@cache
def _house_version() -> str:
    return version("turnyard")
