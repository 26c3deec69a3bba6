"""The list of finished matches, for its page and the API."""

import sqlite3
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from turnyard_protocol.limits import SEATS_MAX, SEATS_MIN
from turnyard_rules.errors import quoted
from turnyard_rules.match.display import GUESSED_END
from turnyard_rules.match.events import Stake
from turnyard_rules.registry import game_names, is_installed, load_game
from turnyard_server.contest.records import MatchRecord
from turnyard_server.store.summary import Query, Summary
from turnyard_server.web.library import MatchLibrary
from turnyard_server.web.responses import render

PAGE_MATCHES, PAGE_MATCHES_MAX = 50, 200
NUMBER_MAX = 999_999_999


def query_number(request: Request, name: str, low: int, high: int = NUMBER_MAX) -> int | None:
    """Read a number from the query string. A form's empty field counts as none."""
    text = request.query_params.get(name, "").strip()
    if text and not (text.isascii() and text.isdigit() and len(text) < 10 and low <= int(text) <= high):
        raise HTTPException(400, f"{name} must be a whole number from {low} to {high}, not {quoted(text)}.")
    return int(text) if text else None


def has_filters(request: Request) -> bool:
    return any(name in request.query_params for name in ("game", "name", "seats", "offset", "limit"))


def query_of(request: Request) -> Query:
    return Query(
        game=request.query_params.get("game") or None,
        name=request.query_params.get("name", "").strip() or None,
        seats=query_number(request, "seats", SEATS_MIN, SEATS_MAX),
        offset=query_number(request, "offset", 0) or 0,
        limit=query_number(request, "limit", 1, PAGE_MATCHES_MAX) or PAGE_MATCHES,
    )


async def finished(library: MatchLibrary, request: Request, query: Query) -> dict[str, Any]:
    await library.await_catalogue()
    try:
        summaries, total = await library.bulk_queue.run(lambda: library.catalogue.find(query))
    except sqlite3.Error as error:
        reason = "The list of matches cannot be read now. No result is lost."
        raise HTTPException(503, reason, {"Retry-After": "5"}) from error
    voids = library.notices().voids
    rows = []
    for summary in summaries:
        withheld = not is_installed(summary.game) or library.withholds(request, summary)
        rows.append(_row(summary, withheld=withheld, void=summary.match in voids))
    return {"matches": rows, "total": total}


async def list_page(library: MatchLibrary, request: Request) -> Response:
    query = query_of(request)
    context = {
        **await finished(library, request, query),
        "query": query,
        "games": [load_game(name) for name in dict.fromkeys([*game_names(), *library.hosted_games()])],
        "running": library.running(request),
        "waiting": library.waiting(),
        "notices": library.notices(),
        **library.page_context(),
    }
    return await library.bulk_queue.run(lambda: render(request, "matches.html", **context))


def stake_of(summary: Summary) -> Stake | None:
    return summary.stake if isinstance(summary, MatchRecord) else None


def stake_fields(stake: Stake | None) -> dict[str, Any]:
    """Say what a match is played for. Only a server's matches have a stake."""
    if stake is None:
        return {"counts_for": None, "tournament": None, "absent": ()}
    return {"counts_for": stake.counts_for, "tournament": stake.tournament, "absent": stake.absent or ()}


def _row(summary: Summary, *, withheld: bool, void: bool) -> dict[str, Any]:
    return {
        "id": summary.match,
        "game": summary.game,
        "title": load_game(summary.game).title if is_installed(summary.game) else summary.game,
        "names": [entrant.name for entrant in summary.entrants],
        "map_size": summary.map_size,
        "ended_at_ms": summary.ended_at_ms,
        "withheld": withheld,
        "end_guessed": summary.outcome.reason == GUESSED_END,
        "outcome": None if withheld else summary.outcome,
        "misses": None if withheld else summary.misses,
        **stake_fields(stake_of(summary)),
        "void": void,
    }
