import numpy as np
import pytest

from tests.rules.halite1.boards import played, position
from turnyard_rules.errors import BadInput
from turnyard_rules.halite1 import GAME

STATE = position("""a1 a1 .0 b1
                    a1 a1 .0 .0""")


@pytest.mark.parametrize(
    ("orders", "text"),
    [
        ([(0, 0, 2), (1, 0, 0), (1, 1, 4)], "r20.4"),
        ([(0, 0, 2), (1, 0, 0), (0, 1, 1), (1, 1, 4)], "r2014"),
        ([(0, 0, 2), (0, 1, 1), (1, 0, 0), (1, 1, 4)], "c2104"),
        ([(0, 1, 3), (1, 0, 1)], "c.31"),
        ([(1, 1, 0), (0, 0, 0)], None),
        ([(0, 0, 1), (0, 0, 2)], None),
        ([(3, 0, 1)], None),
        ([(4, 0, 1)], None),
        ([(0, 2, 1)], None),
        ([(0, 0, 5)], None),
        ([(0, 0, -1)], None),
    ],
)
def test_only_legal_orders_in_sequence_are_abbreviated(orders, text):
    assert GAME.abbreviate(played(STATE, a=orders), 0) == text


def test_the_unjudged_orders_of_a_seat_at_fault_keep_their_rows():
    assert GAME.abbreviate(played(STATE, {"a": "malformed"}, a=[(3, 0, 1)]), 0) is None


@pytest.mark.parametrize("text", ["", "x1", "r5", "r00000", "r1\n", "r\u0661"])
def test_a_text_that_does_not_fit_is_refused(text):
    with pytest.raises(BadInput, match="seat 0"):
        GAME.expand(STATE, 0, text)


def test_a_board_that_is_stored_by_columns_is_abbreviated_alike():
    state = STATE.but(owner=np.asfortranarray(STATE.owner), strength=np.asfortranarray(STATE.strength))
    assert GAME.abbreviate(played(state, a=[(1, 0, 2)]), 0) == "r.2"
