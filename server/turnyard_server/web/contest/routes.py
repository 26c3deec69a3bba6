"""The contest's routes. They give no log, seed or score that would reveal a map still in use."""

import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from pathlib import Path

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from turnyard_rules.errors import BadInput
from turnyard_server.contest.bundle import pack
from turnyard_server.contest.queries import Contest
from turnyard_server.contest.records import MatchRecord
from turnyard_server.contest.store import ContestStore
from turnyard_server.web import match_list
from turnyard_server.web.contest import pages, tournament_pages
from turnyard_server.web.contest.front_page import FrontPage
from turnyard_server.web.credentials import credentials_of
from turnyard_server.web.hosted_library import HostedLibrary
from turnyard_server.web.limits import Quota, ThreadQueue, address_of
from turnyard_server.web.responses import sentence

DOWNLOADS_MAX, DOWNLOADS_PER_ADDRESS = 150, 50

_PAGES: dict[str, Callable[[Contest, Request], Response]] = {
    "/standings": pages.standings_page,
    "/api/standings": pages.standings_file,
    "/bots/{name:path}": pages.bot_page,
    "/tournaments": tournament_pages.tournaments_page,
    "/tournaments/{name}": tournament_pages.tournament_page,
    "/tournaments/{name}/projector": tournament_pages.projector_page,
    "/decisions": pages.decisions_page,
}


def contest_routes(store: ContestStore, library: HostedLibrary, front: FrontPage | None) -> list[BaseRoute]:
    queue, is_secret = ThreadQueue(), library.visibility.is_secret

    def map_is_secret(record: MatchRecord) -> bool:
        """Called in a thread. The answer needs the scheduler's state, which only the event loop may read."""
        return trio.from_thread.run_sync(is_secret, record.game, record.match, record.stake)

    async def answer(page: Callable[[Contest, Request], Response], request: Request) -> Response:
        request.state.map_is_secret = map_is_secret
        request.state.running = library.running(request)  # Not safe to read in a thread.
        try:
            return await queue.run(lambda: page(store.contest, request))
        except BadInput as error:
            raise HTTPException(400, sentence(error)) from error
        except sqlite3.Error as error:
            raise HTTPException(503, "The standings cannot be read now. No result is lost.") from error

    async def home(request: Request) -> Response:
        if front is None or match_list.has_filters(request):
            return await match_list.list_page(library, request)
        team = await library.team(credentials_of(request))
        return await answer(partial(front.render, front.kits(), team), request)

    async def stylesheet(_: Request) -> Response:
        return FileResponse(Path(__file__).with_name("contest.css"), media_type="text/css")

    return [
        Route("/", home),
        *(Route(path, partial(answer, page)) for path, page in _PAGES.items()),
        Route("/api/bundle", _BundleDownloads(store, map_is_secret), methods=["GET"]),
        Route("/contest.css", stylesheet),
    ]


class _BundleDownloads:
    """Streams bundles. Each chunk is packed only when the visitor has read the one before."""

    def __init__(self, store: ContestStore, map_is_secret: Callable[[MatchRecord], bool]) -> None:
        self._store, self._map_is_secret = store, map_is_secret
        self._queue, self._quota = ThreadQueue(), Quota(DOWNLOADS_MAX, DOWNLOADS_PER_ADDRESS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        logs = Request(scope).query_params.get("logs", "1").lower() not in ("0", "no", "false")
        headers = {"Content-Disposition": 'attachment; filename="contest.zip"'}
        with self._quota.place(address_of(scope)) as admitted:
            if not admitted:
                reason = "Too many bundles are being downloaded. Try again in a minute."
                raise HTTPException(503, reason, {"Retry-After": "60"})
            # The generator is not closed here: if the visitor hangs up, the thread may still be inside it.
            chunks = _Chunks(self._queue, pack(self._store, self._map_is_secret, logs=logs))
            await StreamingResponse(chunks, 200, headers, "application/zip")(scope, receive, send)


class _Chunks(AsyncIterator[bytes]):
    """Reads a blocking iterator in a thread. An async generator would need closing on a hang-up."""

    def __init__(self, queue: ThreadQueue, chunks: Iterator[bytes]) -> None:
        self._queue, self._chunks = queue, chunks

    async def __anext__(self) -> bytes:
        if (chunk := await self._queue.run(lambda: next(self._chunks, None))) is None:
            raise StopAsyncIteration
        return chunk
