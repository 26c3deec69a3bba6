"""Takes an upload's bytes, within bounds on its size, its time and the number of others."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import structlog
import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request

from turnyard_rules.errors import Refused
from turnyard_server.submissions.service import Submissions
from turnyard_server.submissions.versions import BotVersion
from turnyard_server.web.forms import read_body
from turnyard_server.web.limits import Quota, address_of
from turnyard_server.web.responses import sentence
from turnyard_server.web.team.access import TeamAccess

UPLOADS_MAX, UPLOADS_PER_ADDRESS, UPLOADS_PER_TEAM = 32, 16, 2
GRACE_S, BYTES_PER_S_MIN = 30.0, 32 * 1024
"""An upload may fall this far behind this speed."""

logger = structlog.get_logger()


@contextmanager
def too_often() -> Iterator[None]:
    """Answer 429 if a team's rate refuses what the block does."""
    try:
        yield
    except Refused as refusal:
        raise HTTPException(429, sentence(refusal)) from None


class UploadReceiver:
    """Collects uploads on disk, and holds one at a time in memory. One that breaks off leaves nothing."""

    def __init__(self, submissions: Submissions, access: TeamAccess) -> None:
        self._access = access
        self._submissions, self._mib_max = submissions, submissions.settings.upload_mib
        self._by_address = Quota(UPLOADS_MAX, UPLOADS_PER_ADDRESS)
        self._by_team = Quota(UPLOADS_MAX, UPLOADS_PER_TEAM)
        self._in_memory = trio.Lock()

    async def receive(self, request: Request, team: str, game: str) -> BotVersion:
        """Queue the body as a version. All that can be checked without the body is checked first."""
        self._submissions.check_game(game)
        self._access.check_deadline(team)
        self._check_size(int(request.headers.get("content-length", 0)))
        with self._place(request, team), _storing():
            with too_often():
                await trio.to_thread.run_sync(self._submissions.versions.count_upload, team)
            with self._submissions.versions.scratch_file() as file:
                await self._collect(request, file)
                # Its last byte dates it. By its first, a team could send slowly and go on working.
                at_ms = self._access.check_deadline(team)
                async with self._submissions.arriving(team, game, at_ms), self._in_memory:
                    file.seek(0)
                    upload = await trio.to_thread.run_sync(file.read)
                    return await self._submissions.submit(team, game, upload, at_ms)

    @contextmanager
    def _place(self, request: Request, team: str) -> Iterator[None]:
        with self._by_address.place(address_of(request.scope)) as one, self._by_team.place(team) as other:
            if not (one and other):
                reason = "Too many uploads are under way; try again in a moment."
                raise HTTPException(503, reason, {"Retry-After": "2"})
            yield

    async def _collect(self, request: Request, file: IO[bytes]) -> None:
        async def take(piece: bytes) -> None:
            self._check_size(file.tell() + len(piece))
            patience.deadline += len(piece) / BYTES_PER_S_MIN
            await trio.to_thread.run_sync(file.write, piece)

        with trio.move_on_after(GRACE_S) as patience:
            await read_body(request, take)
        if patience.cancelled_caught:
            raise HTTPException(408, "The upload was too slow; try it on a better connection.")

    def _check_size(self, size: int) -> None:
        if size > self._mib_max * 2**20:
            raise HTTPException(413, f"The zip is larger than {self._mib_max} MiB.")


@contextmanager
def _storing() -> Iterator[None]:
    """Tell the organiser why the disk failed, and the team only that it did."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        logger.error("an upload cannot be stored", cause=str(error))
        raise HTTPException(507, "The server cannot store uploads at present; tell the organiser.") from error
