import numpy as np
import pytest

from tests.rules.halite1.boards import position
from turnyard_protocol.model import to_json
from turnyard_rules.halite1 import GAME, NEUTRAL, Direction, Move, Square

STATE = position(
    """a200 .1 .2 b3 .4
       .5   .6 .7 .8 .9
       a10  .0 .0 .0 .0""",
    production=2,
    max_turns=9,
)


@pytest.fixture(params=["in process", "over the wire"])
def board(request):
    told = [GAME.briefing(STATE, 0), GAME.view(STATE, 0)]
    if request.param == "over the wire":
        told = [type(model).model_validate_json(to_json(model)) for model in told]
    return GAME.learn(told[0], None, told[1])


def test_pieces_are_listed_in_reading_order(board):
    assert board.my_pieces == (Square(0, 0, 1, 200, 2), Square(0, 2, 1, 10, 2))
    assert board.enemy_pieces == (Square(3, 0, 2, 3, 2),)
    assert board.my_pieces[1].move(Direction.EAST) == Move(0, 2, 2)
    assert (board.my_tag, board.turns_left, board.territory) == (1, 9, (2, 1))


def test_neighbours_and_distances_wrap(board):
    corner = board.at(5, -3)
    assert [square.strength for square in board.neighbours(corner).values()] == [10, 1, 5, 4]
    assert board.around(board.strength)[:, 0, 0].tolist() == [200, 10, 1, 5, 4]
    assert board.neighbour(corner, Direction.WEST).owner == NEUTRAL
    assert board.distance(corner, board.at(3, 2)) == board.steps_to(board.hostile)[2, 0] == 3


def test_the_grids_are_read_only_and_wide_enough_for_arithmetic(board):
    assert np.max(board.strength * 2) == 400
    with pytest.raises(ValueError, match="read-only"):
        board.strength[0, 0] = 1
