"""Boards as text: `a10` is a piece of seat 0 with strength 10, and `.5` a neutral square of strength 5."""

import numpy as np

from turnyard_rules.dice import Dice
from turnyard_rules.halite1 import GAME
from turnyard_rules.halite1.maps import Map
from turnyard_rules.halite1.settings import Settings
from turnyard_rules.turns import Luck, Play, PlayedTurn

OWNERS = ".abcdefghij"
LUCK = Luck(Dice(0))


def grid(picture):
    return [line.split() for line in picture.strip().splitlines()]


def map_of(picture, production=0):
    owner = np.array([[OWNERS.index(square[0]) for square in row] for row in grid(picture)])
    strength = np.array([[int(square[1:]) for square in row] for row in grid(picture)])
    productions = np.broadcast_to(production, owner.shape).copy()
    return Map(seats=int(owner.max()), production=productions, owner=owner, strength=strength)


def position(picture, production=0, failing=(), **settings):
    game_map = map_of(picture, production)
    faults = ["crashed" if seat in failing else None for seat in range(game_map.seats)]
    return GAME.set_up(GAME.opening(Settings(**settings), game_map), faults, LUCK).state


def rows(orders):
    return np.array(orders, dtype=np.int64).reshape(-1, 3)


def played(state, faults=None, **orders):
    """Play a turn. Faults and orders are given under the seat's letter."""
    letters = OWNERS[1 : state.arena.seats + 1]
    plays = [Play(rows(orders.get(letter, [])), (faults or {}).get(letter)) for letter in letters]
    return PlayedTurn(state, plays, GAME.step(state, plays, LUCK))


def step(state, faults=None, **orders):
    return played(state, faults, **orders).step


def shown(state):
    return [
        [f"{OWNERS[owner]}{strength}" for owner, strength in zip(*row, strict=True)]
        for row in zip(state.owner, state.strength, strict=True)
    ]
