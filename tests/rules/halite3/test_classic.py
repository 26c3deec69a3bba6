import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rules.halite3.seas import CLASSIC, after, sea
from turnyard_protocol.limits import ORDER_NUMBER_MAX, ORDERS_MAX
from turnyard_rules.halite3 import GAME, Action, Order

NORTH_3, SPAWN = Order.move(3, Action.NORTH), Order.spawn()


def read(answer):
    reading = CLASSIC.read(None, answer)
    return list(map(Order._make, reading.orders.tolist())), reading.malformed is not None


@pytest.mark.parametrize(
    ("answer", "orders"),
    [
        (b"\n", []),
        (b" \t\r\n", []),
        (b"gm3nc4\n", [SPAWN, NORTH_3, Order.convert(4)]),
        (b"\tm\v+03\fn g\r\n", [NORTH_3, SPAWN]),
        (b"m 1 o m 2 s m 3 e m -4 w\n", [(0, 1), (2, 2), (3, 3), (4, -4)]),
        (b"m " + b"0" * 5000 + b"3 n\n", [NORTH_3]),
        (b"c 9223372036854775807 c -9223372036854775808\n", [(5, ORDER_NUMBER_MAX), (5, -ORDER_NUMBER_MAX)]),
        (b"g c\n", [SPAWN]),
        (b"g c x m 3 n\n", [SPAWN]),
        (b"g c - 4\n", [SPAWN]),
        (b"g c 9223372036854775808 g\n", [SPAWN]),
    ],
)
def test_lines_that_parse(answer, orders):
    assert read(answer) == (orders, False)


@pytest.mark.parametrize(
    "rest",
    [
        b"G",
        b"500",
        b"m",
        b"m 3",
        b"m n",
        b"m 3 N",
        b"m 3.0 n",
        b"m 9223372036854775808 n",
        b"\0",
        b"\xff",
        b"orth",
    ],
)
def test_lines_that_do_not_parse(rest):
    assert read(b"m 3 n" + rest + b"\n") == ([NORTH_3], True)


def test_a_line_of_endless_orders_is_cut():
    assert read(b"g" * (ORDERS_MAX + 1)) == ([SPAWN] * ORDERS_MAX, True)


def read_slowly(text):
    """The grammar, one order at a time."""
    orders = []
    while text := text.lstrip():
        letter, text = text[:1], text[1:]
        if letter == b"g":
            orders.append(SPAWN)
            continue
        number = re.match(rb"\s*([+-]?\d+)", text)
        if letter not in b"mc" or not number or not -(2**63) <= int(number[1]) < 2**63:
            return orders, letter != b"c"
        ship, text = (
            max(-ORDER_NUMBER_MAX, min(int(number[1]), ORDER_NUMBER_MAX)),
            text[number.end() :].lstrip(),
        )
        if letter == b"c":
            orders.append(Order.convert(ship))
        elif text and text[0] in b"onsew":
            orders.append(Order(b"onsew".index(text[0]), ship))
            text = text[1:]
        else:
            return orders, True
    return orders, False


PIECES = [
    b"g",
    b"c",
    b"m",
    b"m 1",
    b"m2e",
    b"m 4 s",
    b"c 3",
    b"n",
    b"o",
    b" ",
    b"\r",
    b"+",
    b"-",
    b"0",
    b"9" * 10,
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=2), max_size=12).map(b"".join))
def test_any_bytes_are_read_as_the_grammar_says(answer):
    assert read(answer) == read_slowly(answer)


def test_the_greeting():
    state = sea("Y0 5 Y1 \n 7 8 9", game_seed=7, inspired_bonus_multiplier=3)
    constants, rest = CLASSIC.greeting(GAME.briefing(state, 1), GAME.time_control).split(b"\n", 1)
    assert constants.startswith(b'{"CAPTURE_ENABLED":false,"CAPTURE_RADIUS":3,"DEFAULT_MAP_HEIGHT":2,')
    assert constants.endswith(b'"STRICT_ERRORS":false,"game_seed":7,"map_height":2,"map_width":3}')
    assert (constants.count(b":"), constants.count(b'MULTIPLIER":3.0,')) == (32, 1)
    assert rest == b"2 1\n0 0 0\n1 2 0\n3 2\n0 5 0 \n7 8 9 \n"


def test_the_prompt():
    state = after(sea("8b D1 a7 Y0 Y1"), "g m 1 w")
    assert CLASSIC.prompt(GAME.briefing(state, 0), state.view, 2) == (
        b"2\n0 2 0 4000\n1 1 0 7\n2 3 0 0\n1 1 1 5000\n0 0 0 2\n0 1 0\n1\n0 0 6\n"
    )
