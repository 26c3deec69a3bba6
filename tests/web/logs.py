"""Small matches to look at."""

from functools import cache

from tests.support.matches import play_house, play_out
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.events import Entrant
from turnyard_rules.match.forking import fork_plan
from turnyard_rules.registry import load_game

TURNS, FORK_TURN = 60, 23
SMALL = {
    "ants": {"turns": TURNS, "map_rows": 40, "map_cols": 60, "map_hills": 1},
    "halite1": {"max_turns": TURNS, "dimensions": (20, 20)},
    "halite3": {"max_turns": TURNS, "map_width": 16},
    "planetwars": {"max_turns": TURNS},
}
MARKUP = "<img src=x onerror=alert(1)></script>"


@cache
def house_match(game):
    return play_house(load_game(game), ["greedy", "random"], **SMALL[game])


@cache
def forked_match(game):
    """The house match again from `FORK_TURN` on, with the same orders."""
    history = house_match(game).history
    created = history[0].created
    start = fork_plan(history[FORK_TURN]).create(created.entrants, seed=int(created.seed))
    return play_out(start, lambda match, seat: history[match.turn + 1].played.plays[seat].orders)


@cache
def scripted_match():
    """Halite III. Ship 1 is seat 0's; it mines, is refused a move on turn 3, and sinks on turn 20."""
    plan = MatchPlan.standard(load_game("halite3"), **SMALL["halite3"], move_cost_ratio=1)
    spawn, north, south = [6, 0], [1, 1], [2, 1]
    script = {1: [spawn], 2: [north], 3: [north], 20: [south, spawn]}

    def orders_of(match, seat):
        return script.get(match.turn + 1, []) if seat == 0 else [spawn] * (match.turn == 0)

    return play_out(plan.create([Entrant(name=MARKUP), Entrant(name="bob")], seed=1), orders_of)
