"""The page on which a team or a trusted spectator enters a token."""

import re
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from turnyard_server.web.credentials import (
    SPECTATOR_COOKIE,
    TEAM_COOKIE,
    Credentials,
    credentials_of,
    is_spectator,
    is_token,
    set_cookie,
)
from turnyard_server.web.forms import read_form
from turnyard_server.web.hosted_library import HostedLibrary
from turnyard_server.web.join_line import JoinDetails
from turnyard_server.web.responses import render

# Browsers take //host and /\host for another site, and drop tabs and line ends before they look.
_PATH_ON_THIS_SITE = re.compile(r"/(?!/)[^\\\x00-\x1f]{0,2000}")


async def sign_in(library: HostedLibrary, joining: JoinDetails, request: Request) -> Response:
    async def page(problem: str | None = None, name: str = "") -> Response:
        context: dict[str, Any] = {
            "name": name,
            "way_back": _return_path(request),
            "team": await library.team(credentials_of(request)),
            "takes_spectators": library.spectating.token is not None,
            "spectator": is_spectator(request, library.spectating.token),
        }
        status = 403 if problem else 200
        return render(request, "sign_in.html", status, problem=problem, joining=joining, **context)

    if request.method != "POST":
        return await page()
    form = await read_form(request)
    token, signing_out = form.get("token", "").strip(), form.get("as") == "nobody"
    response = RedirectResponse("/sign-in" if signing_out else _return_path(request) or "/sign-in", 303)

    if signing_out:
        response.delete_cookie(TEAM_COOKIE)
        response.delete_cookie(SPECTATOR_COOKIE)
    elif form.get("as") == "spectator":
        if not is_token(token, library.spectating.token):
            return await page("That is not the spectator token.")
        set_cookie(request, response, SPECTATOR_COOKIE, token)
    else:
        credentials = Credentials(form.get("name", "").strip(), token)
        if await library.team(credentials) is None:
            return await page("That name and token do not belong together.", credentials.name)
        set_cookie(request, response, TEAM_COOKIE, credentials.encoded())
    return response


def _return_path(request: Request) -> str | None:
    """Return the page that the visitor came from. The forms post to this URL, so `next` survives them."""
    path = request.query_params.get("next", "")
    return path if _PATH_ON_THIS_SITE.fullmatch(path) else None
