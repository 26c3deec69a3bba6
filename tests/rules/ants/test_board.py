"""The board that a Python bot is handed, the house bots that play on it, and what people are shown."""

import pytest

from tests.rules.ants.colonies import after, described, picture_of, position, step
from tests.support.matches import play_house
from turnyard_protocol.model import to_json
from turnyard_rules.ants import GAME, Direction, Piece, Square
from turnyard_rules.display import Highlight, Span
from turnyard_rules.torus import UNREACHABLE
from turnyard_rules.turns import PlayedTurn


def board_after(*states):
    """Learn from seat 0's views as they arrive over the wire."""
    board = None
    for state in states:
        view = GAME.view_model.model_validate_json(to_json(GAME.view(state, 0)))
        board = GAME.learn(GAME.briefing(state, 0), board, view)
    return board


def test_a_board_lists_what_is_in_sight():
    board = board_after(position("A%.1b *.a"))
    assert (board.turn, board.my_ants, board.my_hills, board.food) == (
        0,
        ((0, 0), (1, 2)),
        ((0, 0),),
        ((1, 0),),
    )
    assert (board.enemy_ants, board.enemy_hills) == ((Piece(Square(0, 4), 1),), (Piece(Square(0, 3), 1),))
    assert board.exits(Square(0, 0)) == {Direction.NORTH: (11, 0), Direction.WEST: (0, 23)}
    assert board.neighbour(Square(0, 0), Direction.SOUTH.opposite) == (11, 0)
    assert board.distance2(Square(0, 0), Square(11, 22)) == 5
    assert board.steps_to(board.mask(board.my_hills))[0, :3].tolist() == [0, UNREACHABLE, 4]


def test_a_board_remembers_water_and_hills_and_leaves_the_last_one_alone():
    first = position("%a1......b.....0", viewradius2=1)
    second = after(first, "0 1 s")
    old = board_after(first)
    board = GAME.learn(old.briefing, old, GAME.view(second, 0))
    assert board.enemy_hills == (((0, 2), 1),)
    assert (board.water[0, 0], board.explored[0, 0], board.visible[0, 0]) == (True, True, False)
    assert board.last_seen[0, :4].tolist() == [0, 1, 0, -1]
    assert old.last_seen[0, :4].tolist() == [0, 0, 0, -1]
    with pytest.raises(ValueError, match="read-only"):
        board.water[5, 5] = True


def test_a_board_forgets_a_hill_that_it_sees_gone_and_lists_the_dead():
    first = position("a1.....a.b")
    board = board_after(first, after(first, "0 0 e"))
    assert (board.enemy_hills, board.dead_ants) == ((), (((0, 7), 0), ((0, 9), 1)))


@pytest.mark.parametrize("seats", [2, 5, 10])
def test_the_house_bots_give_only_legal_orders(seats):
    history = play_house(GAME, ["greedy", "random", *["greedy"] * (seats - 2)], turns=30, strict=True).history
    assert not any(any(match.played.step.rejected) for match in history)
    assert all(len(play.orders) for play in history[1].played.plays)


@pytest.mark.parametrize("style", ["maze", "cell_maze", "random_walk"])
def test_greedy_beats_random(style):
    outcome = (
        play_house(GAME, ["random", "greedy"], map_style=style, map_rows=40, map_cols=50).history[-1].outcome
    )
    assert outcome.ranks == (2, 1)


def test_a_turn_is_described_with_where_each_ant_came_from():
    before = position("a1.....a..b 0 .....*", hives=[1, 0])
    turn = PlayedTurn(before, [], step(before, "0 0 e, 0 7 e"))
    assert described(turn.step.state) == {
        "ants": [[0, 1, 0, 0, 0], [1, 0, 0, 1, 0]],
        "dead": [[0, 8, 0, 0, 7], [0, 10, 1, 0, 10]],
        "food": [[2, 5]],
        "hills": [[1, 0, 0]],
        "razed_hills": [[0, 1, 1]],
        "hives": [0, 0],
        "scores": [3, 0],
        "dominance": {"holder": None, "turns": 0},
    }
    assert GAME.highlights(turn) == [Highlight("raze", 0, "razed a hill of seat 1", (1, 0))]
    assert GAME.tallies(turn.step.state) == [("survived", 3, 2, 0), ("eliminated", 0, 0, 0)]


def test_a_drawing_has_inks_and_a_seat_s_own_has_fog_and_its_own_numbers():
    state = position("%*b.C%.*.A", viewradius2=4)
    assert GAME.draw(state, None)[0][:3] == [Span("%", "terrain"), Span("*", "resource"), Span("b", 1)]
    assert picture_of(state, seat=2) == "  b.A%"
