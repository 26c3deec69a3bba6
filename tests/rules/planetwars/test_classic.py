import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rules.planetwars.boards import fleet, position
from turnyard_protocol.limits import DETAIL_CHARS_MAX, ORDER_NUMBER_MAX, ORDERS_MAX
from turnyard_rules.planetwars import GAME
from turnyard_rules.planetwars.settings import Settings

CLASSIC = GAME.classic["classic"]
BRIEFING = GAME.briefing(position("A1 B1"), 0)


def prompt(state, seat, protocol="classic"):
    return GAME.classic[protocol].prompt(GAME.briefing(state, seat), GAME.view(state, seat), 1).decode()


def read(answer):
    orders, malformed = CLASSIC.read(BRIEFING, answer)
    return orders.tolist(), malformed


def test_the_prompt_lists_planets_then_fleets():
    state = position("A10+2 . B3", fleet("A", 5, to=1, lands_in=4))
    assert prompt(state, 0) == "P 0 0 1 10 2\nP 2 0 2 3 0\nF 1 5 0 1 9 4\ngo\n"
    assert prompt(state, 1) == "P 0 0 2 10 2\nP 2 0 1 3 0\nF 2 5 0 1 9 4\ngo\n"


@pytest.mark.parametrize(
    ("protocol", "seat", "owners"),
    [("classic", 2, "032144"), ("classic-duel", 2, "022122"), ("classic-duel", 0, "012222")],
)
def test_every_bot_is_player_one(protocol, seat, owners):
    lines = prompt(position("o1 A1 B1 C1 D1", fleet("D", 1, to=0)), seat, protocol).splitlines()[:-1]
    assert "".join(line.split()[3 if line[0] == "P" else 1] for line in lines) == owners


@pytest.mark.parametrize(
    ("written", "printed"),
    [("15.0", "15"), ("-7.123456789012345", "-7.12345678901"), ("0.00001", "1e-05"), ("-0.0", "-0")],
)
def test_coordinates_have_twelve_digits(written, printed):
    game_map = GAME.read_map(f"P {written} 0 1 1 1\nP 9 9 2 1 1", Settings(), None)
    assert prompt(GAME.opening(Settings(), game_map), 0).split()[1] == printed


@pytest.mark.parametrize(
    "line", [b"0 1 5", b" \t0 1 5 \r", b"-0 +1 005", b"0\t 1 \t5", b"0 1 " + b"0" * 5000 + b"5"]
)
def test_spellings_of_an_order(line):
    assert read(line + b"\n Go\r\n") == ([[0, 1, 5]], None)


@pytest.mark.parametrize(
    "line",
    [b"", b"# hm", b"go now", b"0 1", b"0 1 2 3", b"0  1 2", b"0\t1\t2", b"0 1 1.0", b"0 1 0_1", b"\xff"],
)
def test_an_unreadable_line_ends_the_answer(line):
    answer = b"0 1 5\n" + line + b"\n"
    assert CLASSIC.answer_end(answer + b"0 1 6\ngo\n") == len(answer)
    orders, malformed = read(answer + b"0 1 6\ngo\n")
    assert orders == [[0, 1, 5]]
    assert malformed.startswith("Line 2 ")


@pytest.mark.parametrize("rest", [b"", b"0 1 6", b"go", b"rubbish"])
def test_an_unfinished_line_counts_for_nothing(rest):
    assert CLASSIC.answer_end(b"0 1 5\n" + rest) is None
    assert read(b"0 1 5\n" + rest) == ([[0, 1, 5]], None)


def test_lines_after_go_belong_to_the_next_answer():
    assert CLASSIC.answer_end(b"go\n0 1 5\ngo\n") == 3


def test_huge_numbers_keep_their_sign():
    assert read(b"1000000000 -2147483648 " + b"9" * 5000 + b"\ngo\n")[0] == [
        [10**9, -ORDER_NUMBER_MAX, ORDER_NUMBER_MAX]
    ]


def test_an_answer_has_a_last_order():
    assert read(b"0 1 0\n" * ORDERS_MAX + b"go\n")[1] is None
    orders, malformed = read(b"0 1 0\n" * (ORDERS_MAX + 1) + b"go\n")
    assert len(orders) == ORDERS_MAX
    assert str(ORDERS_MAX) in malformed


@given(
    st.lists(st.sampled_from([b"0 1 2\n", b"go\n", b"\n", b" ", b"-", b"7" * 30, b"\0" * 60]) | st.binary())
)
def test_any_bytes_can_be_read(parts):
    output = b"".join(parts)
    orders, malformed = read(output)
    assert (orders, malformed) == read(output[: CLASSIC.answer_end(output)])
    assert all(abs(number) <= ORDER_NUMBER_MAX for order in orders for number in order)
    assert len(malformed or "") <= DETAIL_CHARS_MAX
