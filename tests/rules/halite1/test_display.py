import json

from tests.rules.halite1.boards import position, step
from turnyard_protocol.model import to_json
from turnyard_rules.display import Highlight, Span, Tally
from turnyard_rules.halite1 import GAME, Direction
from turnyard_rules.turns import PlayedTurn


def highlights(state, **plays):
    return GAME.highlights(PlayedTurn(state, [], step(state, **plays)))


def test_a_drawing_shows_owner_and_strength_without_colour():
    board, *legend = GAME.draw(position("a255 .30 b0 .0"), 1)
    assert board == [Span("a9", 0), Span(".1", "faint"), Span("b0", 1), Span(".0", "faint")]
    assert "b seat 1 (you)" in "".join(span.text for span in legend[0])


def test_a_description_says_where_each_piece_went():
    state = step(position("a9 .0 .0 b1 .0"), a=[(0, 0, Direction.EAST)]).state
    described = json.loads(to_json(GAME.describe(state)))
    assert (described["owner"], described["moves"]) == ([[1, 1, 0, 2, 0]], [[2, 0, 0, 0, 0]])


def test_tallies_tell_ejection_from_defeat():
    state = step(position("a5 a90 b1 .0 c1 .0", production=1), faults={"c": "timeout"}).state
    assert GAME.tallies(state) == [
        Tally("playing", 2, 95, 2),
        Tally("eliminated", 0, 0, 0),
        Tally("ejected", 0, 0, 0),
    ]


def test_passing_half_of_the_board_is_a_highlight():
    state = position("a1 a1 a1 a9 .0 .0 b1 .0")
    assert highlights(state) == []
    assert highlights(state, a=[(3, 0, 2)]) == [Highlight("capture", 0, "holds more than half of the board")]


def test_a_rout_is_a_highlight():
    state = position("\n".join(square * 10 for square in ("a9 ", "b1 ", "b1 ", ".0 ")))
    assert highlights(state) == [Highlight("collision", 1, "falls from 20 squares to 10", (0, 1))]
