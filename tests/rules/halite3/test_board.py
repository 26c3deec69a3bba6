"""What bots and people are shown, and the house bots that live on it."""

import json

import pytest

from tests.rules.halite3.seas import after, as_play, banks, sea, step
from tests.support.matches import play_house
from turnyard_protocol.model import to_json
from turnyard_rules.display import Highlight, Tally
from turnyard_rules.halite3 import GAME, Action, Cell, Dropoff, Ship
from turnyard_rules.turns import PlayedTurn

PICTURE = """
Y0   95a8  .   D0a  600
Y1   250   60  b30  D1
"""


def test_the_board_answers_a_bots_questions():
    state = banks(sea(PICTURE), 3900, 0)
    board = GAME.learn(GAME.briefing(state, 0), None, state.view)
    miner, docked = board.my_ships
    assert (miner, board.enemy_ships) == (Ship(0, 0, Cell(1, 0), 8, False), (board.ship_at(Cell(3, 1)),))
    assert (board.turn, board.turns_left, board.my_bank, board.can_spawn) == (0, 400, 3900, True)
    assert board.my_structures == (board.my_shipyard, Cell(3, 0))
    assert board.dropoffs[1] == Dropoff(1, 1, Cell(4, 1))
    assert (board.move_cost(miner), board.can_move(miner), board.can_move(docked)) == (9, False, True)
    assert (board.convert_cost(miner), board.can_convert(miner), board.can_convert(docked)) == (
        3897,
        True,
        False,
    )
    assert board.distance(Cell(0, 0), Cell(4, 1)) == 2
    assert board.directions_towards(Cell(0, 0), Cell(4, 0)) == [Action.WEST]
    assert board.halite_at(board.destination(Cell(0, 0), Action.WEST)) == 600


def test_a_board_never_changes():
    state = sea(PICTURE)
    first = GAME.learn(GAME.briefing(state, 0), None, state.view)
    second = GAME.learn(first.briefing, first, after(state).view)
    assert (first.halite[0, 1], second.halite[0, 1], second.halite.flags.writeable) == (95, 71, False)


def test_a_position_is_drawn_described_and_summed_up():
    state = sea(PICTURE)
    assert ["".join(span.text for span in line) for line in GAME.draw(state, None)[:2]] == [
        "Y0s0 .@0 #",
        "Y1 + :s1D1",
    ]
    assert GAME.tallies(state) == [Tally("playing", 5000, 2, 0), Tally("playing", 5000, 1, 0)]
    described = json.loads(to_json(GAME.describe(state)))
    assert (described["ships"][2], described["halite"][1]) == ([2, 1, 3, 1, 30, 0], [0, 250, 60, 0, 0])


def test_highlights_tell_of_dropoffs_wrecks_and_bankruptcy():
    state, answers = banks(sea("a a5 b7 Y0a Y1 9"), 5000, 0), ["c 0 m 1 e g", ""]
    played = PlayedTurn(state, list(map(as_play, answers)), step(state, *answers))
    assert GAME.highlights(played) == [
        Highlight("build", 0, "built a dropoff", (0, 0)),
        Highlight("collision", 0, "lost a ship with 5 halite in a collision", (2, 0)),
        Highlight("collision", 1, "lost a ship with 7 halite in a collision", (2, 0)),
        Highlight("collision", 0, "lost 2 ships with 0 halite in a collision", (3, 0)),
        Highlight("elimination", 0, "went bankrupt"),
        Highlight("elimination", 1, "went bankrupt"),
    ]


@pytest.mark.parametrize("seats", [2, 3, 7, 10])
def test_no_order_of_a_house_bot_is_ever_rejected(seats):
    history = play_house(
        GAME, (["greedy", "random"] * 5)[:seats], seed=seats, max_turns=130, dropoff_cost=500
    ).history
    assert history[-1].state.next_ship_id > seats
    assert not any(receipt.rejected for match in history for receipt in match.receipts)


@pytest.mark.parametrize("seed", range(2))
def test_greedy_beats_random_by_mining(seed):
    outcome = (
        play_house(GAME, ["random", "greedy"], seed=seed, map_width=32, max_turns=200).history[-1].outcome
    )
    assert outcome.ranks == (2, 1)
    assert outcome.scores[1] > 10_000
