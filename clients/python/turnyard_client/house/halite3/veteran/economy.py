"""When to buy ships, and where to build dropoffs."""

import numpy as np

from turnyard_client.house.halite3.veteran.chart import Chart, Grid, best_cell
from turnyard_rules.halite3 import Board, Cell

SHIPS_PER_STRUCTURE = 11
SPACING = 12
"""The least distance between two of our structures."""
PATCH_RADIUS = 5
PATCH_WORTH = 2.5
"""The halite round a site must be worth this many dropoffs."""
BUILD_TURNS = 100
"""A dropoff needs this many turns to repay its price."""
SHIP_TURNS = 130
SHIP_HALITE = 2.0
SITE_DECAY = 0.02


def wants_ship(board: Board) -> bool:
    """Say whether another ship has the time, and its share of the halite, to earn its price."""
    share = int(board.halite.sum()) / (len(board.ships) + 1)
    pays = share > SHIP_HALITE * board.settings.new_entity_energy_cost and board.turns_left > SHIP_TURNS
    return pays or board.turn == 1


def choose_site(chart: Chart, planned: Cell | None) -> Cell | None:
    """Return where the next dropoff should stand, if the fleet needs one. A plan stands while it is sound."""
    board = chart.board
    if board.turns_left < BUILD_TURNS or len(board.my_ships) < SHIPS_PER_STRUCTURE * len(board.my_structures):
        return None
    riches, to_home = patch_sums(board.halite), chart.distances_to_nearest(board.my_structures)
    sound = (to_home >= SPACING) & (riches > PATCH_WORTH * board.settings.dropoff_cost)
    sound &= chart.foes <= chart.friends + 2
    sound &= chart.distances_to_nearest([*board.shipyards, *(dropoff.cell for dropoff in board.dropoffs)]) > 3
    if planned and sound[planned.y, planned.x]:
        return planned
    return best_cell(sound * riches * (1 - SITE_DECAY) ** to_home) if sound.any() else None


def patch_sums(halite: Grid) -> Grid:
    """Add up the square patch round each cell."""
    for axis in (0, 1):
        halite = np.sum([np.roll(halite, by, axis) for by in range(-PATCH_RADIUS, PATCH_RADIUS + 1)], axis=0)
    return halite
