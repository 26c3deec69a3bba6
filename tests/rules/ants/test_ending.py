"""Dominance, the reasons for an end, and the bonus."""

from dataclasses import replace

import numpy as np
import pytest

from tests.rules.ants.colonies import after, described, position
from turnyard_rules.ants import GAME


def result(state):
    outcome = GAME.outcome(state)
    return outcome and (outcome.reason, outcome.scores, outcome.ranks)


def dominance(state):
    return tuple(described(state)["dominance"].values())


def test_extermination_gives_no_bonus():
    assert result(after(position("a.b...0...1"))) == ("extermination", (1, 1), (1, 1))


def test_a_lone_survivor_is_credited_with_every_standing_hill():
    state = after(position("A.....b.a...1.1...C"), faults={2: "crashed"})
    assert result(state) == ("lone survivor", (7, -1, 0), (1, 3, 2))


def test_the_turn_limit_ends_a_match_even_before_its_first_turn():
    assert result(after(position("A.....B", turns=3), turns=2)) is None
    assert result(after(position("A.....B", turns=3), turns=3)) == ("turn limit reached", (1, 1), (1, 1))
    assert GAME.outcome(position("A.....B", turns=0)).turns == 0


def test_the_first_raze_settles_a_duel_and_that_reason_precedes_the_turn_limit():
    assert result(after(position("0a1......b", turns=1), "0 1 e")) == ("rank stabilized", (3, 0), (1, 2))


@pytest.mark.parametrize(
    ("picture", "scores", "is_over"),
    [
        pytest.param("A.....B", [4, 1], False, id="behind, and could draw level"),
        pytest.param("A.....B", [5, 1], True, id="too far behind"),
        pytest.param("A.....B", [1, 1], False, id="level, and could pull ahead"),
        pytest.param("A.....b", [1, 1], True, id="level, with nothing to raze"),
        pytest.param("A.....b", [2, 1], True, id="the one behind has no hill"),
        pytest.param("A.....b.....2", [2, 0, 1], True, id="the one with a hill is dead"),
    ],
)
def test_ranks_are_stable_when_no_living_seat_with_a_hill_can_climb(picture, scores, is_over):
    assert (GAME.outcome(replace(position(picture), scores=np.array(scores))) is not None) == is_over


def test_food_that_nobody_gathers_ends_the_match():
    start = position("A......B . . ************", cutoff_turn=3)
    assert result(after(start, turns=2)) is None
    assert result(after(start, turns=3))[0] == "food not being gathered"


def test_a_seat_that_dominates_for_long_enough_ends_the_match():
    assert result(after(position("Aaaaaa.....B", cutoff_turn=3), turns=3))[0] == "ants not razing hills"
    assert dominance(after(position("Aaaaa......B"), turns=3)) == (None, 0)


def test_a_hive_weighs_once_for_each_standing_hill():
    assert dominance(after(position("AA......B", hives=[2, 0]))) == (0, 1)
    assert dominance(after(position("Aa......B", hives=[2, 0]))) == (None, 0)
    assert dominance(after(position("aa......B", hives=[50, 0]))) == (None, 0)


def test_nobody_dominates_if_two_do():
    assert dominance(after(position("A......B", cutoff_percent=0.5))) == (None, 0)


@pytest.mark.parametrize(
    ("orders", "count"),
    [
        pytest.param("", 3, id="a quiet turn"),
        pytest.param("0 0 e, 0 2 w", 3, id="deaths on its own hill"),
        pytest.param("0 4 e, 0 6 w", 2, id="deaths on another's hill"),
        pytest.param("0 4 e", 1, id="a raze"),
    ],
)
def test_fighting_for_a_hill_holds_the_count_and_a_raze_restarts_it(orders, count):
    state = after(position("a0a.a1a.......B . . aaaaaaaaaaaa"), turns=2)
    assert dominance(after(state, orders)) == (0, count)
