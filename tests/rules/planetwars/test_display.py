from tests.rules.planetwars.boards import fleet, position, step
from turnyard_rules.display import Highlight, Tally
from turnyard_rules.planetwars import GAME
from turnyard_rules.planetwars.settings import Settings
from turnyard_rules.turns import PlayedTurn


def drawn(state):
    return ["".join(span.text for span in line).rstrip() for line in GAME.draw(state, None)]


def test_the_drawing_has_a_chart_a_ledger_and_a_legend():
    assert drawn(position("A10+2 . . . o3+1 . B7", (1, 5, 0, 1, 4, 2))) == [
        "A0      a       o1      B2",
        "",
        "planet  ships  growth  on the way",
        "A0         10      +2",
        "o1          3      +1  A 5",
        "B2          7      +0",
        "",
        "A seat 0  B seat 1",
        "o neutral  A7 planet 7, held by A  a fleet of A",
    ]


def test_planets_on_one_spot_are_all_labelled():
    game_map = GAME.read_map("P 1 1 1 0 0\nP 1 1 2 0 0\nF 1 1 0 1 0 0", Settings(), None)
    assert drawn(GAME.opening(Settings(), game_map))[0] == "A0 B1"


def test_tallies_count_ships_in_flight_and_growth():
    state = position("A10+2 A1+3 o3+1 B7", fleet("B", 5, to=0))
    assert GAME.tallies(state) == [Tally("playing", 11, 2, 5), Tally("playing", 12, 1, 0)]


def test_only_a_capture_from_a_player_is_a_highlight():
    state = position("A1 . A1 o1 B1", fleet("B", 5, to=1), fleet("B", 5, to=2))
    highlights = GAME.highlights(PlayedTurn(state, (), step(state)))
    assert highlights == [Highlight("capture", 1, "captures planet 1", (2, 0))]
