"""The Planet Wars veteran, part by part. Planets are numbered from the left of each picture."""

from random import Random

import pytest

from tests.rules.planetwars.boards import after, fleet, play, position
from tests.support.matches import play_house
from turnyard_client.house.planetwars.veteran import Veteran
from turnyard_client.house.planetwars.veteran.forecast import Forecast
from turnyard_rules.planetwars import GAME


def board_of(state):
    return GAME.learn(GAME.briefing(state, 0), None, GAME.view(state, 0))


def orders(state):
    return list(Veteran().play(board_of(state)))


def notes(state):
    bot = Veteran()
    bot.notes = []
    list(bot.play(board_of(state)))
    return [(note.unit, note.text) for note in bot.notes]


FAR = " ." * 45  # Beyond the horizon.


@pytest.mark.parametrize("seed", range(10))
def test_the_forecast_agrees_with_the_rules(seed):
    dice = Random(seed)
    fleets = [
        fleet(dice.choice("AB"), dice.randint(1, 6), to=dice.randrange(4), lands_in=dice.randint(1, 5))
        for _ in range(20)
    ]
    state = position("A3+1 o4+2 o0+1 B3+1 A1 B1", *fleets)
    forecast = Forecast(board_of(state))
    for turn in range(7):
        assert forecast.ships[turn].tolist() == state.ships.tolist()
        assert forecast.sides[turn].tolist() == [(0, 1, -1)[owner] for owner in state.owners]
        state = after(state)


def test_it_pays_one_ship_more_than_the_natives():
    assert orders(position(f"A50+1 . o10+3 {FAR} B1")) == [(0, 1, 11)]


@pytest.mark.parametrize(("max_turns", "launches"), [(5, 0), (6, 1)])
def test_a_neutral_must_repay_its_price_before_the_end(max_turns, launches):
    assert len(orders(position(f"A50+1 . o10+3 {FAR} B1", max_turns=max_turns))) == launches


def test_it_leaves_a_neutral_that_the_enemy_could_steal():
    assert orders(position("A50+1 . . . . . . . . o30+3 B50")) == []


def test_it_lands_the_turn_after_the_enemy_has_paid():
    state = position(f"A20+2 . o30+3 {FAR} B1", fleet("B", 31, to=1, lands_in=3))
    assert notes(state) == [(1, "Snipe: 5 to land in 4")]
    for _ in range(4):
        state = after(state, A=play(*orders(state)))
    assert (state.owners[1], state.ships[1]) == (1, 1)


def test_it_keeps_what_a_planet_needs_against_fleets_in_flight():
    assert orders(position(f"A30 . o10+3 {FAR} B1", fleet("B", 20, to=0, lands_in=2))) == []
    assert orders(position(f"A30 . o10+3 {FAR} B1", fleet("B", 19, to=0, lands_in=2))) == [(0, 1, 11)]


def test_it_keeps_a_guard_against_a_near_enemy():
    assert orders(position("o40+5 . . . . . . A50+1 . B50+1")) == []
    assert (1, 0, 41) in orders(position(f"o40+5 . . . . . . A50+1 {FAR} B50+1"))


def test_it_sends_just_enough_help():
    state = position(f"A40 . . A5+2 {FAR} B1", fleet("B", 30, to=1, lands_in=3))
    assert notes(state) == [(1, "Defend: 19 to land in 3")]


def test_it_gives_up_what_cannot_be_saved():
    assert notes(position(f"A10 . . A5+2 {FAR} B1", fleet("B", 300, to=1, lands_in=3))) == []


def test_the_far_planet_launches_first_so_that_both_land_together():
    state = position(f"A10 . . A10 . o15+5 {FAR} B1")
    assert orders(state)[0] == (0, 2, 6)
    assert not [launch for launch in orders(state) if launch.source == 1]


def test_it_attacks_only_what_cannot_be_defended_in_time():
    assert orders(position("A40 . . . B10+2")) == [(0, 1, 19)]
    assert orders(position("A40 . . . B10+2 B45")) == []


def test_idle_ships_go_to_the_front():
    assert orders(position("A20 . . A1 . . . . . . . . . . . . . . . . . B900+1")) == [(0, 1, 20)]


@pytest.mark.parametrize("seats", [2, 10])
def test_its_orders_are_legal_and_repeat_for_a_seed(seats):
    names = (["veteran", "greedy", "random", "greedy", "greedy"] * 2)[:seats]
    first, second = (play_house(GAME, names, max_turns=30, planets_per_seat=5) for _ in range(2))
    assert first.log == second.log
    assert not any(any(match.played.step.rejected) for match in first.history)
    assert any(len(match.played.plays[0].orders) for match in first.history)


def test_it_beats_greedy():
    assert play_house(GAME, ["veteran", "greedy"], max_turns=80).history[-1].outcome.ranks == (1, 2)
