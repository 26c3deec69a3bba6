"""Makes a new match from a position of an old one."""

from typing import Any

from turnyard_rules.errors import BadInput
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.events import ForkPoint
from turnyard_rules.match.fold import Match
from turnyard_rules.match.states import store_state
from turnyard_rules.replays import Scenario


def fork_plan(parent: Match, *, same_luck: bool = True) -> MatchPlan:
    """Plan to play on from a position. Under the parent's seed, its orders lead to its positions again."""
    game, created = parent.game, parent.created
    game.require(game.forward_model, "forward model, which a fork needs")
    if parent.outcome is not None:
        raise BadInput(f"the match ended with turn {parent.turn}; fork it at an earlier one")
    chance = created.planned_chance if same_luck else ()
    point = ForkPoint(parent=created.match, turn=parent.turn, position=store_state(parent.state))
    scenario: Scenario[Any] = Scenario(created.settings, created.map, chance)
    return MatchPlan(game, scenario, created.time_control, created.bot_seed, point)
