"""The Halite I veteran, part by part. It plays `a`."""

import numpy as np
import pytest

from tests.rules.halite1.boards import position, shown, step
from tests.support.matches import play_house
from turnyard_client.house.halite1.veteran import Veteran
from turnyard_rules.halite1 import GAME, Direction

EAST, WEST = Direction.EAST, Direction.WEST


def walled(*rows, production=1):
    """Put the rows between walls, with an enemy out of reach."""
    wall = [".255"] * len(rows[0].split())
    return position("\n".join([*rows, *map(" ".join, [wall, ["b1", *wall[1:]], wall])]), production)


def board_of(state):
    return GAME.learn(GAME.briefing(state, 0), None, GAME.view(state, 0))


def orders(state):
    return sorted(Veteran().play(board_of(state)))


def notes(state):
    bot = Veteran()
    bot.notes = []
    bot.play(board_of(state))
    return [(note.x, note.y, note.text) for note in bot.notes]


def test_it_takes_the_square_that_repays_soonest():
    production = np.ones((4, 5), int)
    assert orders(walled(".255 .10 a30 .20 .255", production=production)) == [(2, 0, WEST)]
    production[0, 3] = 5
    assert orders(walled(".255 .10 a30 .20 .255", production=production)) == [(2, 0, EAST)]


def test_good_land_behind_a_square_counts():
    assert orders(walled(".255 .200 .20 a30 .22 .1 .255")) == [(3, 0, EAST)]


def test_it_saves_up_for_a_good_square_and_leaves_a_poor_one():
    production = np.ones((4, 5), int)
    production[0, 3] = 9
    assert orders(walled(".255 .15 a20 .40 .255", production=production)) == []


def test_two_pieces_take_a_square_from_two_sides():
    state = walled(".255 a6 .10 a6 .255")
    assert orders(state) == [(1, 0, EAST), (3, 0, WEST)]


def test_a_team_merges_on_the_way_and_counts_on_its_growth():
    state = walled(".255 a5 a5 a5 .17 .255")
    assert notes(state) == [(4, 0, "Take in 3 turns")]
    for x in (1, 2, 3):
        assert orders(state) == [(x, 0, EAST)]
        state = step(state, a=orders(state)).state
    assert shown(state)[0][4] == "a1"


@pytest.mark.parametrize(("strength", "moves"), [(7, []), (8, [(1, 0, EAST)])])
def test_an_inner_piece_walks_outward_once_it_has_grown(strength, moves):
    assert orders(walled(f".255 a{strength} a0 a0 a0 .100 .255")) == moves


def test_full_pieces_do_not_merge():
    assert len(orders(walled(".255 a200 .10 a200 .255"))) == 1


def test_a_resting_piece_makes_way_for_a_full_one():
    production = np.ones((4, 12), int)
    production[0, 2] = 10
    state = walled(".255 a255 a70 a0 a0 a0 a0 a0 a0 a0 .1 .255", production=production)
    assert orders(state) == [(1, 0, EAST), (2, 0, EAST)]


def test_it_strikes_where_it_hits_most():
    state = walled(".255 .255 .255 b30 .255 .255", "b40 .0 a50 .0 b30 .255")
    assert orders(state) == [(2, 1, EAST)]
    assert notes(state) == [(3, 1, "Strike for 60 damage")]


@pytest.mark.parametrize("seats", [2, 10])
def test_its_orders_are_legal_and_repeat_for_a_seed(seats):
    names = (["veteran", "greedy", "random", "greedy", "greedy"] * 2)[:seats]
    first, second = (play_house(GAME, names, dimensions=15, max_turns=50) for _ in range(2))
    assert first.log == second.log
    assert not any(any(match.played.step.rejected) for match in first.history)
    assert any(len(match.played.plays[0].orders) for match in first.history)


def test_it_beats_greedy():
    assert play_house(GAME, ["veteran", "greedy"], dimensions=20).history[-1].outcome.ranks == (1, 2)
