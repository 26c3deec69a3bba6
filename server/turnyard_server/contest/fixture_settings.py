"""Finds a fixture's map, settings and clocks. A tournament keeps those that it began with."""

from typing import Any

import structlog

from turnyard_protocol.model import Model, to_json
from turnyard_protocol.time_control import TimeControl
from turnyard_rules.dice import Dice
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.log import MatchLog
from turnyard_rules.registry import load_rules
from turnyard_rules.replays import Scenario
from turnyard_server.contest.tournaments import Fixture
from turnyard_server.store.database import Database
from turnyard_server.store.log_folder import LogFolder

_QUERY = "SELECT settings FROM tournament_settings WHERE tournament = ?"


class _Settings(Model):
    rules: int
    game: Any
    time_control: TimeControl


def fixture_plan(fixture: Fixture, current: MatchPlan, logs: LogFolder) -> MatchPlan:
    """Return the plan of a tournament's round, or of the match that is repeated. It blocks."""
    if fixture.tournament is None:
        created = MatchLog(logs.read(fixture.repeats or "") or b"").created
        return MatchPlan(current.game, Scenario(created.settings, created.map), current.time_control)
    plan, maps, seats = fixture.plan or current, fixture.tournament.opening.maps, len(fixture.teams)
    assert maps is not None  # Only a published opening lacks them.
    # The dice are not the match's own, since its result reveals its seed while the round goes on.
    game, settings, dice = plan.game, plan.scenario.settings, Dice(maps.seed).fork(fixture.map_number)
    if maps.files:
        game_map = game.read_map(maps.files[fixture.map_number % len(maps.files)], settings, seats)
    else:
        game_map = game.generate_map(settings, seats, dice.fork("map"))
    settings = game.settle(settings, game_map, dice.fork("settings"))
    return MatchPlan(game, Scenario(settings, game_map), plan.time_control)


def tournament_plan(database: Database, tournament: str, current: MatchPlan) -> MatchPlan:
    """Return the plan that a tournament began with. If it begins now, that is the server's current one."""
    game = current.game
    offered = to_json(
        _Settings(rules=game.rules_version, game=current.scenario.settings, time_control=current.time_control)
    )
    with database.snapshot() as sql:
        (stored,) = sql.execute(_QUERY, (tournament,)).fetchone() or (None,)
    if stored is None:
        with database.transaction() as sql:
            sql.execute("INSERT INTO tournament_settings VALUES (?, ?)", (tournament, stored := offered))
    if stored != offered:
        structlog.get_logger().info("a tournament keeps the settings that it began with", name=tournament)
    kept = _Settings.model_validate_json(stored)
    game = load_rules(game.name, kept.rules)
    settings = game.settings_model.model_validate_json(to_json(kept.game))
    return MatchPlan(game, Scenario(settings, None), kept.time_control)
