"""Reads the options of `serve` from a config file and from flags, and makes its policy of them."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, StrictBool, StrictInt, ValidationError

from turnyard_protocol.limits import SEATS_MAX, SEATS_MIN, Limits
from turnyard_protocol.messages import Token
from turnyard_protocol.model import ClosedModel, first_problem
from turnyard_protocol.time_control import DAY_MS, OnTimeout
from turnyard_rules.errors import BadInput, error_context, parameter
from turnyard_rules.game import AnyGame, GameMap
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.events import Entrant
from turnyard_rules.registry import game_names, load_game
from turnyard_runtime.players.commands import words_of
from turnyard_runtime.players.launch import house_bot, parse_bot
from turnyard_server.contest.grading.settings import MilestoneSettings, read_milestones
from turnyard_server.hosting.policy import Policy, SeatingPolicy, fitting_sizes
from turnyard_server.referee.match_options import MatchOptions, read_assignments, unquoted
from turnyard_server.store.accounts import HOUSE_PREFIX
from turnyard_server.store.files import file_errors
from turnyard_server.store.map_folder import no_map_for, read_maps
from turnyard_server.store.toml_files import read_toml, with_plain_keys
from turnyard_server.submissions.settings import SubmissionSettings

PROCESSES_MAX = 256
USUAL_GATHER_S = 30
USUAL_FILL, NO_FILL = ("greedy", "random"), ("none",)

Whole = Annotated[StrictInt, BeforeValidator(unquoted)]
Switch = Annotated[StrictBool, BeforeValidator(unquoted)]
Port = Annotated[Whole, Field(ge=0, le=65_535)]
Milliseconds = Annotated[Whole, Field(ge=0, le=DAY_MS)]
Seconds = Annotated[Whole, Field(ge=0, le=DAY_MS // 1000)]


def _words(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _seat_counts(value: object) -> object:
    if not isinstance(value, str):
        return [value] if isinstance(value, int) else value
    counts: list[int] = []
    for word in re.split(r"[,\s]+", value.strip()):
        if not (found := re.fullmatch(r"([0-9]{1,2})(?:-([0-9]{1,2}))?", word)):
            raise ValueError("Write a number such as 4, a list such as 2,4 or a range such as 2-10")
        first, last = sorted((int(found[1]), int(found[2] or found[1])))
        counts += range(first, last + 1)
    return counts


def _table_or_switch(value: object) -> object:
    return {True: {}, False: None}[switch] if isinstance(switch := unquoted(value), bool) else value


class Config(ClosedModel):
    """All options of `serve`. docs/hosting.md and its help describe them."""

    model_config = ConfigDict(strict=False)  # So that a string can be a path.

    data: Path = Path("turnyard-data")
    host: str = "127.0.0.1"
    port: Port = 7400
    http_port: Port | None = None
    public_host: str | None = None
    title: str | None = None
    text: str | None = None
    text_file: Path | None = None
    game: str | None = None
    seats: Annotated[tuple[Whole, ...], BeforeValidator(_seat_counts), Field(min_length=1)] | None = None
    maps: Path | None = None
    gather_s: Seconds | None = None
    fill_after_s: Seconds | None = None
    fill_with: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()
    processes: Annotated[Whole, Field(ge=1, le=PROCESSES_MAX)] | None = None
    closed: Switch = False
    tls: Switch = False
    tls_cert: Path | None = None
    tls_key: Path | None = None
    trusted_proxies: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()
    bot_origins: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()
    lag_cap_ms: Milliseconds = 100
    grace_ms: Milliseconds = 30_000
    open_board: Switch = False
    board_delay_s: Seconds | None = None
    spectator_token: Token | None = None
    limits: Limits = Limits()
    submissions: Annotated[SubmissionSettings | None, BeforeValidator(_table_or_switch)] = None
    scheduler: str | None = None
    milestones: tuple[MilestoneSettings, ...] = ()

    map: Path | None = None
    seed: Whole | None = None
    rematch: Path | None = None
    set: tuple[str, ...] = ()
    setup_ms: Milliseconds | None = None
    turn_ms: Milliseconds | None = None
    bank_ms: Milliseconds | None = None
    on_timeout: OnTimeout = "skip"
    misses_max: Whole | None = None
    no_clock: Switch = False


def load_config(path: Path | None, flags: dict[str, Any], limit_flags: tuple[str, ...]) -> Config:
    """Merge the file with the flags that were given."""
    config = _read(path) if path else Config()
    given = {name: value for name, value in flags.items() if value is not None and value is not False}
    given["set"] = (*config.set, *given.get("set", ()))
    on_uploads = [
        name for name, field in SubmissionSettings.model_fields.items() if "int" in str(field.annotation)
    ]
    limits = read_assignments(limit_flags, parameter("limit"), [*Limits.model_fields, *on_uploads])
    upload_limits = {name: limits.pop(name) for name in on_uploads if name in limits}
    with error_context(parameter("limit")):
        if config.submissions or config.scheduler or given.keys() & {"submissions", "scheduler"}:
            given["submissions"] = SubmissionSettings(**{**dict(config.submissions or {}), **upload_limits})
        elif upload_limits:
            raise BadInput(f"{min(upload_limits)} needs {parameter('submissions')}")
        given["limits"] = Limits(**{**dict(config.limits), **limits})
    try:
        return Config(**{**dict(config), **given})
    except ValidationError as error:
        field, sentence = first_problem(error)
        raise BadInput(f"{parameter(field.partition('.')[0])}: {sentence}") from error


def policy_of(config: Config) -> Policy:
    """Check the options, and read the files that they name."""
    options = MatchOptions(**{field.name: getattr(config, field.name) for field in fields(MatchOptions)})
    if config.game is None and (options.map or options.rematch or options.set or config.maps):
        of_a_game = ", ".join(map(parameter, ("map", "maps", "rematch"))) + f" and {parameter('set')}"
        raise BadInput(f"{of_a_game} belong to one game; name it with {parameter('game')}")
    if config.milestones and not (config.game and config.submissions):
        needed = f"{parameter('game')} and {parameter('submissions')}"
        raise BadInput(f"milestones grade the uploads of one game, so they need {needed}")
    if config.submissions and config.no_clock:
        raise BadInput(
            f"with {parameter('no_clock')}, an uploaded bot could keep its runner for ever; "
            f"give a long {parameter('turn_ms')} instead"
        )
    options.check_beside(config.maps)
    games = [load_game(name) for name in (game_names() if config.game is None else [config.game])]
    plans = {game.name: options.plan(game, seats) for game in games for seats in _asked_sizes(config, game)}
    game, scenario = games[0], plans[games[0].name].scenario
    maps = tuple(found for _, found in read_maps(config.maps, game, scenario.settings)) if config.maps else ()
    on_file = {game_map.seats for game_map in (scenario.map, *maps) if game_map is not None}
    sizes = sorted(set(config.seats or on_file or [min(game.seat_counts[0] for game in games)]))
    if config.maps and (lacking := set(sizes) - on_file):
        raise no_map_for(min(lacking), config.maps)
    for plan in () if maps else plans.values():
        # Settings that allow no match should fail now, not when bots have come.
        for seats in fitting_sizes(plan.game, sizes):
            plan.create([Entrant(name="trial")] * seats, seed=0)
    return Policy(
        plans,
        sizes[0],
        seed=config.seed,
        closed=config.closed,
        heartbeats=not config.no_clock,
        lag_cap_ms=config.lag_cap_ms,
        grace_ms=config.grace_ms,
        limits=config.limits,
        seating=_seating(config, plans, sizes, maps),
    )


def _asked_sizes(config: Config, game: AnyGame) -> Sequence[int | None]:
    """A game that is named must take every size. Among all games, each is played at those that it takes."""
    if not config.seats:
        return [None]
    possible = all(SEATS_MIN <= seats <= SEATS_MAX for seats in config.seats)
    return fitting_sizes(game, config.seats) if config.game is None and possible else config.seats


def _seating(
    config: Config, plans: Mapping[str, MatchPlan], sizes: Sequence[int], maps: tuple[GameMap, ...]
) -> SeatingPolicy:
    if config.fill_with and config.fill_after_s is None and not config.submissions:
        raise BadInput(f"{parameter('fill_with')} needs {parameter('fill_after_s')}")
    # Asked for one size, an open server seats any full table. A closed one hosts a contest, so it mixes.
    at_once = len(sizes) == 1 and bool(config.seats or config.map or config.rematch) and not config.closed
    return SeatingPolicy(
        more_sizes=tuple(sizes[1:]),
        gather_s=(0 if at_once else USUAL_GATHER_S) if config.gather_s is None else config.gather_s,
        shuffle=config.seed is None and config.rematch is None,  # Those two are for repeating a match.
        fill_after_s=config.fill_after_s,
        fill_with={name: _fill_with(config, plan.game) for name, plan in plans.items()},
        maps=maps,
    )


def _fill_with(config: Config, game: AnyGame) -> tuple[str, ...]:
    """With uploads, house bots fill in unasked, or the first team would have no match until a second came."""
    if config.fill_after_s is None and (not config.submissions or config.fill_with == NO_FILL):
        return ()
    kinds = tuple(dict.fromkeys(kind.removeprefix(HOUSE_PREFIX) for kind in config.fill_with))
    kinds = kinds or tuple(kind for kind in USUAL_FILL if house_bot(game, kind))
    if not kinds and config.fill_after_s is not None:
        kinds = USUAL_FILL  # They were asked for, so the check below says that the game has none.
    for kind in kinds:
        with error_context(parameter("fill_with")):
            parse_bot(HOUSE_PREFIX + kind, game)
    return kinds


def _read(path: Path) -> Config:
    with file_errors(path):
        table = with_plain_keys(read_toml(path), list(Config.model_fields))
        if isinstance(table.get("limits"), dict):
            limits = with_plain_keys(table["limits"], list(Limits.model_fields))
            table["limits"] = {name: unquoted(value) for name, value in limits.items()}
        if isinstance(table.get("submissions"), dict):
            table["submissions"] = _submissions_table(table["submissions"], path.parent)
        if "milestones" in table:
            table["milestones"] = read_milestones(table["milestones"], path.parent, Config.model_fields)
        if isinstance(table.get("set"), dict):
            table["set"] = _assignments(table["set"], table.get("game"))
        config = Config(**table)
    # A path means the same from whichever folder a command is run.
    paths = {name: _beside(path.parent, value) for name, value in config if isinstance(value, Path)}
    return config.model_copy(update=paths)


def _submissions_table(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    if astray := [name for name in table if name in Config.model_fields]:
        raise BadInput(f"{astray[0]} is not a setting of uploads; move its line above [submissions]")
    table = with_plain_keys(table, list(SubmissionSettings.model_fields))
    if switches := [name for name, value in table.items() if isinstance(value, bool)]:
        raise BadInput(f"{switches[0]} is not a switch; give it a value, or leave its line out")
    if isinstance(table.get("languages"), str):
        table["languages"] = str(_beside(folder, table["languages"]))
    if isinstance(readable := table.get("readable"), list | str):
        paths = [readable] if isinstance(readable, str) else readable
        # An empty one would stand for the config file's own folder, and show it to every bot.
        table["readable"] = [_beside(folder, str(path)).absolute() for path in paths if str(path).strip()]
    if isinstance(table.get("wrapper"), str):
        table["wrapper"] = words_of(table["wrapper"])
    return table


def _beside(folder: Path, path: str | Path) -> Path:
    return folder / os.path.expanduser(path)  # noqa: PTH111 - Path's own raises for an unknown user.


def _assignments(settings: dict[str, Any], game: object) -> list[str]:
    """Return the [set] table as NAME=VALUE pairs. Its names are checked now, so that the file is blamed."""
    pairs = [f"{name}={json.dumps(value, default=str)}" for name, value in settings.items()]
    if isinstance(game, str):
        rules = load_game(game)
        known = [*rules.settings_model.model_fields, *rules.time_settings]
        if astray := [name for name in settings if name in Config.model_fields and name not in known]:
            raise BadInput(f"{astray[0]} is not a setting of the game; move its line above [set]")
        read_assignments(pairs, "[set]", known)
    return pairs
