import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rules.halite3.seas import after, banks, sea
from turnyard_rules.dice import Dice
from turnyard_rules.halite3 import GAME
from turnyard_rules.halite3.ending import random_ids
from turnyard_rules.turns import Luck, ranks_by


def result(state):
    outcome = GAME.outcome(state)
    return outcome.reason, outcome.scores, outcome.ranks


def test_the_richest_survivor_wins_at_the_limit_and_cargo_is_worth_nothing():
    state = after(banks(sea("a900 b .", max_turns=2), 10, 20))
    assert GAME.outcome(state) is None
    assert result(after(state)) == ("turn_limit", (10, 20), (2, 1))


def test_a_poor_seat_that_outlasts_a_rich_one_wins_at_once():
    assert result(after(banks(sea("a . ."), 1, 999))) == ("too_few_players", (1, 0), (1, 2))


def test_the_price_of_a_ship_is_enough_to_stay_in():
    assert GAME.outcome(after(banks(sea("a . ."), 1, 1000))) is None


def test_the_last_turn_is_named_for_the_limit_but_still_bankrupts():
    assert result(after(banks(sea("a . .", max_turns=1), 1, 999))) == ("turn_limit", (1, 0), (1, 2))


def test_going_bankrupt_ranks_above_being_ejected_in_the_same_turn():
    state = after(banks(sea("a 9 .", seats=3), 0, 0, 5000), "", "", "x")
    assert GAME.outcome(state).ranks == (1, 2, 3)


def test_a_refilled_bankrupt_plays_on_but_scores_nothing():
    state = after(banks(sea("a900 Y1 a900 c", seats=3, max_turns=4), 1000, 0, 0))
    state = after(after(state, "m 0 e m 1 w"), "", "g", "x")
    assert (GAME.outcome(state), GAME.in_play(state)) == (None, [True, True, False])
    assert result(after(state)) == ("turn_limit", (1000, 0, 0), (1, 3, 2))


def test_an_empty_map_bankrupts_nobody_and_ends_with_the_last_cargo():
    state = after(banks(sea("a5 . Y0 Y1"), 0, 700), "m 0 e")
    assert (GAME.outcome(state), state.view.status) == (None, ("playing", "playing"))
    assert result(after(state, "m 0 e")) == ("no_halite", (5, 700), (1, 2))


def test_turn_one_is_played_even_if_all_fail_at_set_up():
    state = GAME.set_up(sea(". . ."), ["timeout", "malformed"], Luck(Dice(0))).state
    assert (GAME.outcome(state), GAME.in_play(state), state.view.banks) == (None, [False, False], (0, 0))
    assert GAME.outcome(after(state)).rated_ranks == (1, 1)


@pytest.mark.parametrize(("seed", "ranks"), [(5489, (1, 2)), (1, (2, 1))])
def test_a_full_tie_goes_to_the_random_id_and_is_rated_as_a_draw(seed, ranks):
    outcome = GAME.outcome(after(sea(". . .", max_turns=1, game_seed=seed)))
    assert (outcome.ranks, outcome.rated_ranks) == (ranks, (1, 1))


def test_random_ids_are_the_standard_twisters_first_outputs():
    assert random_ids(sea(". . .", seats=3, game_seed=5489).arena) == [3499211612, 581869302, 3890346734]


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 4), min_size=1, max_size=6))
def test_survivors_rank_as_if_their_whole_histories_were_compared_backwards(history):
    state = sea("a b c d 9", seats=4, max_turns=len(history))
    for amounts in history:
        state = after(banks(state, *amounts))
    assert GAME.outcome(state).rated_ranks == ranks_by(np.array(history[::-1]).T.tolist())


def test_seats_that_leave_together_are_compared_as_they_stood_then():
    state = after(banks(sea("a b c d 9", seats=4, max_turns=3), 7, 8, 1, 2))
    state = after(after(state, "x", "x"))
    assert GAME.outcome(state).rated_ranks == (4, 3, 2, 1)
