"""The board that bots get, and the house bots on it."""

import pytest

from tests.rules.planetwars.boards import after, fleet, position
from tests.support.matches import play_house
from turnyard_protocol.model import to_json
from turnyard_rules.planetwars import GAME, Fleet, Planet


def board_of(state, seat):
    return GAME.learn(GAME.briefing(state, seat), None, GAME.view(state, seat))


def test_the_board_sorts_the_world_into_mine_and_theirs():
    state = position("A1 . B2+3 o4 . C5", fleet("B", 6, to=0, lands_in=3), fleet("C", 7, to=1, lands_in=2))
    board = board_of(after(state), 1)
    assert (board.me, board.turn, board.turns_left) == (2, 1, 199)
    assert board.my_planets == (Planet(id=1, x=2, y=0, owner=2, ships=5, growth=3),)
    assert [[p.id for p in planets] for planets in (board.neutral_planets, board.enemy_planets)] == [
        [2],
        [0, 3],
    ]
    assert (board.my_fleets, board.enemy_fleets) == ((Fleet(2, 6, 0, 0, 9, 2),), (Fleet(3, 7, 0, 1, 9, 1),))
    assert board.trip(board.planets[0], board.planets[3]) == 5


def test_a_bot_cannot_write_to_the_position():
    board = board_of(position("A1 . B2", fleet("B", 6, to=0)), 0)
    for table in (board.briefing.trips, board.view.planets, board.view.fleets):
        with pytest.raises(ValueError, match="read-only"):
            table[0, 0] = 9


def test_the_classic_text_is_the_same_across_the_wire():
    board, classic = board_of(position("A1 . B2", fleet("B", 6, to=0)), 1), GAME.classic["classic"]
    text = classic.prompt(board.briefing, board.view, 1)
    briefing, view = (type(sent).model_validate_json(to_json(sent)) for sent in (board.briefing, board.view))
    assert classic.prompt(briefing, view, 1) == text


@pytest.mark.parametrize("seats", [2, 3, 10])
def test_house_bots_play_legally(seats):
    history = play_house(GAME, (["greedy", "random"] * 5)[:seats], max_turns=80).history
    assert not any(rejected for match in history for rejected in match.played.step.rejected)
    assert all(any(len(match.played.plays[seat].orders) for match in history) for seat in range(seats))


def test_greedy_beats_random():
    ranks = [
        play_house(GAME, ["greedy", "random"], seed=seed).history[-1].outcome.ranks for seed in range(10)
    ]
    assert ranks.count((1, 2)) >= 9
