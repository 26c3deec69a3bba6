"""Seats that no connection holds: house bots, and teams that did not show up."""

import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.metadata import version
from itertools import chain, takewhile

import structlog
import trio

from turnyard_client.players.launch import BotSpec, Launch, launched
from turnyard_client.players.player import Listener, Player
from turnyard_protocol.messages import Answer, MatchMessage
from turnyard_rules.match.events import Entrant
from turnyard_rules.match.feed import messages_for
from turnyard_rules.match.fold import Match
from turnyard_rules.match.log import MatchLog
from turnyard_server.net.catch_up import marked_as_over
from turnyard_server.net.remote_seat import RemoteSeat
from turnyard_server.referee.clock import FairClock
from turnyard_server.store.accounts import HOUSE_PREFIX
from turnyard_server.store.log_folder import LogFolder

HELLO_PATIENCE_S = 30.0


class EmptySeat(RemoteSeat):
    """It goes out at the set-up, so that a no-show has a log like any other result."""

    def __init__(self, name: str, game: str, clock: FairClock) -> None:
        super().__init__(Entrant(name=name), game, clock)
        self.arrived.set()

    def _send(self, message: MatchMessage) -> None:
        self.give_up("no-show")


class HouseSeat(RemoteSeat, Listener):
    process: Player
    away_s = 0.0

    def __init__(self, name: str, game: str, clock: FairClock) -> None:
        super().__init__(Entrant(name=name, version=_house_version()), game, clock)
        self.arrived.set()

    def answered(self, answer: Answer, read_at: float) -> None:
        self.deliver(answer, read_at)

    def launch(self) -> Launch:
        name = self.entrant.name
        kind = name.removeprefix(HOUSE_PREFIX).partition(" ")[0]
        command = (sys.executable, "-P", "-m", "turnyard_server.ladder.house_process", self.game, kind)
        complain = partial(structlog.get_logger().warning, name=name)
        return Launch(BotSpec(name, command=command), complain)

    def _send(self, message: MatchMessage) -> None:
        self.process.tell(message)


def house_names(kinds: Sequence[str], count: int) -> list[str]:
    """Name house bots for one table. A second of one kind is a team of its own, as `house:greedy 2`."""
    copies = (divmod(number, len(kinds)) for number in range(count))
    return [HOUSE_PREFIX + kinds[kind] + (f" {copy + 1}" if copy else "") for copy, kind in copies]


@asynccontextmanager
async def house_bots_running(
    seats: Sequence[RemoteSeat], match: Match, logs: LogFolder
) -> AsyncIterator[None]:
    """Run a process for each house bot. In a resumed match, it first hears all that went before."""
    house = {number: seat for number, seat in enumerate(seats) if isinstance(seat, HouseSeat)}
    launches = [seat.launch() for seat in house.values()]
    async with launched(match.game, launches, patience_s=HELLO_PATIENCE_S) as processes:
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
