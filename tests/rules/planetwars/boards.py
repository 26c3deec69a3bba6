"""Positions drawn as text.

In `A10+2 . o3 B5`, each word lies one turn's flight from the next. A planet is its owner (`o` is
neutral), its ships and perhaps its growth; a dot is empty space.
"""

import re

import numpy as np

from turnyard_rules.dice import Dice
from turnyard_rules.planetwars import GAME
from turnyard_rules.planetwars.maps import Map, MapFleet, MapPlanet
from turnyard_rules.planetwars.settings import Settings
from turnyard_rules.planetwars.state import FLEET_COLUMNS
from turnyard_rules.turns import Luck, Play, PlayedTurn

OWNERS = "oABCDEFGHIJ"
NO_LUCK = Luck(Dice(0))


def position(picture, *fleets, seats=None, **settings):
    planets = []
    for x, word in enumerate(picture.split()):
        if found := re.fullmatch(r"(\w)(\d+)(?:\+(\d+))?", word):
            owner, ships, growth = OWNERS.index(found[1]), int(found[2]), int(found[3] or 0)
            planets.append(MapPlanet(x=x, y=0, owner=owner, ships=ships, growth=growth))
    under_way = tuple(MapFleet(**dict(zip(FLEET_COLUMNS, fleet, strict=True))) for fleet in fleets)
    seats = seats or max(2, *(thing.owner for thing in (*planets, *under_way)))
    return GAME.opening(Settings(**settings), Map(seats=seats, planets=tuple(planets), fleets=under_way))


def fleet(owner, ships, *, to, lands_in=1):
    return OWNERS.index(owner), ships, 0, to, 9, lands_in


def planets(state):
    return " ".join(f"{OWNERS[owner]}{ships}" for owner, ships in zip(state.owners, state.ships, strict=True))


def play(*orders, fault=None):
    return Play(np.array(orders, dtype=np.int64).reshape(-1, 3), fault)


def step(state, luck=NO_LUCK, **plays):
    """Play a turn, as in `step(state, A=play((0, 1, 5)))`."""
    return GAME.step(state, [plays.get(OWNERS[seat + 1], play()) for seat in range(state.arena.seats)], luck)


def after(state, **plays):
    return step(state, **plays).state


def play_through(opening, plays_of, chance_at=lambda turn: None):
    """Return every turn of a match, the set-up first. `plays_of(state, turn)` gives all seats' plays."""
    plays = plays_of(opening, 0)
    turns = [PlayedTurn(opening, plays, GAME.set_up(opening, [p.fault for p in plays], NO_LUCK))]
    while GAME.outcome(state := turns[-1].step.state) is None:
        plays, luck = plays_of(state, len(turns)), Luck(NO_LUCK.dice, chance_at(len(turns)))
        turns.append(PlayedTurn(state, plays, GAME.step(state, plays, luck)))
    return turns


def imported(text):
    recording = GAME.replay_format.read(text)
    scenario = recording.scenario
    opening = GAME.opening(scenario.settings, scenario.map)
    turns = play_through(opening, lambda _, turn: recording.plays[turn], scenario.chance_at)
    assert len(turns) == len(recording.plays)
    return turns


def exported(turns):
    return GAME.replay_format.write(turns, (), outcome_of(turns)).decode()


def outcome_of(turns):
    return GAME.outcome(turns[-1].step.state)
