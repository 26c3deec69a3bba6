import hashlib
from itertools import product

import numpy as np
import pytest

from turnyard_rules.dice import Dice
from turnyard_rules.errors import BadInput
from turnyard_rules.halite1 import GAME
from turnyard_rules.halite1.settings import Settings

SEATS = range(2, 11)


def generated(seats, seed, dimensions=None):
    return GAME.generate_map(Settings(dimensions=dimensions), seats, Dice(seed))


def outlooks(game_map, tag):
    """Return the board as seen from a start, under each reflection."""
    board = np.stack((game_map.production, game_map.strength, game_map.owner > 0), axis=-1)
    ((y, x),) = np.argwhere(game_map.owner == tag)
    rows, columns = np.indices(game_map.owner.shape)
    return {
        board[(y + south * rows) % len(board), (x + east * columns) % len(board[0])].tobytes()
        for east, south in product((1, -1), repeat=2)
    }


def likeness(field, apart):
    shifts = [np.roll(field, apart, axis).ravel() for axis in (0, 1)]
    return np.corrcoef(np.tile(field.ravel(), 2), np.concatenate(shifts))[0, 1]


@pytest.mark.parametrize("seats", SEATS)
@pytest.mark.parametrize("dimensions", [None, (36, 27), (7, 7)])
def test_every_seat_has_the_same_outlook(seats, dimensions):
    for seed in range(3):
        game_map = generated(seats, seed, dimensions)
        assert all(outlooks(game_map, tag) == outlooks(game_map, 1) for tag in range(2, seats + 1))


@pytest.mark.parametrize("seats", SEATS)
def test_statistics_are_within_the_contests_ranges(seats):
    for seed in range(3):
        game_map = generated(seats, f"{seats} {seed}")
        production, strength, starts = game_map.production, game_map.strength, game_map.owner > 0
        assert 6 <= production.max() <= 15
        assert 150 <= strength.max() <= 255
        assert 1.1 <= production.mean() <= 9.5
        assert 28 <= strength.mean() <= 147
        assert 1 <= strength.min() <= 73
        assert production[starts].min() >= 1
        assert (production == 0).mean() <= 0.31
        for field in (production, strength):
            assert 0.39 <= likeness(field, 1) <= 0.96
            assert -0.45 <= likeness(field, 4) <= 0.70


@pytest.mark.parametrize(
    ("seats", "side", "real"),
    [(2, 25, [24, 24]), (3, 50, [48, 48]), (4, 35, [32, 34]), (6, 45, [36, 45]), (10, 35, [34, 35])],
)
def test_sizes_are_rounded_down(seats, side, real):
    assert sorted(generated(seats, 1, side).owner.shape) == real


def test_a_board_needs_a_square_for_each_tile():
    assert generated(7, 1, (1, 7)).owner.shape == (7, 1)
    with pytest.raises(BadInput, match="7 seats need dimensions of at least 7x1, not 6x6"):
        generated(7, 1, 6)


def test_a_seed_always_gives_the_same_map():
    text = "".join(GAME.write_map(generated(seats, 7)) for seats in SEATS)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "d28e2ce47b113d3f"
