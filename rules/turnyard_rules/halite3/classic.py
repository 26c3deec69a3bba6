"""The contest's text protocol."""

import json
import re

import numpy as np

from turnyard_protocol.limits import ORDER_NUMBER_MAX, ORDERS_MAX
from turnyard_protocol.time_control import TimeControl
from turnyard_rules.classic import ClassicProtocol, Reading
from turnyard_rules.errors import quoted
from turnyard_rules.halite3.maps import map_text
from turnyard_rules.halite3.orders import CONVERT, MOVE_LETTERS, SPAWN
from turnyard_rules.halite3.view import Briefing, View
from turnyard_rules.turns import Orders

_ORDERS = re.compile(rb"\s*+(?:(?:m\s*+[+-]?[0-9]++\s*+[nsewo]|g|c\s*+[+-]?[0-9]++)\s*+){0,%d}" % ORDERS_MAX)
_TIDY_ORDERS = re.compile(rb"(?: *+(?:m [0-9]{1,9}+ [nsewo]|g|c [0-9]{1,9}+)){0,%d}\s*+" % ORDERS_MAX)
_CONVERT = re.compile(rb"c\s*+([+-]?[0-9]+)")
_LONG_NUMBER = re.compile(rb"([+-]?)([0-9]{10,})")
_DIGITS_AS_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_MOVES_AS_NUMBERS = bytes.maketrans(b"m" + MOVE_LETTERS.encode(), b" 01234")
_SPAWN_AS_NUMBERS = b" 0 %d " % SPAWN
_ACTION_FIRST = np.array([1, 0])


class Classic(ClassicProtocol[Briefing, View]):
    def greeting(self, briefing: Briefing, time_control: TimeControl) -> bytes:
        constants = briefing.settings.constants() | {
            "game_seed": briefing.settings.game_seed,
            "map_width": briefing.width,
            "map_height": briefing.height,
        }
        # Starter kits split this line by hand, and a space would break them.
        first_line = json.dumps(constants, sort_keys=True, separators=(",", ":"))
        heading = f"{first_line}\n{briefing.seats} {briefing.seat}\n"
        return heading.encode() + map_text(briefing.shipyards, briefing.halite)

    def prompt(self, briefing: Briefing, view: View, turn: int) -> bytes:
        return b"%d\n%b" % (turn, view.classic_text)

    def read(self, briefing: Briefing, answer: bytes) -> Reading:
        if _TIDY_ORDERS.fullmatch(answer):  # As every starter kit writes them.
            return Reading(_rows(answer))
        if b"9" * 10 in answer.translate(_DIGITS_AS_NINES):
            answer = _LONG_NUMBER.sub(_shortened, answer)
        readable = _ORDERS.match(answer)
        assert readable is not None, "no orders at all match too"
        orders, rest = _rows(_spaced_out(readable[0])), answer[readable.end() :]
        if rest and len(orders) == ORDERS_MAX:
            return Reading(orders, f"the line has more than {ORDERS_MAX} orders")
        # The official engine takes a `c` without a readable id for the end of the line.
        if not rest or rest.startswith(b"c"):
            return Reading(orders)
        return Reading(orders, f"expected `g`, `c ID` or `m ID n|s|e|w|o` at {quoted(rest.rstrip())}")


def _rows(text: bytes) -> Orders:
    """Rewrite well-formed orders, with a space before each direction, as numbers for NumPy to read."""
    if not text.strip():
        return np.empty((0, 2), dtype=np.int64)
    if b"c" in text:
        text = _CONVERT.sub(rb" \1 %d " % CONVERT, text)
    text = text.translate(_MOVES_AS_NUMBERS).replace(b"g", _SPAWN_AS_NUMBERS)
    return np.fromstring(text, dtype=np.int64, sep=" ").reshape(-1, 2).take(_ACTION_FIRST, axis=1)


def _spaced_out(text: bytes) -> bytes:
    for letter in MOVE_LETTERS:
        text = text.replace(letter.encode(), b" " + letter.encode())
    return text


def _shortened(found: re.Match[bytes]) -> bytes:
    """Clamp an id to 32 bits, where no ship has it. One beyond 64 bits is made unreadable."""
    sign, digits = found[1], found[2].lstrip(b"0") or b"0"
    if len(digits) > 19 or not -(2**63) <= int(sign + digits) < 2**63:
        return b"<too large>"
    return b"%b%d" % (sign, min(int(digits), ORDER_NUMBER_MAX))
