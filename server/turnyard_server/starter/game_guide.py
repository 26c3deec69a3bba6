"""What a team must know of a game that the manual has no page for, as Markdown."""

import inspect
import json
from contextlib import suppress
from typing import Any

from turnyard_protocol.model import to_json
from turnyard_rules.errors import BadInput
from turnyard_rules.game import AnyGame
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.events import Entrant, OrdersSubmitted
from turnyard_rules.match.fold import Match, resolve
from turnyard_rules.turn_based import TurnBasedGame

LINE_LENGTH, EXAMPLE_LINES_MAX = 76, 60

_TURN_BASED = """\
Seats count from 0, and one moves at a time. On its turn your bot is given the `state` and the legal `moves`,
and answers with a list of one move. If that is not legal, a legal one is made for it. A bot that crashes
loses the match."""


def game_guide(game: AnyGame) -> str:
    """Return the game's own `rules_text`, and then what a bot is sent, with an example. This may block."""
    parts = [f"# {game.title}", inspect.cleandoc(game.rules_text), "## What your bot is sent"]
    if isinstance(game, TurnBasedGame):
        parts.append(_TURN_BASED)
    else:
        columns = ", ".join(f"`{name}`" for name in game.dialect.order_columns)
        parts.append(
            "Your bot gets a briefing once and a view before each turn, and answers with a list of orders."
            + (f" Each is a row of {columns}." if columns else "")
        )
    with suppress(BadInput):  # A game that is played on map files alone has no example.
        parts += _example(_first_position(game))
    return "\n\n".join(filter(None, parts)) + "\n"


def _first_position(game: AnyGame) -> Match:
    """It has the usual settings and a seed of its own, so it gives away nothing of a server's matches."""
    entrants = [Entrant(name=f"seat {seat}") for seat in range(game.seat_counts[0])]
    match = MatchPlan.standard(game).create(entrants, seed="example")
    ready = [OrdersSubmitted(seat=seat, orders=game.idle.orders) for seat in match.asked]
    return resolve(match, ready, 0)[0]


def _example(match: Match) -> list[str]:
    game, seat = match.game, next(iter(match.asked), 0)
    briefing, view = game.briefing(match.state, seat), match.view(seat)
    picture = "\n".join("".join(span.text for span in line) for line in game.draw(match.state, seat))
    parts = [f"With the usual settings, a match may begin like this for seat {seat}:", _block(picture)]
    parts += ["Its briefing, which comes once:", _json_block(briefing), "Its first view:", _json_block(view)]
    if game.defines("legal_orders"):
        legal = game.legal_orders(game.learn(briefing, None, view))
        parts += ["A legal answer:", _json_block(list(legal[:1]))]
    if isinstance(game, TurnBasedGame) and isinstance(fields := _plain(view)["state"], dict) and fields:
        name = next(iter(fields))
        field = f'["{name}"]' if isinstance(view.state, dict) else f".{name}"
        parts.append(f"A Python bot reads these as `board.seat`, `board.moves` and `board.state{field}`.")
    return parts


def _plain(value: object) -> Any:
    return json.loads(to_json(value))


def _json_block(value: object) -> str:
    return _block(_laid_out(_plain(value)), "json")


def _laid_out(value: Any, indent: str = "") -> str:
    """Write JSON with whatever is short on one line, so that a grid looks like one."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if len(indent + line) <= LINE_LENGTH:
        return line
    if isinstance(value, dict):
        items = (f"{inner}{_laid_out(key)}: {_laid_out(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    return line


def _block(text: str, language: str = "") -> str:
    lines = text.splitlines()
    shown = lines[:EXAMPLE_LINES_MAX] + ["…"] * (len(lines) > EXAMPLE_LINES_MAX)
    return "\n".join([f"````{language}", *shown, "````"])
