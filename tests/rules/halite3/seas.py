"""Positions drawn as text.

A cell is `.` or its halite, then perhaps a structure, then perhaps a ship. `Y0` is seat 0's shipyard and `D0`
its dropoff. Seats 0, 1 and 2 sail `a`, `b` and `c`, with any cargo after the letter: `80a25`, `Y0b100`.
Ships get their ids in reading order. Shipyards that are not drawn stand on an extra row at the bottom.
"""

import re
from dataclasses import replace

import numpy as np

from tests.support.matches import entrants
from turnyard_rules.dice import Dice
from turnyard_rules.halite3 import GAME, Settings
from turnyard_rules.halite3.maps import cleared_map
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.events import OrdersSubmitted
from turnyard_rules.match.fold import resolve
from turnyard_rules.turns import Luck, Play

CLASSIC = GAME.classic["classic"]
CELL = re.compile(
    r"\.?(?P<halite>\d*)(?:(?P<structure>[YD])(?P<owner>\d))?(?:(?P<ship>[a-j])(?P<cargo>\d*))?"
)


def sea(picture, seats=2, **settings):
    rows = [line.split() for line in picture.strip().splitlines()]
    if missing := [f"Y{seat}" for seat in range(seats) if f"Y{seat}" not in picture]:
        rows.append(missing + ["9"] * (len(rows[0]) - len(missing)))
    width = len(rows[0])
    cells = [CELL.fullmatch(word) for row in rows for word in row]
    built = [
        (found["structure"], int(found["owner"]), at) for at, found in enumerate(cells) if found["owner"]
    ]
    shipyards = [(at % width, at // width) for kind, _, at in sorted(built) if kind == "Y"]
    game_map = cleared_map(
        shipyards, np.array([int(found["halite"] or 0) for found in cells]).reshape(-1, width)
    )
    sailing = [
        (ord(found["ship"]) - ord("a"), at, int(found["cargo"] or 0))
        for at, found in enumerate(cells)
        if found["ship"]
    ]
    settled = GAME.settle(Settings(**{"inspiration_enabled": False} | settings), game_map, Dice(0))
    return replace(
        GAME.opening(settled, game_map),
        ships=table([(number, *ship) for number, ship in enumerate(sailing)], 4).T.copy(),
        dropoffs=table([(owner, at) for kind, owner, at in built if kind == "D"], 2),
        next_ship_id=len(sailing),
    )


def table(rows, columns):
    return np.array(rows, dtype=np.int64).reshape(-1, columns)


def row(state, y=0):
    """Draw one row in the notation of `sea`."""
    words = [str(halite or "") for halite in state.halite.tolist()]
    for seat, cell in enumerate(state.arena.shipyards):
        words[cell] += f"Y{seat}"
    for seat, cell in state.dropoffs.tolist():
        words[cell] += f"D{seat}"
    for _, seat, cell, cargo in state.ships.T.tolist():
        words[cell] += f"{chr(ord('a') + seat)}{cargo or ''}"
    width = state.arena.width
    return " ".join(word or "." for word in words[y * width : (y + 1) * width])


def as_play(answer):
    """Take a classic line, a list of orders, or a finished play."""
    if isinstance(answer, str):
        reading = CLASSIC.read(None, answer.encode())
        return Play(reading.orders, "malformed" if reading.malformed else None)
    return answer if isinstance(answer, Play) else Play(table(answer, 2))


def step(state, *answers, chance=None):
    plays = [*map(as_play, answers), *[GAME.idle] * (state.arena.seats - len(answers))]
    return GAME.step(state, plays, Luck(Dice(0), chance))


def after(state, *answers, chance=None):
    return step(state, *answers, chance=chance).state


def banks(state, *amounts):
    return replace(state, banks=np.array(amounts, dtype=np.int64))


def fold(scenario, plays_of):
    """Yield the match after each turn. `plays_of(match)` gives every seat's play for the next one."""
    match = MatchPlan(GAME, scenario, GAME.time_control).create(entrants(scenario.map.seats), seed=0)
    while match.outcome is None:
        plays = plays_of(match)
        reports = [
            OrdersSubmitted(seat=seat, orders=plays[seat].orders, fault=plays[seat].fault)
            for seat in match.asked
        ]
        match, _ = resolve(match, reports, now_ms=0)
        yield match
