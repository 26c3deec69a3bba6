"""The organiser's routes. All but the one for signing in pass through one guard."""

import sqlite3
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Route

from turnyard_rules.errors import BadInput, spelling_parameters
from turnyard_server.contest.director import Director
from turnyard_server.contest.store import ContestStore
from turnyard_server.store.database import explained
from turnyard_server.store.organiser_token import OrganiserToken
from turnyard_server.submissions.service import Submissions
from turnyard_server.web.forms import parse_form, read_form_bytes
from turnyard_server.web.limits import ThreadQueue
from turnyard_server.web.organiser import (
    deadline,
    grades,
    matches,
    overview,
    teams,
    tokens,
    tournaments,
    versions,
)
from turnyard_server.web.organiser.access import OrganiserAccess
from turnyard_server.web.organiser.visit import Server, Visit, problem_of, url
from turnyard_server.web.responses import render

FORM_BYTES_MAX = 8 * 2**20  # The tokens of 10,000 teams, or a tournament's maps.

Page: TypeAlias = Callable[[Visit], Response]
Endpoint: TypeAlias = Callable[[Request], Awaitable[Response]]

_PAGES: dict[str, Page] = {
    "": overview.overview,
    "queue": overview.queue,
    "teams": teams.team_list,
    "team": teams.team_page,
    "versions": versions.version_list,
    "version": versions.version_page,
    "source": versions.source,
    "matches": matches.match_list,
    "match": matches.match_page,
    "output": matches.output,
    "tournaments": tournaments.tournament_list,
    "tournament": tournaments.tournament_page,
    "deadline": deadline.deadline_page,
    "frozen.csv": deadline.frozen_sheet,
    "frozen.zip": deadline.frozen_sources,
    "grades": grades.grade_list,
    "grades.csv": grades.download,
}
# A GET shows the form, and only a POST acts.
_FORMS: dict[str, Page] = {
    "pause": overview.pause,
    "resume": overview.resume,
    "issue": tokens.issue,
    "reissue": tokens.reissue,
    "revoke": tokens.revoke,
    "tokens.csv": tokens.download,
    "ban": teams.ban,
    "unban": teams.unban,
    "void": partial(matches.verdict, "void"),
    "restore": partial(matches.verdict, "restore"),
    "replay": partial(matches.verdict, "replay"),
    "open": tournaments.open_check_in,
    "start": tournaments.start,
    "redraw": tournaments.redraw,
    "cancel": tournaments.cancel,
    "set-deadline": deadline.set_for_all,
    "lift-deadline": deadline.lift_for_all,
    "extend": deadline.extend,
    "end-extension": deadline.end_extension,
}
# For the messages that name a parameter. Any other is labelled with its own name.
_LABELS = {
    "everyone": "Also enter those who were invited",
    "maps": "Map files",
    "without": "Leave out",
    "zone": "Time zone",
}


def organiser_routes(
    store: ContestStore, director: Director, submissions: Submissions | None
) -> list[BaseRoute]:
    server, queue = Server(store, director, submissions), ThreadQueue()
    access = OrganiserAccess(OrganiserToken(store.accounts.database))

    async def in_thread(page: Page, request: Request) -> Response:
        body = await read_form_bytes(request, FORM_BYTES_MAX) if request.method == "POST" else b""
        content_type = request.headers.get("content-type", "")
        with spelling_parameters(lambda name: f"“{_LABELS.get(name, name.replace('_', ' ').capitalize())}”"):
            return await queue.run(lambda: page(Visit(request, parse_form(content_type, body), server)))

    def guarded(name: str, endpoint: Endpoint, *methods: str) -> Route:
        async def if_signed_in(request: Request) -> Response:
            return await access.refusal(request) or await endpoint(request)

        return Route(url(name), partial(_answer, if_signed_in), methods=methods)

    async def stylesheet(_: Request) -> Response:
        return FileResponse(Path(__file__).with_name("organiser.css"), media_type="text/css")

    return [
        *(guarded(name, partial(in_thread, page), "GET") for name, page in _PAGES.items()),
        *(guarded(name, partial(in_thread, page), "GET", "POST") for name, page in _FORMS.items()),
        guarded("sign-out", access.sign_out, "POST"),
        Route(url("sign-in"), partial(_answer, access.sign_in), methods=["GET", "POST"]),
        Route("/organiser.css", stylesheet),
    ]


async def _answer(endpoint: Endpoint, request: Request) -> Response:
    """Turn any failure into a page that leads back here, and keep every answer out of caches."""
    refuse = partial(render, request, "organiser_refusal.html")
    try:
        response = await endpoint(request)
    except HTTPException as error:
        response = refuse(error.status_code, problem=error.detail)
    except BadInput as error:
        response = refuse(404, problem=problem_of(error))
    except sqlite3.Error as error:
        response = refuse(503, problem=problem_of(explained(error, "the contest's database")))
    response.headers["Cache-Control"] = "no-store"
    return response
