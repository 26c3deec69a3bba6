"""Generated maps against the limits that the contest published and kept."""

import hashlib

import numpy as np
import pytest

from tests.rules.ants.colonies import opening
from turnyard_rules.ants import GAME
from turnyard_rules.ants.settings import Settings
from turnyard_rules.ants.symmetry import Symmetries
from turnyard_rules.dice import Dice
from turnyard_rules.errors import BadInput

# Rows, columns, percent of water, hills a seat, steps to the nearest enemy hill.
RANGES = {
    "cell_maze": [(20, 140), (72, 200), (3, 43), (1, 6), (20, 150)],
    "maze": [(60, 150), (64, 150), (15, 44), (1, 8), (20, 142)],
    "random_walk": [(50, 150), (50, 150), (2, 37), (1, 1), (41, 98)],
}


def generated(seats, seed, **settings):
    return GAME.generate_map(Settings(**settings), seats, Dice(seed))


def check_fair_and_connected(arena):
    torus, hills = arena.torus, arena.hill_squares
    assert Symmetries(arena).choices()
    assert np.array_equal(torus.reachable(hills[0], ~arena.water), ~arena.water)
    assert torus.reachable(hills[0], ~torus.spread(arena.water, 2))[hills].all()
    assert torus.mask(hills)[torus.around(hills, 25)].sum() == len(hills)


@pytest.mark.parametrize("style", RANGES)
@pytest.mark.parametrize("seats", range(2, 11))
def test_a_map_is_fair_and_within_the_contest_s_ranges(seats, style):
    arena = opening(generated(seats, seats, map_style=style)).arena
    check_fair_and_connected(arena)
    torus, own = arena.torus, arena.hill_seats == 0
    steps = np.array(
        [torus.steps_from(hill, ~arena.water)[arena.hill_squares] for hill in arena.hill_squares[own]]
    )
    figures = [torus.rows, torus.cols, 100 * arena.water.mean(), own.sum(), steps[:, ~own].min()]
    assert [low <= figure <= high for figure, (low, high) in zip(figures, RANGES[style], strict=True)] == [
        True
    ] * 5
    assert steps.max() <= 150
    assert max(900 * seats, 500 * len(arena.hill_squares)) <= torus.size <= min(5000 * seats, 25_000)


@pytest.mark.parametrize("style", RANGES)
@pytest.mark.parametrize(("seats", "rows", "cols", "hills"), [(2, 31, 45, 1), (3, 60, 90, 4), (8, 64, 64, 1)])
def test_size_and_hills_can_be_chosen(style, seats, rows, cols, hills):
    arena = opening(generated(seats, 1, map_style=style, map_rows=rows, map_cols=cols, map_hills=hills)).arena
    assert (arena.torus.shape, len(arena.hill_squares)) == ((rows, cols), seats * hills)
    check_fair_and_connected(arena)


def test_a_size_that_cannot_be_shared_out_is_refused():
    with pytest.raises(BadInput, match="multiples of 7"):
        generated(7, 1, map_rows=100)


def test_a_seed_always_gives_the_same_map():
    texts = [GAME.write_map(generated(seats, 1, map_style=style)) for style in RANGES for seats in (2, 5)]
    assert hashlib.sha256("".join(texts).encode()).hexdigest()[:16] == "2b6fec03ce011c47"
