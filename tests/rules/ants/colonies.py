"""Positions drawn as text, and short ways to play on from them."""

import json
from dataclasses import replace

import numpy as np

from turnyard_protocol.model import to_json
from turnyard_rules.ants import GAME, Direction, Move
from turnyard_rules.ants.maps import Map
from turnyard_rules.ants.settings import Settings
from turnyard_rules.dice import Dice
from turnyard_rules.turns import Luck, Play

CLASSIC = GAME.classic["classic"]
DIRECTIONS = {direction.name[0].lower(): direction for direction in Direction}


def drawn_map(picture, rows=12, cols=24):
    """Put a picture in the top left corner of open land. Its highest seat decides their number."""
    lines = picture.split()
    letters = "".join(lines).lower()
    seats = max(seat + 1 for seat in range(10) if seat < 2 or {str(seat), "abcdefghij"[seat]} & set(letters))
    return Map(seats=seats, grid=tuple(line.ljust(cols, ".") for line in lines + [""] * (rows - len(lines))))


def opening(game_map, **settings):
    return GAME.opening(GAME.settle(Settings(**settings), game_map, Dice(1)), game_map)


def set_up(state, faults=(), seed=1, recorded=None):
    faults = [dict(faults).get(seat) for seat in range(state.arena.seats)]
    return GAME.set_up(state, faults, Luck(Dice(seed), recorded))


def position(picture, *, hives=None, **settings):
    """Return a scenario after its set-up, with no food but what is drawn."""
    state = set_up(opening(drawn_map(picture), **{"scenario": True, "food": "none", **settings})).state
    return state if hives is None else replace(state, hives=np.array(hives))


def moves(text):
    """Read orders written as `0 1 e, 2 3 n`."""
    words = [order.split() for order in text.split(",") if order]
    rows = [
        Move(int(row), int(col), DIRECTIONS[way] if way in DIRECTIONS else int(way))
        for row, col, way in words
    ]
    return np.array(rows, np.int64).reshape(-1, 3)


def step(state, *orders, faults=(), seed=1, recorded=None):
    texts = [*orders, *[""] * (state.arena.seats - len(orders))]
    plays = [Play(moves(text), dict(faults).get(seat)) for seat, text in enumerate(texts)]
    return GAME.step(state, plays, Luck(Dice(seed), recorded))


def after(state, *orders, turns=1, **options):
    """Play the orders, and then idle for the rest of the turns."""
    for turn in range(turns):
        state = step(state, *(() if turn else orders), **options).state
    return state


def picture_of(state, seat=None):
    """Return the drawn rows without the empty land to their right and below them."""
    lines = ["".join(span.text for span in line) for line in GAME.draw(state, seat)[: state.arena.torus.rows]]
    return " ".join(line.rstrip(".") or "." for line in lines).rstrip(" .")


def described(state):
    return json.loads(to_json(GAME.describe(state)))


def told(state, seat):
    """Return the lines of a seat's view in the classic protocol."""
    return CLASSIC.prompt(GAME.briefing(state, seat), GAME.view(state, seat), 1).decode().splitlines()[1:-1]


def farewell(state, seat):
    return CLASSIC.farewell(GAME.briefing(state, seat), GAME.view(state, seat)).decode().splitlines()
