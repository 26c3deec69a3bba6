import hashlib

import numpy as np
import pytest

from turnyard_rules.dice import Dice
from turnyard_rules.errors import BadInput
from turnyard_rules.planetwars import GAME
from turnyard_rules.planetwars.settings import Settings

SEATS = range(2, 11)


def generate(seats, seed, **settings):
    return GAME.generate_map(Settings(**settings), seats, Dice(seed))


def distances(game_map):
    points = np.array([complex(planet.x, planet.y) for planet in game_map.planets])
    return abs(points[:, None] - points)


@pytest.mark.parametrize("planets_per_seat", [None, 2, 25])
@pytest.mark.parametrize("seats", SEATS)
def test_maps_are_fair_and_keep_both_distance_guarantees(seats, planets_per_seat):
    for seed in range(6):
        game_map = generate(seats, seed, planets_per_seat=planets_per_seat)
        planets, apart = game_map.planets, distances(game_map)
        assert planets_per_seat is None or len(planets) == 1 + seats * planets_per_seat
        gaps = apart[np.triu_indices(len(planets), 1)]
        assert gaps.min() > 1
        assert abs(gaps - gaps.round()).min() >= 0.002

        homes = range(1, seats + 1)
        assert [(p.owner, p.ships, p.growth) for p in planets if p.owner] == [(n, 100, 5) for n in homes]
        assert np.ceil(apart[1, 2 : seats + 1]).min() >= 4
        # A seat knows a planet by its size and its trips to all homes, starting with its own.
        trips = np.ceil(apart[:, homes])
        sizes = [(planet.ships, planet.growth) for planet in planets]
        outlooks = [sorted(np.hstack((sizes, np.roll(trips, -seat, 1))).tolist()) for seat in range(seats)]
        assert all(outlook == outlooks[0] for outlook in outlooks)


def test_two_seat_maps_have_the_statistics_of_the_finals():
    facts = []
    for seed in range(200):
        game_map = generate(2, seed)
        centre, *others = planets = game_map.planets
        apart = distances(game_map)
        contested, home_trip = int((abs(apart[1] - apart[2]) < 1e-6).sum()), np.ceil(apart[1, 2])
        assert (centre.x, centre.y, centre.owner) == (15, 15, 0)
        assert apart[0].max() <= 15
        assert 15 <= len(planets) <= 30
        assert 1 <= contested <= 6
        assert all(1 <= planet.ships <= 100 and 1 <= planet.growth <= 5 for planet in others)
        assert planets[2 + contested].ships < 5 * home_trip
        half_turn = abs(apart[1, 2] - 2 * apart[0, 1]) < 1e-6
        facts.append((len(planets), home_trip, sum(p.growth for p in planets), contested, half_turn))
    assert np.mean(facts, axis=0) == pytest.approx([22.0, 17.8, 69.4, 3.3, 0.49], rel=0.1)


@pytest.mark.parametrize(("symmetry", "opposite"), [("rotation", True), ("mirror", False)])
def test_the_symmetry_can_be_chosen(symmetry, opposite):
    for seed in range(5):
        apart = distances(generate(2, seed, symmetry=symmetry))
        assert (apart[1, 2] == pytest.approx(2 * apart[0, 1])) == opposite


def test_a_mirror_needs_two_seats():
    with pytest.raises(BadInput, match="only to two seats"):
        generate(3, 0, symmetry="mirror")


def test_a_seed_gives_the_same_map_everywhere():
    text = "".join(GAME.write_map(generate(seats, seed)) for seats in SEATS for seed in range(4))
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "5138554f054cdd43"
