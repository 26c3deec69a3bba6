"""Finds in a match's log what went wrong for one seat."""

from collections.abc import Iterator
from typing import NamedTuple

from turnyard_rules.match.events import DeadlineMissed, OrdersSubmitted
from turnyard_rules.match.fold import Match
from turnyard_rules.match.log import MatchLog


class Fault(NamedTuple):
    turn: int
    kind: str
    """`crashed`, `malformed`, `missed` or `rejected`."""
    detail: str | None


def faults_in(log: MatchLog, seat: int) -> Iterator[Fault]:
    """Yield those that are quick to find: the recorded ones, and an order that lost the match at once."""
    for commit in log.commits("deadline_missed", "fault"):
        for event in commit.events:
            if isinstance(event, DeadlineMissed) and event.seat == seat:
                yield Fault(commit.turn, "missed", f"no answer came within {event.charged_ms:,} ms")
            elif isinstance(event, OrdersSubmitted) and event.seat == seat and event.fault:
                yield Fault(commit.turn, event.fault, event.detail)
    if log.outcome and log.outcome.ranks[seat] > 1:
        last = log.at(log.turns)
        if not last.game.in_play(last.state)[seat]:
            yield from _rejection(last, seat)


def rejections_in(log: MatchLog, seat: int) -> Iterator[Fault]:
    """Yield each turn's first rejected order. A log does not record them, so this plays the match."""
    for match in log.replay():
        yield from _rejection(match, seat)


def _rejection(match: Match, seat: int) -> Iterator[Fault]:
    if (receipt := match.receipts[seat]) and receipt.rejected:
        first, others = receipt.rejected[0], len(receipt.rejected) - 1
        more = f" (and {others} more)" if others else ""
        yield Fault(match.turn, "rejected", f"order {first.index}: {first.reason}{more}")
