"""Symmetry, food sets, the decks, and recorded luck."""

from collections import Counter

import numpy as np
import pytest

from tests.rules.ants.colonies import after, described, drawn_map, opening, picture_of, set_up, step
from turnyard_rules.ants.chance import Chance
from turnyard_rules.ants.maps import Map
from turnyard_rules.ants.symmetry import CHOICES_MAX, Symmetries
from turnyard_rules.match.states import state_hash

MIRRORED = Map(seats=2, grid=(".........", "%0%...%1%", "%.......%", ".........", "........."))
"""Mirrored about column 4, and also about the gap between its last column and its first."""
SHIFTED = drawn_map("0%..........1% %...........%")
BARE = {"food_start": 0, "food_visible": 0, "food_rate": 0, "food_turn": 1}


def start(game_map, seed=1, recorded=None, **settings):
    return set_up(opening(game_map, **BARE | settings), seed=seed, recorded=recorded).state


def food_of(state):
    return {tuple(square) for square in described(state)["food"]}


def drawn_sets(state, turns, **options):
    found = []
    for _ in range(turns):
        played = step(state, **options)
        state = played.state
        found.append(played.chance.food_sets)
    return found


@pytest.mark.parametrize(
    ("game_map", "motions"),
    [
        pytest.param(MIRRORED, [(2, 0, 8)], id="a mirror"),
        pytest.param(SHIFTED, [(0, 0, 12)], id="a shift"),
        pytest.param(drawn_map("0...1"), [(2, 0, 4), (3, 0, 4)], id="several"),
        pytest.param(drawn_map("0%..1%"), [], id="a shift that does not come back"),
        pytest.param(drawn_map("0%..1"), [], id="other terrain"),
        pytest.param(drawn_map("0.0.1"), [], id="fewer hills"),
    ],
)
def test_the_symmetries_of_a_map(game_map, motions):
    assert Symmetries(opening(game_map).arena).choices() == [[(0, 0, 0), motion] for motion in motions]


def test_a_square_map_may_swap_rows_and_columns():
    game_map = drawn_map(".0% 1 %", rows=7, cols=7)
    assert Symmetries(opening(game_map).arena).choices() == [[(0, 0, 0), (4, 0, 0)]]


def test_the_search_for_symmetries_is_bounded():
    lattice = Map(seats=4, grid=("0.1." * 5, "." * 20, "2.3." * 5, "." * 20) * 5)
    assert len(Symmetries(opening(lattice).arena).choices()) == CHOICES_MAX


def test_one_of_several_symmetries_is_drawn():
    drawn = {set_up(opening(drawn_map("0...1")), seed=seed).chance.symmetry[1] for seed in range(10)}
    assert drawn == {(2, 0, 4), (3, 0, 4)}


def test_sets_leave_out_hills_and_neighbours_but_not_water():
    state = start(MIRRORED)
    deck = state.arena.deck(state.symmetry)
    sets = dict(zip(deck.names(range(len(deck.sizes))), deck.sizes, strict=True))
    assert sets == {
        (row, col): 1 if col == 4 else 2 for row in range(5) for col in range(1, 5) if (row, col) != (1, 1)
    }


def test_starting_food_is_full_sets_that_can_be_walked_to_within_sight():
    for seed in range(5):
        assert food_of(start(MIRRORED, seed, food_visible=1, viewradius2=2)) <= {
            (0, 1),
            (0, 7),
            (2, 1),
            (2, 7),
            (0, 2),
            (0, 6),
            (2, 2),
            (2, 6),
        }
    walled = drawn_map(".%.........." * 2 + " %0%.........%1% .%...........%")
    assert food_of(start(walled, food_visible=3)) == set()


def test_the_rest_of_the_starting_food_depends_on_the_land():
    chance = set_up(opening(SHIFTED, food_visible=3, food_start=20)).chance
    assert (len(chance.visible_sets), len(chance.food_sets)) == (3, (284 // 20 - 6) // 2)
    assert set_up(opening(SHIFTED, food_visible=3, food_start=200)).chance.food_sets == ()


def test_the_credit_is_exact_and_buys_only_whole_sets():
    counts = [len(sets) for sets in drawn_sets(start(SHIFTED, food_rate=2, food_turn=7), 14)]
    assert counts == [0, 0, 0, 1, 0, 0, 1] * 2


def test_the_deck_is_dealt_out_before_it_is_shuffled_again():
    sets = [name for turn in drawn_sets(start(SHIFTED, food_rate=143), 2) for name in turn]
    assert set(Counter(sets[:143]).values()) == set(Counter(sets[143:]).values()) == {1}
    assert sets[:143] != sets[143:]


def test_a_set_that_is_too_large_stays_on_top():
    trickle = [name for turn in drawn_sets(start(MIRRORED, food_rate=1, food_turn=2), 40) for name in turn]
    (flood,) = drawn_sets(start(MIRRORED, food_rate=20), 1)
    assert tuple(trickle) == flood


def test_food_on_water_is_paid_for_and_lost():
    state = after(start(SHIFTED, food_rate=1), recorded=Chance(food_sets=((0, 1),)))
    assert (food_of(state), state.food_credit, len(state.waiting_squares)) == (set(), 0, 0)


def test_food_waits_for_its_square_to_be_free():
    on_the_ant = Chance(food_sets=((11, 0),))
    state = after(start(SHIFTED, food_rate=1, spawnradius2=0), "0 0 n", recorded=on_the_ant)
    assert food_of(state) == {(11, 12)}
    state = after(state, recorded=on_the_ant)
    assert state.waiting_amounts.tolist() == [2, 1]
    state = after(state, "11 0 n", recorded=Chance(placed=()))
    assert (food_of(state), state.waiting_amounts.tolist()) == ({(11, 0), (11, 12)}, [1, 1])


def test_new_food_is_not_gathered_before_the_next_turn():
    state = after(start(SHIFTED), recorded=Chance(placed=((11, 0),)))
    assert (food_of(state), state.hives.tolist()) == ({(11, 0)}, [0, 0])
    assert after(state).hives.tolist() == [1, 0]


def test_food_none_overrides_a_record():
    placed = Chance(placed=((5, 5),))
    assert food_of(after(start(SHIFTED, recorded=placed, food="none"), recorded=placed)) == set()


def test_recorded_luck_repeats_under_other_dice():
    settings = {"food_visible": 2, "food_start": 5, "food_rate": 1, "food_turn": 2}
    first = set_up(opening(MIRRORED, **settings))
    second = set_up(opening(MIRRORED, **settings), seed=2, recorded=first.chance)
    for _ in range(30):
        assert (state_hash(second.state), second.chance) == (state_hash(first.state), first.chance)
        first = step(first.state)
        second = step(second.state, seed=2, recorded=first.chance)


@pytest.mark.parametrize(
    "recorded",
    [
        pytest.param(Chance(food_sets=((0, 0),)), id="a hill"),
        pytest.param(Chance(food_sets=((200, 0),)), id="a set off the map"),
        pytest.param(Chance(food_sets=((5, 5), (6, 6))), id="too many"),
        pytest.param(Chance(food_sets=()), id="too few"),
        pytest.param(Chance(placed=((0, 1),)), id="food on water"),
        pytest.param(Chance(placed=((0, 24),)), id="food off the map"),
    ],
)
def test_the_dice_replace_a_record_that_does_not_fit(recorded):
    state = start(SHIFTED, food_rate=1)
    assert step(state, recorded=recorded).chance == step(state).chance


def test_the_dice_replace_a_symmetry_that_does_not_fit():
    state = start(SHIFTED, recorded=Chance(symmetry=((0, 0, 0), (2, 0, 12))))
    assert np.array_equal(state.symmetry, start(SHIFTED).symmetry)


def test_when_placements_run_out_only_a_symmetric_map_gets_more_food():
    placed = Chance(placed=((5, 5),))
    assert len(food_of(after(start(SHIFTED, recorded=placed, food_rate=1), turns=5))) > 1
    lopsided = start(drawn_map("0%...1"), recorded=placed, food_rate=1)
    assert picture_of(after(lopsided, turns=5)) == "A%...B . . . . .....*"
