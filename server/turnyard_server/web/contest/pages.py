"""The contest's pages. Every function blocks, so the routes call them in a thread."""

import re
from typing import Any
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from turnyard_protocol.messages import name_key
from turnyard_rules.errors import quoted
from turnyard_rules.registry import is_installed, load_game
from turnyard_server.contest.deadlines import is_public
from turnyard_server.contest.local_times import time_text
from turnyard_server.contest.queries import Contest
from turnyard_server.contest.records import MatchRecord
from turnyard_server.contest.standings import Placing, read_moment, standing_of
from turnyard_server.contest.tournaments import Progress
from turnyard_server.store.summary import Query
from turnyard_server.web.contest.charts import Scale, rating_chart
from turnyard_server.web.notices import notices_of
from turnyard_server.web.responses import attachment, json_response, render
from turnyard_server.wording import counted, moment_text

CHART_POINTS = 240
VERSIONS_SHOWN, OPPONENTS_SHOWN, MATCHES_SHOWN, DECISIONS_SHOWN = 30, 50, 10, 1000


def standings_page(contest: Contest, request: Request) -> Response:
    games = [game for game in contest.index.games() if is_installed(game)]
    game = request.query_params.get("game") or next(iter(games), None)
    standings = contest.standings(game, None, _as_of(request)) if game else None
    rows = [row._asdict() for row in standings.rows] if standings else []
    return contest_page(
        contest,
        request,
        "standings.html",
        games=[load_game(name) for name in games],
        standings=standings,
        scale=Scale(min((r["rating"] for r in rows), default=0), max((r["mu"] for r in rows), default=1)),
        as_of=request.query_params.get("as_of", ""),
    )


def standings_file(contest: Contest, request: Request) -> Response:
    asked = request.query_params
    standings = contest.standings(asked.get("game"), asked.get("tournament") or None, _as_of(request))
    if (form := asked.get("format", "json")) == "json":
        return json_response(standings.as_json())
    if form != "csv":
        raise HTTPException(400, "The format is json or csv.")
    return attachment(
        standings.as_csv(), f"{standings.tournament or standings.game}-standings.csv", "text/csv"
    )


def bot_page(contest: Contest, request: Request) -> Response:
    team, games = name_key(request.path_params["name"]), {}
    for game in (game for game in contest.index.games() if is_installed(game)):
        with contest.index.ladder(game) as ladder:
            if latest := ladder.latest(team):
                games[game] = latest
    placings = _placings(contest, team)
    chosen = None
    if games:
        asked = request.query_params.get("game", "")
        chosen = asked if asked in games else max(games, key=lambda game: games[game].ended_at_ms)
        context = _ladder_history(contest, chosen, games[chosen].name)
        context |= {"game": load_game(chosen), "games": [load_game(game) for game in games]}
    else:
        context = {"name": _name_in_any_match(contest, team), "game": None}
    context |= _losses_and_faults(contest, team, chosen, placings)
    return contest_page(contest, request, "bot.html", placings=placings, **context)


def decisions_page(contest: Contest, request: Request) -> Response:
    latest = list(filter(is_public, contest.state().by_organiser))[::-1][:DECISIONS_SHOWN]
    return contest_page(contest, request, "decisions.html", decisions=latest, time_text=time_text)


def _ladder_history(contest: Contest, game: str, name: str) -> dict[str, Any]:
    team = name_key(name)
    with contest.index.ladder(game) as ladder:
        course, versions = ladder.course(team, CHART_POINTS), ladder.versions(team, VERSIONS_SHOWN)
        duels = ladder.duels(team, OPPONENTS_SHOWN)
    if not course:
        raise HTTPException(404, "This bot's matches have just been voided.")

    field = contest.standings(game, None, None).rows
    return {
        "name": name,
        "rank": next((row.rank for row in field if row.team == name), None),
        "field": len(field),
        "chart": rating_chart(course),
        "versions": [(standing_of(step), step.ended_at_ms) for step in versions],
        "colours": {step.version: place % 10 for place, step in enumerate(reversed(versions))},
        "duels": duels,
    }


def _losses_and_faults(
    contest: Contest, team: str, game: str | None, placings: list[tuple[Progress, Placing]]
) -> dict[str, list[tuple[MatchRecord, int]]]:
    """Return the team's worst losses and latest faults, with its seat, from ladder and tournaments alike.

    Without a game, the team has no rated match on a ladder, and all its tournaments count.
    """
    records = [record for one, _ in placings for record in one.records if game in (None, record.game)]
    if game is not None:
        with contest.index.ladder(game) as ladder:
            steps = [*ladder.worst_losses(team, MATCHES_SHOWN), *ladder.latest_faults(team, MATCHES_SHOWN)]
        records += filter(None, map(contest.index.record, {step.match for step in steps}))
    void = contest.state().void
    seated = [
        (record, seat)
        for record in sorted(records, key=lambda record: (record.ended_at_ms, record.match), reverse=True)
        for seat, name in enumerate(record.names)
        if name_key(name) == team and record.match not in void
    ]
    losses = [(record, seat) for record, seat in seated if record.placings[seat] > 1]
    losses.sort(key=lambda loss: loss[0].loss_ratio(loss[1]) or 0, reverse=True)
    played = [(record, seat) for record, seat in seated if seat not in (record.stake.absent or ())]
    faults = [(record, seat) for record, seat in played if record.misses[seat] or record.crashes[seat]]
    return {"losses": losses[:MATCHES_SHOWN], "faults": faults[:MATCHES_SHOWN]}


def _name_in_any_match(contest: Contest, team: str) -> str:
    for record in contest.index.find(Query(name=team, limit=1))[0] if team else ():
        return next(name for name in record.names if name_key(name) == name_key(team))
    raise HTTPException(404, f"No bot called {quoted(team)} has finished a match here.")


def _placings(contest: Contest, team: str) -> list[tuple[Progress, Placing]]:
    """Return how the team stands in each of its tournaments, the latest first."""
    entered = (
        contest.progress(tournament.name)
        for tournament in reversed(contest.state().tournaments.values())
        if tournament.start and team in map(name_key, tournament.start.teams)
    )
    return [(one, row) for one in entered for row in one.standings if name_key(row.team) == team]


def _as_of(request: Request) -> int | None:
    # In a query, an offset's + that was not escaped arrives as a space.
    text = re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", request.query_params.get("as_of", ""))
    return read_moment(text) if text else None


def bot_url(name: str, game: str) -> str:
    # A browser resolves "." and ".." in a path. Full-width dots have the same `name_key`.
    spelt = name if name.strip(".") else name.replace(".", "\N{FULLWIDTH FULL STOP}")
    return f"/bots/{quote(spelt, safe='')}?{urlencode({'game': game})}"


def contest_page(contest: Contest, request: Request, template: str, **context: Any) -> Response:
    context |= {"bot_url": bot_url, "counted": counted, "load_game": load_game, "moment_text": moment_text}
    notices = notices_of(contest.state())
    return render(request, template, notices=notices, map_is_secret=request.state.map_is_secret, **context)
