"""Uploads a bot to a site, and waits for its build and its trial."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

from turnyard_protocol.messages import Detail, Version
from turnyard_protocol.model import Model
from turnyard_rules.errors import Unreachable, Unsupported, error_context
from turnyard_server.store.files import file_errors, read_bytes
from turnyard_server.submissions.archives import MIB, pack_folder, read_upload
from turnyard_server.submissions.settings import SubmissionSettings
from turnyard_server.web.client import Busy, SiteClient

POLL_S, RETRY_S, PATIENCE_S = 0.5, 2.0, 300.0
SLOWDOWN_MAX = 20  # Those far back in the queue ask less often, so that a crowd leaves time for its builds.

_ROOMY = SubmissionSettings(upload_mib=1024, unpacked_mib=4096, files=200_000)  # An organiser may allow more.

Value = TypeVar("Value")


class _Deadline(Model):
    when: Detail
    left_ms: int


class Submission(Model):
    """An uploaded version, as the site reports it."""

    version: Version
    status: Literal["queued", "failed", "ready", "active"]
    """`ready` has passed its trial, but the team has asked for another version since."""
    log: str
    place: int | None = None
    """In the queue of builds: 0 while it is being built, and 1 if it is next."""
    obstacle: str | None = None
    """Why its build cannot start."""
    deadline: _Deadline | None = None
    """The team's own."""


def submit_bot(
    client: SiteClient,
    bot: Path,
    *,
    name: str,
    game: str,
    token: str | None = None,
    on_progress: Callable[[Submission], None] = lambda _: None,
    notify: Callable[[str], None] = lambda _: None,
    patience_s: float = PATIENCE_S,
) -> Submission:
    """Upload a folder or a zip as a team's next version, and block until it has passed or failed.

    On an open server a free name is claimed, with the token that `connect` would use. Once the site has
    answered, losing it is told to `notify`, and raises only after `patience_s`.
    """

    def patiently(request: Callable[[], Value]) -> Value:
        give_up_at = None
        while True:
            try:
                return request()
            except (Unreachable, Busy) as error:
                if give_up_at is None:
                    give_up_at = time.monotonic() + patience_s
                    notify(f"Trying again: {error}")
                if time.monotonic() >= give_up_at:
                    raise
            time.sleep(RETRY_S)

    with error_context(client.endpoint):
        server = client.server_info()
        if server.uploads is None:
            raise Unsupported("this server takes no uploads; play on it with `turnyard connect`")
        if game not in server.games:
            raise Unsupported(f"this server hosts {', '.join(server.games)}, and not {game}")
    upload = _zip_of(bot, SubmissionSettings(**server.uploads.model_dump()))
    with error_context(client.endpoint):
        patiently(partial(client.claim, name, token, notify))
        path = f"/api/team/versions/{game}"
        submission, told = patiently(partial(client.request_json, path, Submission, upload)), None
        while submission.status == "queued":
            if (progress := (submission.place, submission.obstacle)) != told:
                told = progress
                on_progress(submission)
            time.sleep(POLL_S * min(submission.place or 1, SLOWDOWN_MAX))
            submission = patiently(partial(client.request_json, f"{path}/{submission.version}", Submission))
    return submission


def hash_of_bot(bot: Path) -> str:
    """Return the SHA-256 that a server gives the files of this folder or zip."""
    upload = _zip_of(bot, _ROOMY)
    with error_context(bot):
        return read_upload(upload, _ROOMY).sha256


def _zip_of(bot: Path, limits: SubmissionSettings) -> bytes:
    if bot.is_file() and bot.suffix.lower() == ".zip":
        with file_errors(bot):
            return read_bytes(bot, limits.upload_mib * MIB)
    return pack_folder(bot, limits)
