"""Takes an upload's bytes and dates it, within bounds on its size, its time and the number of others."""

import hashlib
import re
import sqlite3
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import inf
from typing import IO

import structlog
import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request

from turnyard_rules.errors import Refused
from turnyard_runtime.tasks import open_tasks
from turnyard_server.referee.clock import unix_ms
from turnyard_server.submissions.service import Submissions
from turnyard_server.submissions.versions import BotVersion
from turnyard_server.web.forms import read_body
from turnyard_server.web.limits import Quota, address_of
from turnyard_server.web.responses import sentence
from turnyard_server.web.team.access import TeamAccess

UPLOADS_MAX, UPLOADS_PER_ADDRESS, UPLOADS_PER_TEAM = 1000, 750, 2
"""A whole course may upload in its last minute, from one campus address."""
GRACE_S, BYTES_PER_S_MIN = 30.0, 32 * 1024
"""An upload may fall this far behind this speed."""
HEAD_START_MS_MAX = 120_000
"""No upload is dated longer before its end, since until then its team can still withdraw it."""
WRITING_THREADS = 4

_SHA256_DIGEST = re.compile(r"sha-256=:([A-Za-z0-9+/]{43}=):")  # RFC 9530

logger = structlog.get_logger()


@contextmanager
def too_often() -> Iterator[None]:
    """Answer 429 if a team's rate refuses what the block does."""
    try:
        yield
    except Refused as refusal:
        raise HTTPException(429, sentence(refusal)) from None


class UploadReceiver:
    """Collects all uploads on disk at once, where each waits its turn to be unpacked in memory.

    An upload is dated by the moment from which its team could no longer change it: the start of its request
    if that states the body's digest, and otherwise its last byte. Neither waits for another upload.
    """

    def __init__(self, submissions: Submissions, access: TeamAccess) -> None:
        self._access = access
        self._submissions, self._mib_max = submissions, submissions.settings.upload_mib
        self._by_address = Quota(UPLOADS_MAX, UPLOADS_PER_ADDRESS)
        self._by_team = Quota(UPLOADS_MAX, UPLOADS_PER_TEAM)
        self._writing, self._in_memory = trio.CapacityLimiter(WRITING_THREADS), trio.Lock()

    async def receive(self, request: Request, team: str, game: str, began_ms: int) -> BotVersion:
        """Queue the body as a version. One that breaks off leaves nothing."""
        self._submissions.check_game(game)
        self._access.check_deadline(team, began_ms)
        self._check_size(int(request.headers.get("content-length", 0)))
        digest = _stated_digest(request)
        with self._place(request, team), _storing(), self._submissions.versions.scratch_file() as file:
            body = _Body(file, digest, began_ms, self._writing)
            async with open_tasks() as tasks:
                tasks.start_soon(body.collect, request, partial(self._check_piece, team))
                async with self._submissions.choosing(team, game, began_ms):
                    with too_often():
                        await self._submissions.count_upload(team)
                    await body.wait()
                    async with self._in_memory:
                        return await self._submissions.submit(team, game, await body.read(), body.at_ms)

    @contextmanager
    def _place(self, request: Request, team: str) -> Iterator[None]:
        with self._by_address.place(address_of(request.scope)) as one, self._by_team.place(team) as other:
            if not (one and other):
                reason = "Too many uploads are under way; try again in a moment."
                raise HTTPException(503, reason, {"Retry-After": "2"})
            yield

    def _check_piece(self, team: str, size: int, at_ms: int) -> None:
        self._check_size(size)
        self._access.check_deadline(team, at_ms)
        self._submissions.versions.check_disk()

    def _check_size(self, size: int) -> None:
        if size > self._mib_max * 2**20:
            raise HTTPException(413, f"The zip is larger than {self._mib_max} MiB.")


class _Body:
    """A request's body, which one task collects in a file while another waits for the database."""

    def __init__(
        self, file: IO[bytes], digest: bytes | None, began_ms: int, threads: trio.CapacityLimiter
    ) -> None:
        self._file, self._digest, self._threads = file, digest, threads
        self._hash, self._ended = hashlib.sha256(), trio.Event()
        self._failure: Exception | None = None
        self.at_ms = began_ms
        """The time that counts against the deadline."""

    async def collect(self, request: Request, check: Callable[[int, int], None]) -> None:
        """`check` is given the size and the time with each piece. A failure is left for `wait` to raise."""

        async def take(piece: bytes) -> None:
            could_differ = piece and self._digest is None
            self.at_ms = max(self.at_ms, unix_ms() - (0 if could_differ else HEAD_START_MS_MAX))
            check(self._file.tell() + len(piece), self.at_ms)
            # The timer stands still meanwhile, since a slow disk is not the sender's fault.
            left_s, patience.deadline = patience.deadline - trio.current_time(), inf
            await trio.to_thread.run_sync(self._write, piece, limiter=self._threads)
            patience.deadline = trio.current_time() + left_s + len(piece) / BYTES_PER_S_MIN

        try:
            with trio.move_on_after(GRACE_S) as patience:
                await read_body(request, take)
            if patience.cancelled_caught:
                raise HTTPException(408, "The upload was too slow; try it on a better connection.")
            if self._digest not in (None, self._hash.digest()):
                raise HTTPException(400, "The zip is not the one that its Content-Digest states.")
        except (HTTPException, Refused, OSError) as error:
            self._failure = error
        self._ended.set()

    async def wait(self) -> None:
        await self._ended.wait()
        if self._failure:
            raise self._failure

    async def read(self) -> bytes:
        self._file.seek(0)
        return await trio.to_thread.run_sync(self._file.read)

    def _write(self, piece: bytes) -> None:
        self._hash.update(piece)
        self._file.write(piece)


def _stated_digest(request: Request) -> bytes | None:
    if (header := request.headers.get("content-digest")) is None:
        return None
    if not (found := _SHA256_DIGEST.search(header)):
        raise HTTPException(400, "Write the Content-Digest as sha-256=:BASE64:, or leave it out.")
    return b64decode(found[1])


@contextmanager
def _storing() -> Iterator[None]:
    """Tell the organiser why the disk failed, and the team only that it did."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        logger.error("an upload cannot be stored", cause=str(error))
        raise HTTPException(507, "The server cannot store uploads at present; tell the organiser.") from error
