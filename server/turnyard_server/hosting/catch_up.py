"""Rebuilds from the log what a returning bot has missed."""

import time
from collections.abc import Iterable
from weakref import WeakValueDictionary

import trio

from turnyard_protocol.errors import Code, PeerError
from turnyard_protocol.messages import Finish, MatchMessage, Start, Turn, name_key
from turnyard_rules.errors import BadInput
from turnyard_rules.match.feed import messages_for
from turnyard_rules.match.log import MatchLog
from turnyard_server.hosting.loop_time_shares import FairShare
from turnyard_server.referee.new_match import is_grading
from turnyard_server.store.disk import Pool
from turnyard_server.store.log_folder import LogFolder


class CatchUp:
    """Reads logs for returning bots, each team one at a time and within its share."""

    def __init__(self, logs: LogFolder, shares: FairShare) -> None:
        self._logs, self._shares = logs, shares
        self._readers: WeakValueDictionary[tuple[str, Pool], trio.Lock] = WeakValueDictionary()

    async def read(
        self, match_id: str, game: str, name: str, seen: int, before_commit: int | None = None
    ) -> list[MatchMessage]:
        """Without `before_commit`, the match must be over, and the rest is returned. Raises `PeerError`."""
        team, cpu_s = name_key(name), list[float]()

        def timed_read() -> list[MatchMessage]:
            started_at = time.thread_time()
            try:
                return self._read(match_id, game, name, seen, before_commit)
            finally:
                cpu_s.append(time.thread_time() - started_at)

        # Rejoining a live match never waits behind finished ones.
        pool: Pool = "reading" if before_commit is None else "rejoining"
        reader = self._readers.setdefault((name, pool), trio.Lock())
        try:
            async with reader:
                await self._shares.pay(team, 0)
                try:
                    return await self._logs.disk.offload(pool, timed_read)
                finally:  # That thread takes the interpreter from the matches.
                    self._shares.charge(team, sum(cpu_s))
        except BadInput as error:
            raise PeerError(
                Code.UNKNOWN_MATCH, "This name has no seat in such a match", "resume.match"
            ) from error
        except OSError as error:
            raise PeerError(Code.BUSY, "The server cannot read the log now; try again later") from error

    def _read(
        self, match_id: str, game: str, name: str, seen: int, before_commit: int | None
    ) -> list[MatchMessage]:
        log = MatchLog(self._logs.read(match_id) or b"")
        names = log.opening.names
        if name not in names or log.game.name != game:
            raise BadInput("not its match")
        if before_commit is None and is_grading(match_id):
            raise BadInput("its milestone may be secret")
        if before_commit is None and not log.ended:
            raise PeerError(Code.BUSY, "The server cannot go on with this match yet; try again later")
        until = log.turns + 1 if before_commit is None else before_commit
        return missed_messages(log, names.index(name), seen, until)


def missed_messages(log: MatchLog, seat: int, seen: int, before_commit: int) -> list[MatchMessage]:
    """Return what followed the message for turn `seen`, and came of commits before `before_commit`.

    `seen` is -1 for a bot that has seen nothing. The questions are marked as over.
    """
    missed = messages_for(log.opening, seat) if seen < 0 else []
    control, questions = log.created.time_control, len(missed)
    for match in log.replay(max(0, seen)) if before_commit > 0 else ():
        if match.turn >= before_commit:
            break
        missed += messages_for(match, seat)
        if match.turn + 1 == before_commit or seat not in match.playing:
            break
        questions += seat in match.asked
        if questions > control.misses_max + 1:  # It would have been out by then.
            raise PeerError(Code.UNKNOWN_MATCH, "This seat has answered later turns than that", "resume.turn")
    if (
        log.outcome is not None
        and before_commit > log.turns
        and (not missed or isinstance(missed[-1], Finish))
    ):
        missed += messages_for(log.at(log.turns), seat)[-1:]
    return marked_as_over(missed)


def marked_as_over(messages: Iterable[MatchMessage]) -> list[MatchMessage]:
    return [
        message.model_copy(update={"time_left_ms": 0}) if isinstance(message, Start | Turn) else message
        for message in messages
    ]
