"""What a seat is told, and that it is told nothing else."""

import pytest

from tests.rules.ants.colonies import CLASSIC, after, drawn_map, farewell, moves, picture_of, position, told
from tests.support.matches import entrants
from turnyard_protocol.model import to_json
from turnyard_rules.ants import GAME
from turnyard_rules.ants.settings import Settings
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.events import OrdersSubmitted
from turnyard_rules.match.feed import messages_for
from turnyard_rules.match.fold import resolve
from turnyard_rules.replays import Scenario


def test_a_view_has_five_groups_in_reading_order():
    state = after(position("%.*.1 a.%.. ..%.b a.b.. a.... A", attackradius2=4, spawnradius2=0))
    assert told(state, 1) == [
        "h 0 4 0",
        "h 5 0 1",
        "a 1 0 1",
        "a 2 4 0",
        "a 4 0 1",
        "a 5 0 1",
        "f 0 2",
        "d 3 0 1",
        "d 3 2 0",
    ]


def test_sight_is_a_disc_that_wraps_and_that_water_does_not_block():
    state = position("a%**......b...........*. ..* ..*", viewradius2=5)
    assert told(state, 0) == ["w 0 1", "a 0 0 0", "f 0 2", "f 0 22", "f 1 2"]


def test_a_hill_gives_no_sight():
    assert told(position("a.....0b", viewradius2=4), 0) == ["a 0 0 0"]


def test_water_is_told_once():
    state = position("A....B %%", viewradius2=1)
    seen = [told(state, 0)[0]]
    for order in ("0 0 e", "0 1 w"):
        state = after(state, order)
        seen.append(told(state, 0)[0])
    assert seen == ["w 1 0", "w 1 1", "h 0 0 0"]


def test_a_seat_is_told_of_its_own_dead_wherever_they_fell():
    state = after(position("A.....a.b.....B", viewradius2=4))
    assert told(state, 0) == ["h 0 0 0", "a 0 0 0", "d 0 6 0"]


def test_owners_are_numbered_as_they_are_met_and_ants_before_hills():
    state = position("1..d..a..c..........b", viewradius2=36)
    assert told(state, 0) == ["h 0 0 3", "a 0 3 1", "a 0 6 0", "a 0 9 2"]


def test_an_owner_keeps_its_number():
    state = after(position("b...A..c", viewradius2=9), "", "0 0 e", "0 7 e")
    assert told(state, 0) == ["h 0 4 0", "a 0 1 2", "a 0 4 0"]


def test_the_dead_on_one_square_come_in_the_order_of_true_seats():
    state = after(position("b.c . . .C.....A", attackradius2=0), "", "0 0 e", "0 2 w")
    assert told(state, 2)[-2:] == ["d 0 1 1", "d 0 1 0"]


def test_those_eliminated_together_are_told_in_seat_order_and_before_the_bonus():
    state = after(position("a.b.0.1.......C", viewradius2=4))
    assert farewell(state, 0)[:5] == [
        "end",
        "players 3",
        "score 1 1 None",
        "status eliminated survived None",
        "playerturns 1 1 None",
    ]
    assert farewell(state, 1)[3:] == [
        "status eliminated eliminated None",
        "playerturns 1 1 None",
        "d 0 2 0",
        "go",
    ]


def test_a_lone_survivor_sees_the_final_scores_and_no_hill_of_another():
    state = after(position("A...B"), faults={1: "crashed"})
    assert farewell(state, 0)[2:] == [
        "score 3 0",
        "status survived crashed",
        "playerturns 1 1",
        "h 0 0 0",
        "a 0 0 0",
        "a 0 4 1",
        "go",
    ]


def test_an_owner_first_met_in_the_closing_view_is_not_in_its_lists():
    state = after(position("A...1.......b", viewradius2=9, turns=1), "0 0 e")
    assert farewell(state, 0)[2] == "score 1 None"
    assert "h 0 4 1" in farewell(state, 0)


@pytest.mark.parametrize("fault", ["timeout", "crashed"])
def test_a_failed_seat_learns_nothing_from_its_last_view(fault):
    state = after(position("A...b%.a.b.....C"), "", "0 4 w", faults={0: fault})
    assert to_json(GAME.view(state, 0)) == b'{"turn":1,"water":[],"hills":[],"ants":[],"food":[],"dead":[]}'
    assert farewell(state, 0) == []
    assert picture_of(state, seat=0) == "     %"


def heard_by_seat_0(picture, others_orders, faults, **hidden):
    """Play four turns, and return all that seat 0 is sent in either protocol."""
    settings = Settings(scenario=True, food="none", viewradius2=16, **hidden)
    plan = MatchPlan(GAME, Scenario(settings, drawn_map(picture, rows=20)), GAME.time_control)
    match = plan.create(entrants(plan.scenario.map.seats), seed=7)
    (start,) = messages_for(match, 0)
    heard = [to_json(start), CLASSIC.greeting(start.briefing, start.time_control)]
    probes = "0 0 e, 0 0 s, 10 10 n, 10 11 n, 10 14 w, 0 3 n"
    for turn in range(5):
        orders = {0: probes, **(others_orders if turn == 1 else {})}
        reports = [
            OrdersSubmitted(seat=seat, orders=moves(orders.get(seat, "")), fault=faults.get((turn, seat)))
            for seat in match.asked
        ]
        match, _ = resolve(match, reports, now_ms=0)
        (message,) = messages_for(match, 0)
        heard += [to_json(message), CLASSIC.prompt(start.briefing, message.view, message.turn)]
    return heard


def test_worlds_that_differ_only_beyond_a_seat_s_knowledge_give_it_the_same_bytes():
    gap = " ." * 9
    duel = heard_by_seat_0(f"A%.b{gap} ..........B", {}, {})
    crowd = heard_by_seat_0(
        f"A%.d{gap} ..........%c.*b..B...D ...........2...e",
        {1: "10 14 e", 2: "10 11 s"},
        {(2, 3): "crashed"},
        food_rate=1,
        cutoff_turn=9,
    )
    assert duel == crowd
    assert duel != heard_by_seat_0(f"A%.b*{gap} ..........B", {}, {})
