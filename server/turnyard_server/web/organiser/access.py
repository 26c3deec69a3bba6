"""Lets in the holder of the organiser's token, and nobody else."""

import re
from math import inf

import structlog
import trio
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from turnyard_server.referee.clock import unix_ms
from turnyard_server.store.organiser_token import SESSION_S, OrganiserToken
from turnyard_server.web.credentials import ORGANISER_COOKIE
from turnyard_server.web.forms import check_same_origin, read_form
from turnyard_server.web.limits import ThreadQueue
from turnyard_server.web.responses import render

HOME = "/organiser"
WRONG_TOKEN_DELAY_S, WARNINGS_APART_S = 1.0, 10.0
_OWN_PAGE = re.compile(r"/organiser([/?][!-\[\]-~]{0,4000})?")

logger = structlog.get_logger()


class OrganiserAccess:
    """The token is sent once, in a form. After that a cookie holds a session, which every request checks.

    A wrong token is answered late, but locks nobody out. The token's 160 random bits cannot be guessed,
    and a class often shares the organiser's address.
    """

    def __init__(self, token: OrganiserToken) -> None:
        self._token = token
        self._sessions, self._sign_ins = ThreadQueue(), ThreadQueue()
        self._wrong_tokens, self._warned_at = 0, -inf

    async def refusal(self, request: Request) -> Response | None:
        """Return the page to show instead, unless the visitor is signed in."""
        session = request.cookies.get(ORGANISER_COOKIE, "")
        if await self._sessions.run(lambda: self._token.is_signed_in(session, unix_ms())):
            return None
        if request.method == "POST":
            return await self._form(request, HOME, "You are not signed in, so nothing was done.")
        query = request.url.query
        return await self._form(request, f"{request.url.path}?{query}" if query else request.url.path)

    async def sign_in(self, request: Request) -> Response:
        if request.method != "POST":
            return await self.refusal(request) or RedirectResponse(HOME, 303)
        form = await read_form(request)
        token, way_back = form.get("token", "").strip(), form.get("next", "")
        way_back = way_back if _OWN_PAGE.fullmatch(way_back) else HOME
        session = await self._sign_ins.run(lambda: self._token.sign_in(token, unix_ms()))
        if session is None:
            self._count_wrong_token(request)
            await trio.sleep(WRONG_TOKEN_DELAY_S)
            return await self._form(request, way_back, "That is not the organiser's token.")
        logger.info("the organiser signed in", address=request.scope["client"][0])
        response = RedirectResponse(way_back, 303)
        # The browser's own word counts too, in case the server was not told to trust its proxy.
        secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
        response.set_cookie(
            ORGANISER_COOKIE, session, SESSION_S, secure=secure, httponly=True, samesite="strict"
        )
        return response

    async def sign_out(self, request: Request) -> Response:
        check_same_origin(request)
        await self._sign_ins.run(lambda: self._token.sign_out(request.cookies[ORGANISER_COOKIE]))
        response = RedirectResponse(HOME, 303)
        response.delete_cookie(ORGANISER_COOKIE)
        return response

    async def _form(self, request: Request, way_back: str, problem: str | None = None) -> Response:
        shut = not await self._sign_ins.run(self._token.exists)
        return render(request, "organiser_sign_in.html", 403, shut=shut, way_back=way_back, problem=problem)

    def _count_wrong_token(self, request: Request) -> None:
        self._wrong_tokens += 1
        if trio.current_time() >= self._warned_at + WARNINGS_APART_S:
            self._warned_at, address = trio.current_time(), request.scope["client"][0]
            logger.warning("wrong token at the organiser's page", address=address, so_far=self._wrong_tokens)
