"""The Halite III veteran, part by part. It plays `a`."""

from dataclasses import replace

import pytest

from tests.rules.halite3.seas import after, banks, sea
from tests.support.matches import play_house
from turnyard_client.house.halite3.veteran import Veteran, economy
from turnyard_rules.halite3 import GAME, Action, Order


def waters(*rows, bank=0, **settings):
    """Put the rows at the top left of an empty sea, 30 by 16."""
    cells = [row.split() for row in [*rows, *[""] * (16 - len(rows))]]
    state = sea("\n".join(" ".join(row + ["."] * (30 - len(row))) for row in cells), **settings)
    return banks(state, bank, *state.banks[1:])


def board_of(state):
    # A briefing has the opening halite, and a view only the last turn's changes.
    return replace(GAME.learn(GAME.briefing(state, 0), None, GAME.view(state, 0)), halite=state.grid)


def orders(state):
    return list(Veteran().play(board_of(state)))


def notes(state):
    bot = Veteran()
    bot.notes = []
    list(bot.play(board_of(state)))
    return {note.unit: note.text for note in bot.notes}


def play_on(state, turns):
    bot = Veteran()
    for _ in range(turns):
        state = after(state, list(bot.play(board_of(state))))
    return state


@pytest.mark.parametrize(("next_door", "note"), [(300, "Mine: here"), (301, "Mine: (2, 0)")])
def test_a_miner_moves_only_for_over_three_times_as_much(next_door, note):
    assert notes(waters(f"Y0 100a50 {next_door}")) == {0: note}


def test_the_nearer_ship_wins_a_cell():
    assert notes(waters("Y0 a . a 900 . 200")) == {0: "Mine: (6, 0)", 1: "Mine: (4, 0)"}


@pytest.mark.parametrize(("inspiration", "note"), [(False, "Mine: (0, 0)"), (True, "Mine: (6, 0)")])
def test_inspiration_makes_a_cell_richer(inspiration, note):
    state = waters("200 . . a . . 100 . . b b", ". . . Y0", inspiration_enabled=inspiration)
    assert notes(state) == {0: note}


def test_a_ship_that_cannot_pay_the_toll_keeps_its_cell():
    state = waters("Y0 500a a990")
    assert notes(state)[0] == "Stuck: here"
    assert orders(state) == []


def test_a_full_ship_goes_home_over_the_lower_toll():
    assert orders(waters("Y0 400", "10 a950")) == [Order.move(0, Action.WEST)]
    assert orders(waters("Y0 10", "400 a950")) == [Order.move(0, Action.NORTH)]


def test_a_miner_makes_way_for_a_returning_ship():
    state = play_on(waters("Y0 100a50 a990"), 1)
    assert len(state.fleet.ids) == 2
    assert state.fleet.cells[1] == 1


def test_a_returning_ship_sails_round_a_parked_enemy():
    state = waters("Y0 . . . b990 a950", seats=3)
    assert play_on(state, 12).deposited[0] == 950


def test_all_cargo_is_home_by_the_last_turn():
    state = waters(". . a10", ". . a10", "a10 a10 Y0 a10 a10", ". . a10", ". . a10 . . . . 9", max_turns=3)
    assert play_on(state, 2).deposited[0] == 80


def test_it_rams_a_fuller_ship_where_it_has_more_ships():
    assert notes(waters("Y0 . a b900 . a a"))[0] == "Ram: (3, 0)"
    assert notes(waters("Y0 . a b900 . b b"))[0].startswith("Mine")


@pytest.mark.parametrize(("max_turns", "purpose"), [(400, "Mine"), (30, "Ram")])
def test_with_more_seats_it_rams_only_late(max_turns, purpose):
    assert notes(waters("Y0 . a b900 . a a", seats=4, max_turns=max_turns))[0].startswith(purpose)


def test_a_laden_ship_flees_where_it_is_outnumbered():
    assert orders(waters("Y0 . . 500a800 b . b b")) == [Order.move(0, Action.WEST)]


@pytest.mark.parametrize(
    ("halite", "max_turns", "buys"), [(9000, 400, True), (9000, 99, False), (900, 400, False)]
)
def test_it_buys_ships_while_they_can_repay_their_price(halite, max_turns, buys):
    state = after(waters(f"Y0 . a . {halite}", bank=1000, max_turns=max_turns))
    assert (Order.spawn() in orders(state)) == buys


def test_it_does_not_spawn_under_an_arriving_ship():
    assert orders(waters("Y0 a990 . 9000", bank=1000)) == [Order.move(0, Action.WEST)]


def test_it_saves_up_for_a_dropoff_and_builds_it_by_rich_waters(monkeypatch):
    monkeypatch.setattr(economy, "SHIPS_PER_STRUCTURE", 1)
    rows = ["Y0" + " ." * 12 + " a990", *[". " * 13 + "900 " * 4] * 4]
    assert None in notes(waters(*rows))
    assert Order.spawn() not in orders(waters(*rows, bank=2000))
    state = play_on(waters(*rows, bank=3100), 8)
    (dropoff,) = board_of(state).dropoffs
    assert board_of(state).distance(dropoff.cell, (14, 2)) <= 6


@pytest.mark.parametrize("seats", [2, 10])
def test_its_orders_are_legal_and_repeat_for_a_seed(seats):
    names = (["veteran", "greedy", "random", "greedy", "greedy"] * 2)[:seats]
    first, second = (play_house(GAME, names, map_width=20, stop_after=40) for _ in range(2))
    assert first.log == second.log
    assert not any(any(match.played.step.rejected) for match in first.history)
    assert first.history[-1].state.deposited[0] > 0


def test_it_beats_greedy():
    history = play_house(GAME, ["veteran", "greedy"], map_width=24, max_turns=200).history
    assert history[-1].outcome.ranks == (1, 2)
    assert not any(any(match.played.step.rejected) for match in history)


@pytest.mark.parametrize(
    "settings",
    [
        {"map_width": 2, "map_height": 1, "new_entity_energy_cost": 0},
        {"map_width": 4, "new_entity_energy_cost": 0, "max_energy": 0},
        {"map_width": 40, "map_height": 2, "new_entity_energy_cost": 0, "dropoff_cost": 0},
    ],
)
def test_odd_settings_leave_its_orders_legal(settings):
    history = play_house(GAME, ["veteran", "veteran"], stop_after=40, **settings).history
    assert not any(any(match.played.step.rejected) for match in history)
