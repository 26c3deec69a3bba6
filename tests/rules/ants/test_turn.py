"""The start, and each stage of a turn."""

import pytest

from tests.rules.ants.colonies import after, described, drawn_map, opening, picture_of, position, step
from turnyard_rules.ants import GAME
from turnyard_rules.ants.chance import Chance

HILLS = " . . . . . ......A...........B"
"""Below a picture, these keep both seats alive and the ranks open."""


def test_each_hill_starts_with_an_ant_and_the_file_s_ants_and_food_are_ignored():
    assert picture_of(opening(drawn_map("0.a*.B.b"))) == "A....B"


def test_a_scenario_starts_with_the_file_s_ants_and_food():
    assert picture_of(position("0.a*.B.b")) == "0.a*.B.b"


def test_a_scenario_without_ants_gets_one_on_each_hill():
    assert picture_of(position("0..*.1")) == "A..*.B"


def test_every_seat_starts_with_as_many_points_as_seat_0_has_hills():
    assert position("0.0.0...1").scores.tolist() == [3, 3]


@pytest.mark.parametrize(("way", "square"), [("n", [11, 0]), ("e", [0, 1]), ("s", [1, 0]), ("w", [0, 23])])
def test_an_ant_moves_one_square_and_round_the_edges(way, square):
    ants = described(after(position("A........B"), f"0 0 {way}"))["ants"]
    assert [*square, 0, 0, 0] in ants


@pytest.mark.parametrize(
    ("start", "orders", "end"),
    [
        pytest.param("a.a", ["0 0 e, 0 2 w"], ".x", id="friends collide"),
        pytest.param("aa", ["0 0 e"], ".x", id="one that stands still dies too"),
        pytest.param("a.b", ["0 0 e", "0 2 w"], ".x", id="enemies collide"),
        pytest.param("ab", ["0 0 e", "0 1 w"], "ba", id="two may swap"),
        pytest.param("aa", ["0 0 e, 0 1 e"], ".aa", id="one may follow another"),
    ],
)
def test_moves(start, orders, end):
    assert picture_of(after(position(start + HILLS, attackradius2=0), *orders)).split()[0] == end


@pytest.mark.parametrize(
    ("start", "end"),
    [
        pytest.param("a.b", "x.x", id="one against one"),
        pytest.param("a.b a", "a.x a", id="two against one"),
        pytest.param("a.b a.b", "x.x x.x", id="two against two"),
        pytest.param("a..b", "a..b", id="out of range"),
        pytest.param("a ..b", "x ..x", id="at the very edge of the range"),
        pytest.param("a%b", "x%x", id="across water"),
        pytest.param("a.b.c", "a.x.c", id="caught between two seats"),
        pytest.param("a.b.a.b", "a.x.x.b", id="loads are not counted again after a death"),
        pytest.param("a.....................b", "x.....................x", id="round the edge"),
    ],
)
def test_battles(start, end):
    state = after(position(start))
    assert picture_of(state) == end
    assert not state.scores.any()


def test_the_victims_of_a_collision_do_not_fight():
    assert picture_of(after(position("a.bb" + HILLS), "", "0 3 w")).startswith("a.x ")


def test_a_raze_gives_two_points_and_costs_one():
    state = after(position("a1.........b" + HILLS), "0 0 e")
    assert picture_of(state).startswith(".a.........b ")
    assert state.scores.tolist() == [3, 0]
    assert picture_of(after(state, "0 1 e")).startswith("..a.")


def test_an_ant_that_dies_on_a_hill_razes_nothing():
    state = after(position("a1.b" + HILLS), "0 0 e")
    assert picture_of(state).startswith(".1.x ")
    assert state.scores.tolist() == [1, 1]


def test_a_seat_without_hills_can_raze():
    assert after(position("c1....b.....a" + HILLS), "", "", "0 0 e").scores.tolist() == [1, 0, 3]


def test_food_in_the_hive_becomes_one_ant_on_each_free_hill():
    state = after(position("0.0.A......B", hives=[5, 5]))
    assert picture_of(state) == "A.A.A......B"
    assert state.hives.tolist() == [3, 5]


def test_the_hill_touched_longest_ago_spawns_first():
    state = after(position("A.0.*.a.....B"), "0 6 w")
    for seed in range(8):
        spawned = step(state, "0 0 s", seed=seed)
        assert picture_of(spawned.state) == "0.A..a......B a"
        assert spawned.chance is None


def test_a_tie_between_hills_is_drawn_and_the_draw_repeats():
    start = position("0.0.a.......B", hives=[1, 0])
    steps = [step(start, seed=seed) for seed in range(12)]
    assert {picture_of(drawn.state)[:3] for drawn in steps} == {"A.0", "0.A"}
    for drawn in steps:
        assert picture_of(step(start, seed=99, recorded=drawn.chance).state) == picture_of(drawn.state)


def test_a_recorded_hill_does_not_pass_one_that_has_waited_longer():
    state = after(position("A.0.*.a.....B"), "0 6 w")
    assert picture_of(after(state, "0 0 s", recorded=Chance(hill_ties=((0, 0),)))).startswith("0.A")


def test_a_seat_that_loses_its_last_ant_is_saved_by_its_hive():
    assert GAME.in_play(after(position("a.b....0......B", hives=[1, 0]))) == [True, True]
    assert GAME.in_play(after(position("a.b....0......B"))) == [False, True]


@pytest.mark.parametrize(
    ("start", "end", "hives"),
    [
        pytest.param("a*a....b", "a.a....b", [1, 0], id="gathered once"),
        pytest.param("*a*....b", ".a.....b", [2, 0], id="several by one ant"),
        pytest.param("a*b", "a.b", [0, 0], id="contested"),
        pytest.param("a......b .*", "a......b .*", [0, 0], id="out of reach"),
    ],
)
def test_gathering(start, end, hives):
    state = after(position(start, attackradius2=0))
    assert (picture_of(state), state.hives.tolist()) == (end, hives)


def test_a_new_ant_gathers_but_that_food_waits_for_the_next_turn():
    state = after(position("0*.....a.....B", hives=[1, 0]))
    assert (picture_of(state), state.hives.tolist()) == ("A......a.....B", [1, 0])


def test_a_dead_ant_gathers_nothing():
    assert picture_of(after(position("*a.b"))) == "*x.x"
