"""Chooses the map for a lineup, and makes its match."""

from dataclasses import replace

from turnyard_rules.dice import Dice
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.fold import Match
from turnyard_rules.replays import Scenario
from turnyard_server.hosting.lobby import Lineup
from turnyard_server.hosting.policy import Policy
from turnyard_server.referee.new_match import new_match


def make_match(policy: Policy, lineup: Lineup, seed: int, now_ms: int) -> Match:
    """It blocks, and raises `BadInput` if the settings allow no map for so many seats."""
    plan, seats, stake = policy.plans[lineup.seats[0].game], len(lineup.seats), lineup.stake
    if lineup.plan is not None:
        plan = lineup.plan()
    elif stock := [one for one in policy.seating.maps or [plan.scenario.map] if one and one.seats == seats]:
        stake = stake.model_copy(update={"stock_map": True})
        if policy.seating.maps:
            game_map = Dice(seed).fork("stock").choice(stock)
            plan = MatchPlan(plan.game, Scenario(plan.scenario.settings, game_map), plan.time_control)
    elif plan.scenario.map is not None:  # A private room of another size than the server's map.
        plan = MatchPlan(plan.game, Scenario(plan.scenario.settings, None), plan.time_control)
    if plan.fixes_secret_settings:
        stake = stake.model_copy(update={"stock_map": True})
    seed = seed if lineup.seed is None else lineup.seed
    match = new_match(plan, [seat.entrant for seat in lineup.seats], seed, now_ms, lineup.id_prefix)
    return replace(match, created=match.created.model_copy(update={"stake": stake}))
