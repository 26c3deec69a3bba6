"""Map files, the generator, and the settings that depend on the map."""

import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from turnyard_rules.dice import Dice
from turnyard_rules.errors import BadInput
from turnyard_rules.halite3 import GAME, Settings
from turnyard_rules.halite3.maps import Map

TEXT = "0 0 0\n1 2 1\n3 2\n0 5 6 \n7 8 0 \n"


def read(text):
    return GAME.read_map(text, Settings(), None)


def generate(seats, seed=0, **settings):
    return GAME.generate_map(Settings(**settings), seats, Dice(seed))


@pytest.mark.parametrize("text", [TEXT, "# mine\n\n1\t2  1\n 0 0 0 # home\n3 2\n\n99 5 6\n7 8 +4"])
def test_a_map_is_read_however_it_was_saved(text):
    assert GAME.write_map(read(text)) == TEXT


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (TEXT, "", "the map needs"),
        ("1 2 1\n", "", "line 2: at least 2"),
        ("1 2 1\n", "1 2 1\n" * 10, "line 11: a map has at most 10"),
        ("1 2 1", "1 2 1 4", "line 2: expected a shipyard"),
        ("1 2 1", "0 2 1", "line 2: seat 0 already"),
        ("1 2 1", "2 2 1", "line 2: the seat must be"),
        ("1 2 1", "1 0 0", "line 2: another shipyard"),
        ("1 2 1", "1 3 1", "line 2: the shipyard's x"),
        ("3 2", "3 257", "line 3: the height must be"),
        ("3 2", "3 3", "line 3: the height is 3, but only 2"),
        ("5 6", "5", "line 4: the width is 3"),
        ("5 6", "5 -6", "line 4: a cell's halite"),
        ("8 0 \n", "8 0\n1 1 1", "line 6: the height is 2, but more"),
    ],
)
def test_a_broken_map_names_the_line_and_the_cause(old, new, complaint):
    with pytest.raises(BadInput, match=complaint):
        read(TEXT.replace(old, new))


@given(st.integers(0, len(TEXT)), st.integers(0, 4), st.text("0123 \n#-x٣", max_size=4))
def test_a_mangled_map_is_read_or_refused(at, dropped, added):
    try:
        game_map = read(TEXT[:at] + added + TEXT[at + dropped :])
    except BadInput:
        return
    assert GAME.write_map(Map.model_validate_json(game_map.model_dump_json())) == GAME.write_map(game_map)


@pytest.mark.parametrize("shipyards", [[[0, 0]], [[0, 0], [0, 0]], [[0, 0], [3, 0]], [[0, 0], [2, 0]]])
def test_a_map_from_a_log_checks_its_shipyards(shipyards):
    with pytest.raises(ValidationError, match="shipyard"):
        Map(seats=2, shipyards=shipyards, halite=[[0, 0, 1]])


def outlooks(game_map, seat):
    """Return the world centred on a seat's shipyard, in each of its four reflections."""
    world = game_map.halite.copy()
    world[game_map.shipyards[:, 1], game_map.shipyards[:, 0]] = -1
    (x, y), (height, width) = game_map.shipyards[seat], world.shape
    return {
        world[
            np.ix_((y + down * np.arange(height)) % height, (x + right * np.arange(width)) % width)
        ].tobytes()
        for down in (1, -1)
        for right in (1, -1)
    }


@pytest.mark.parametrize("seats", range(2, 11))
@pytest.mark.parametrize("seed", range(3))
def test_a_generated_map_looks_alike_from_every_seat(seats, seed):
    game_map = generate(seats, seed)
    assert game_map.seats == seats
    assert all(outlooks(game_map, seat) == outlooks(game_map, 0) for seat in range(seats))
    assert 256 <= game_map.halite.size / seats <= 2048


@pytest.mark.parametrize(
    ("seats", "side", "x", "y", "mean"),
    [
        (2, 32, 8, 16, 179),
        (2, 40, 11, 20, 160),
        (2, 48, 12, 24, 151),
        (2, 56, 14, 28, 144),
        (2, 64, 16, 32, 170),
        (4, 32, 8, 8, 219),
        (4, 40, 11, 11, 177),
        (4, 48, 14, 14, 173),
        (4, 56, 18, 18, 159),
        (4, 64, 21, 21, 203),
    ],
)
def test_contest_maps_have_the_contests_shipyards_mirrors_and_wealth(seats, side, x, y, mean):
    maps = [generate(seats, seed, map_width=side) for seed in range(30)]
    far_x, far_y, halite = side - 1 - x, side - 1 - y, maps[0].halite
    assert maps[0].shipyards.tolist() == [[x, y], [far_x, y], [x, far_y], [far_x, far_y]][:seats]
    assert (halite == halite[:, ::-1]).all()
    assert (halite == halite[::-1]).all() == (seats == 4)
    assert 900 <= np.median([game_map.halite.max() for game_map in maps]) <= 1000
    assert np.mean([game_map.halite for game_map in maps]) == pytest.approx(mean, rel=0.12)


def test_seeds_give_the_same_maps_everywhere():
    maps = [generate(seats, 7) for seats in range(2, 11)] + [generate(2, factor_exp_1=1.3, factor_exp_2=2.7)]
    assert hashlib.sha256("".join(map(GAME.write_map, maps)).encode()).hexdigest()[:16] == "38b6f34962b1da57"


@given(
    st.integers(2, 10),
    st.fixed_dictionaries(
        {"map_width": st.integers(1, 12), "map_height": st.integers(1, 12), "persistence": st.floats(0, 10)}
        | {"factor_exp_1": st.floats(0, 16), "factor_exp_2": st.floats(0, 16)}
    ),
)
def test_any_knobs_give_a_fair_map_or_say_which_size_would(seats, knobs):
    try:
        game_map = generate(seats, **knobs)
    except BadInput as error:
        assert "multiple of" in str(error)  # noqa: PT017
        return
    assert game_map.halite.shape == (knobs["map_height"], knobs["map_width"])
    assert 0 <= game_map.halite.min() <= game_map.halite.max() <= 1000
    assert outlooks(game_map, seats - 1) == outlooks(game_map, 0)


@pytest.mark.parametrize(
    ("side", "chosen", "turns"),
    [
        (8, {}, 400),
        (40, {}, 425),
        (64, {}, 500),
        (80, {}, 550),
        (48, {"min_turns": 100}, 300),
        (80, {"max_turns": 7}, 7),
    ],
)
def test_settling_fixes_the_turn_limit_and_the_seed_once(side, chosen, turns):
    game_map = generate(2, map_width=8, map_height=side)
    settled = GAME.settle(Settings(**chosen), game_map, Dice(1))
    assert settled.max_turns == GAME.opening(settled, game_map).arena.turn_limit == turns
    assert (
        GAME.settle(settled, game_map, Dice(2))
        == settled
        != GAME.settle(Settings(**chosen), game_map, Dice(2))
    )


@pytest.mark.parametrize(
    "chosen",
    [
        {"capture_enabled": True},
        {"strict_errors": True},
        {"min_cell_production": 1001},
        {"min_turn_threshold": 64},
    ],
)
def test_settings_that_cannot_be_played_are_refused(chosen):
    with pytest.raises(ValidationError, match=f"(?i){next(iter(chosen))}"):
        Settings(**chosen)


def test_max_players_is_held_against_the_map():
    with pytest.raises(BadInput, match="raise MAX_PLAYERS"):
        GAME.settle(Settings(max_players=2), generate(3), Dice(0))
