"""One match played a turn at a time, without a clock, and its log."""

from collections.abc import Mapping
from typing import Any

from turnyard_rules.match.events import OrdersSubmitted
from turnyard_rules.match.fold import Match, resolve
from turnyard_rules.match.lines import LineWriter
from turnyard_rules.turns import Orders


class Episode:
    """It begins after the set-up. Each seat's board is the one that a bot would have."""

    def __init__(self, opening: Match) -> None:
        self.match = opening
        self.boards: list[Any] = [None] * opening.seats
        self._briefings = [opening.game.briefing(opening.state, seat) for seat in range(opening.seats)]
        self._writer = LineWriter()
        self.lines = [self._writer.header(opening)]
        self.play(dict.fromkeys(opening.asked, opening.game.idle.orders))

    def play(self, orders: Mapping[int, Orders]) -> None:
        """Play a turn, given the orders of each seat that is asked."""
        asked = self.match.asked
        reports = [OrdersSubmitted(seat=seat, orders=orders[seat]) for seat in asked]
        self.match, events = resolve(self.match, reports, self.match.created.at_ms)
        self.lines.append(self._writer.commit(self.match, events))
        for seat in asked:
            self.boards[seat] = self.match.game.learn(
                self._briefings[seat], self.boards[seat], self.match.view(seat)
            )
