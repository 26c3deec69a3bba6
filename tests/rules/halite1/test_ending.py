import pytest

from tests.rules.halite1.boards import grid, position, shown, step
from turnyard_rules.halite1 import GAME, Direction


@pytest.mark.parametrize(("width", "height", "limit"), [(30, 30, 300), (48, 50, 489), (2, 4, 28)])
def test_the_turn_limit_follows_from_the_size(width, height, limit):
    picture = "a1 b1" + " .0" * (width - 2) + ("\n" + " .0" * width) * (height - 1)
    assert GAME.briefing(position(picture), 0).max_turns == limit


def test_a_complete_tie_goes_to_the_higher_seat_but_is_rated_a_draw():
    state = step(position("a1 .0 b1 .0 c1 .0", max_turns=2)).state
    assert GAME.outcome(state) is None
    outcome = GAME.outcome(step(state).state)
    assert (outcome.reason, outcome.ranks, outcome.rated_ranks) == ("turn_limit", (3, 2, 1), (1, 1, 1))


def test_territory_outranks_its_sum():
    state = step(step(position("a1 .0 a1 .0 .0 b1 b1 b1 .0 .0", max_turns=3)).state).state
    state = step(state, a=[(0, 0, Direction.EAST), (2, 0, Direction.EAST)]).state
    assert (state.territory, state.territory_sums.tolist()) == ((4, 3), [9, 10])
    assert GAME.outcome(state).ranks == (1, 2)


def test_the_sum_outranks_the_seat():
    state = step(position("a1 a1 .0 b1 .0 .0", max_turns=2)).state
    outcome = GAME.outcome(step(state, b=[(3, 0, Direction.EAST)]).state)
    assert outcome.scores == (2, 2)
    assert outcome.ranks == outcome.rated_ranks == (1, 2)


def test_going_out_later_ranks_higher_whatever_the_cause():
    state = position("a1 .0 b1 b1 b1 .0 c1 .0 d1 .0", failing=[3])
    state = step(state, faults={"b": "timeout"}).state
    outcome = GAME.outcome(step(state, faults={"a": "crashed"}).state)
    assert (outcome.reason, outcome.ranks) == ("last_standing", (2, 3, 1, 4))


def test_seats_that_go_out_together_rank_by_the_sum():
    state = step(position("a1 a1 .0 b1 .0")).state
    outcome = GAME.outcome(step(state, faults={"a": "timeout", "b": "timeout"}).state)
    assert (outcome.reason, outcome.scores, outcome.ranks) == ("all_eliminated", (0, 0), (1, 2))


def test_a_failure_at_set_up_turns_the_square_neutral_and_can_end_the_match():
    state = position("a4 .0 b7 .0", production=5, failing=[1])
    assert shown(state) == grid("a4 .0 .7 .0")
    assert GAME.in_play(state) == (True, False)
    assert (GAME.outcome(state).turns, GAME.outcome(state).ranks) == (0, (1, 2))
