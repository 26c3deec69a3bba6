from itertools import product

import numpy as np
import pytest

from turnyard_rules.tiling import Tiling, tile_counts

TILE = np.array([[1, 2], [3, 4]])


def test_the_grid_is_as_square_as_the_seats_allow():
    grids = [tile_counts(seats) for seats in range(2, 11)]
    assert grids == [(2, 1), (3, 1), (2, 2), (5, 1), (3, 2), (7, 1), (4, 2), (3, 3), (5, 2)]


def test_two_seats_mirror_left_to_right():
    tiling = Tiling.mirrored(*tile_counts(2), 2, 2)
    assert tiling.spread(TILE).tolist() == [[1, 2, 2, 1], [3, 4, 4, 3]]


def test_four_seats_mirror_top_to_bottom_too():
    tiling = Tiling.mirrored(*tile_counts(4), 2, 2)
    assert tiling.spread(TILE).tolist() == [[1, 2, 2, 1], [3, 4, 4, 3], [3, 4, 4, 3], [1, 2, 2, 1]]
    assert tiling.images(0, 0) == [(0, 0), (3, 0), (0, 3), (3, 3)]


def test_columns_slide_down():
    assert Tiling(2, 1, 2, 2, slide=1).spread(TILE).tolist() == [[1, 2, 3, 4], [3, 4, 1, 2]]


@pytest.mark.parametrize("seats", range(2, 11))
def test_every_seat_sees_the_same_board(seats):
    across, down = tile_counts(seats)
    height = 3 * across
    tile = np.arange(4 * height).reshape(height, 4)
    for tiling in (
        Tiling.mirrored(across, down, 4, height),
        Tiling.mirrored(down, across, 4, height),
        Tiling(across, down, 4, height),
        Tiling(across, down, 4, height, slide=3),
    ):
        board, places = tiling.spread(tile), tiling.images(1, 2)
        assert len(set(places)) == seats
        first = np.roll(board, (-2, -1), axis=(0, 1))
        rows, columns = np.indices(board.shape)
        for x, y in places:
            outlooks = (
                board[(y + south * rows) % tiling.height, (x + east * columns) % tiling.width]
                for east, south in product((1, -1), repeat=2)
            )
            assert any(np.array_equal(outlook, first) for outlook in outlooks)


@pytest.mark.parametrize("layout", [{"mirror_x": True}, {"slide": 1}, {"slide": 2, "mirror_y": True}])
def test_an_unfair_layout_is_refused(layout):
    with pytest.raises(ValueError, match="fair only"):
        Tiling(3, 2, 4, 6, **layout)
