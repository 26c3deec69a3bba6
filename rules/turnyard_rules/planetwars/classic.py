"""The contest's text protocol."""

import re
from functools import cache

import numpy as np

from turnyard_protocol.limits import DETAIL_CHARS_MAX, ORDERS_MAX, SEATS_MAX
from turnyard_protocol.time_control import TimeControl
from turnyard_rules.classic import ClassicProtocol, Reading, clamped
from turnyard_rules.errors import quoted
from turnyard_rules.planetwars.state import OWNER, Numbers
from turnyard_rules.planetwars.view import Briefing, View

# The engine split a line at single spaces, and then let other white space around a number pass.
_EDGE, _GAP, _NUMBER = rb"[ \t\r\v\f]*", rb"[\t\r\v\f]* [\t\r\v\f]*", rb"[+-]?[0-9]+"
_ORDER_LINES = re.compile(rb"(?:%s%s%s\n){0,%d}" % (_EDGE, _GAP.join([_NUMBER] * 3), _EDGE, ORDERS_MAX))
_TIDY_ANSWER = re.compile(rb"((?:[0-9]{1,9}+ [0-9]{1,9}+ [0-9]{1,9}+\r?\n){1,%d})go\r?\n" % ORDERS_MAX)


class Classic(ClassicProtocol[Briefing, View]):
    """Shows each bot as player 1. For bots that know only a player 2, `duel` shows all others as that."""

    def __init__(self, *, duel: bool = False) -> None:
        self._duel = duel

    def greeting(self, briefing: Briefing, time_control: TimeControl) -> bytes:
        return b""

    def prompt(self, briefing: Briefing, view: View, turn: int) -> bytes:
        shown = _owners_as_shown(briefing.you, self._duel)
        planets = view.planets.copy()
        planets[:, OWNER] = shown.take(planets[:, OWNER])
        planet_lines = briefing.classic_planet_lines % tuple(planets.reshape(-1).tolist())
        fleet_lines = view.classic_fleet_lines % tuple(shown.take(view.fleets[:, OWNER]).tolist())
        return b"".join((planet_lines, fleet_lines, b"go\n"))

    def answer_end(self, output: bytes) -> int | None:
        """An answer ends with its first line that is no order: either `go`, or one that drops the bot."""
        if tidy := _TIDY_ANSWER.match(output):
            return tidy.end()
        return output.find(b"\n", _end_of_orders(output)) + 1 or None

    def read(self, briefing: Briefing, answer: bytes) -> Reading:
        if tidy := _TIDY_ANSWER.match(answer):  # As every starter kit writes it.
            return Reading(np.fromstring(tidy[1], dtype=np.int64, sep=" ").reshape(-1, 3))
        end = _end_of_orders(answer)
        orders = np.fromiter(map(clamped, answer[:end].split()), np.int64).reshape(-1, 3)
        line, finished, _ = answer[end:].partition(b"\n")
        if not finished or line.strip().lower() == b"go":
            return Reading(orders)
        if len(orders) == ORDERS_MAX:
            return Reading(orders, f"`go` must come after {ORDERS_MAX} orders at the latest")
        problem = f"Line {len(orders) + 1} is neither `go` nor three integers with single spaces between them"
        return Reading(orders, f"{problem}: {quoted(line)}"[:DETAIL_CHARS_MAX])


@cache
def _owners_as_shown(you: int, duel: bool) -> Numbers:
    shown = np.arange(SEATS_MAX + 1, dtype=np.int32)
    shown[[1, you]] = you, 1
    return shown.clip(max=2) if duel else shown


def _end_of_orders(answer: bytes) -> int:
    found = _ORDER_LINES.match(answer)
    assert found, "the pattern also matches nothing"
    return found.end()
