"""A tournament's page in each format, and its view for a projector. Every function blocks."""

import time
from collections.abc import Iterable
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from turnyard_protocol.messages import name_key
from turnyard_rules.errors import quoted
from turnyard_server.contest.knockout import KnockoutProgress
from turnyard_server.contest.queries import Contest
from turnyard_server.contest.swiss import SwissProgress
from turnyard_server.contest.tournaments import Progress
from turnyard_server.web.contest import bracket_layout
from turnyard_server.web.contest.charts import Scale
from turnyard_server.web.contest.pages import MATCHES_SHOWN, contest_page
from turnyard_server.web.match_list import query_number
from turnyard_server.wording import duration_text

ROUND_MATCHES_SHOWN = 2000
PART_SHOWN_S = 12
SCREEN_ROWS = 12
"""In one column of a Swiss on a projector."""


class LiveMatches:
    """The matches of one tournament that are being played."""

    def __init__(self, request: Request, tournament: str) -> None:
        self.all = [match for match in request.state.running if match["tournament"] == tournament]
        self._by_table = {frozenset(map(name_key, match["names"])): match["id"] for match in self.all}

    def at(self, teams: Iterable[str | None]) -> str | None:
        """Return the id of a match that these teams are playing."""
        return self._by_table.get(frozenset(name_key(team or "") for team in teams))


def tournaments_page(contest: Contest, request: Request) -> Response:
    progresses = [contest.progress(name) for name in reversed(contest.state().tournaments)]
    return contest_page(contest, request, "tournaments.html", progresses=progresses)


def tournament_page(contest: Contest, request: Request) -> Response:
    progress = _progress(contest, request)
    tournament, seconds = progress.tournament, contest.seconds_left(progress)
    number, view = _round(request, "round", progress.rounds), request.query_params.get("view")
    if view not in (None, "standings", "versions"):
        raise HTTPException(404, f"A tournament has no view {quoted(view)}.")
    context: dict[str, Any] = {}
    if tournament.format == "round-robin":
        rows, latest = progress.standings, progress.records[::-1][:MATCHES_SHOWN]
        context["records"] = progress.of_round(number)[:ROUND_MATCHES_SHOWN] if number else latest
        context["scale"] = Scale(
            min((r.low for r in rows), default=0), max((r.high for r in rows), default=1)
        )
    elif isinstance(progress, KnockoutProgress) and progress.bracket:
        context["first_round"] = first_round = _round(request, "from", progress.rounds) or 1
        context["layout"] = bracket_layout.page_layout(progress.bracket, first_round)
    return _page(
        contest,
        request,
        f"{tournament.format.replace('-', '_')}.html",
        progress,
        time_left=duration_text(seconds) if seconds and progress.phase in ("check-in", "running") else None,
        round=number,
        view=view,
        **context,
    )


def projector_page(contest: Contest, request: Request) -> Response:
    progress = _progress(contest, request)
    if isinstance(progress, KnockoutProgress):
        return _page(contest, request, "knockout_screen.html", progress, **_bracket_screen(progress, request))
    if isinstance(progress, SwissProgress):
        return _page(contest, request, "swiss_screen.html", progress, **_swiss_screen(progress, request))
    raise HTTPException(404, "Only a Swiss and a knockout have a view for a projector.")


def _bracket_screen(progress: KnockoutProgress, request: Request) -> dict[str, Any]:
    whole, layouts, part = request.query_params.get("part") == "all", [], 1
    if progress.bracket and whole:
        layouts = [bracket_layout.whole_screen_layout(progress.bracket)]
    elif progress.bracket:
        layouts = bracket_layout.screen_layouts(progress.bracket, max(1, progress.round))
        part = _part(request, len(layouts))
    return {
        "layout": layouts[part - 1] if layouts else None,
        "whole": whole,
        "part": part,
        "parts": len(layouts),
    }


def _swiss_screen(progress: SwissProgress, request: Request) -> dict[str, Any]:
    """The leaders stay on the screen, and the other teams take turns beside them."""
    rows = progress.standings
    leaders, *others = [rows[first : first + SCREEN_ROWS] for first in range(0, len(rows) or 1, SCREEN_ROWS)]
    part = _part(request, len(others) or 1)
    playing = progress.swiss_rounds[-1].tables if progress.phase == "running" and progress.round else []
    return {
        "columns": [leaders, *others[part - 1 : part]],
        # With the gap between two, a table takes part of a row more than it has seats.
        "tables": playing[: int(SCREEN_ROWS / (progress.tournament.opening.seats + 0.4))],
        "tables_in_round": len(playing),
        "part": part,
        "parts": len(others),
    }


def _part(request: Request, parts: int) -> int:
    """Unless one is asked for, the parts take turns by the clock, since the page fetches itself again."""
    asked = query_number(request, "part", 1)
    # Later rounds may have fewer parts, and a screen that is left on one must go on showing something.
    return min(asked, parts) if asked else int(time.time() // PART_SHOWN_S) % parts + 1


def _progress(contest: Contest, request: Request) -> Progress:
    if (name := request.path_params["name"]) not in contest.state().tournaments:
        raise HTTPException(404, f"There is no tournament {quoted(name)}.")
    return contest.progress(name)


def _round(request: Request, parameter: str, rounds: int) -> int | None:
    if not (text := request.query_params.get(parameter)):
        return None
    if text not in map(str, range(1, rounds + 1)):
        raise HTTPException(404, f"There is no round {quoted(text)}.")
    return int(text)


def _points_text(points: float) -> str:
    """Points come in halves."""
    whole, half = divmod(round(2 * points), 2)
    return f"{whole or ''}½" if half else str(whole)


def _page(contest: Contest, request: Request, template: str, progress: Progress, **context: Any) -> Response:
    tournament = progress.tournament
    return contest_page(
        contest,
        request,
        template,
        progress=progress,
        opening=tournament.opening,
        frozen=(tournament.start and tournament.start.versions) or (),
        live=LiveMatches(request, tournament.name),
        points_text=_points_text,
        sizes=bracket_layout,
        **context,
    )
