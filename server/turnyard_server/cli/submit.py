"""`turnyard submit` and `turnyard hash`."""

from pathlib import Path

from turnyard_rules.errors import Refused, error_context
from turnyard_rules.registry import load_game
from turnyard_runtime.tokens import check_token
from turnyard_server.cli.flags import JsonFlag, TokenFlag
from turnyard_server.cli.text import print_json, print_lines, say
from turnyard_server.contest.local_times import span_text
from turnyard_server.labels import checked_name
from turnyard_server.web.client import SiteClient
from turnyard_server.web.submit import Submission, hash_of_bot, submit_bot

_OUTCOMES = {
    "active": "is active, and plays from now on",
    "failed": "has failed; any version that was active plays on",
    "ready": "has passed, but your team has chosen another since",
}


def submit(
    site: str,
    folder: Path,
    /,
    *,
    name: str,
    game: str,
    token: TokenFlag = None,
    fingerprint: str | None = None,
    ca: Path | None = None,
    as_json: JsonFlag = False,
) -> None:
    """Upload a bot to a server, and wait for its build and its trial. The status is 0 only if it is active.

    Example: `turnyard submit http://127.0.0.1:7401 my-bot --name ada --game ants`

    Parameters
    ----------
    site
        The address of the server's site.
    folder
        The bot's folder, or a zip of it. From a folder, what git ignores is left out.
    name
        Your team's name. On an open server, its first use claims it.
    game
        The game that the bot plays.
    token
        From the organiser, the site or a teammate. It is remembered, also for `connect` and `fetch`.
    fingerprint
        Accept only the certificate with this fingerprint.
    ca
        Trust the authority in this PEM file.
    as_json
        Print the version, its status and its build log as JSON.
    """
    client = SiteClient(site, fingerprint=fingerprint, authority=ca)
    with error_context("--name"):
        name = checked_name(name)
    with error_context("--token"):
        token = None if token is None else check_token(token)
    try:
        submission = submit_bot(
            client,
            folder,
            name=name,
            game=load_game(game).name,
            token=token,
            on_progress=_tell_progress,
            notify=say,
        )
    except Refused as refusal:
        if as_json:
            print_json({"version": None, "status": "failed", "log": f"{refusal}\n"})
        raise
    if as_json:
        status = "active" if submission.status == "active" else "failed"
        log = submission.log + (
            "\nAnother version was chosen since.\n" if submission.status == "ready" else ""
        )
        print_json({"version": submission.version, "status": status, "log": log})
    else:
        if submission.status == "failed":
            print_lines(submission.log)
        print(f"Version {submission.version} {_OUTCOMES[submission.status]}. See {client.url}/team")
        if deadline := submission.deadline:
            left = f"in {span_text(deadline.left_ms)}" if deadline.left_ms else "and this upload came in time"
            print_lines(
                f"Your team's deadline {'is' if deadline.left_ms else 'was'} {deadline.when}, {left}."
            )
    if submission.status != "active":
        raise SystemExit(1)


def source_hash(folder: Path, /) -> None:
    """Print the SHA-256 that a server records of a bot's files. Its first 12 digits are the version.

    Example: `turnyard hash my-bot`

    Parameters
    ----------
    folder
        The bot's folder or zip, as it was uploaded.
    """
    print(hash_of_bot(folder))


def _tell_progress(queued: Submission) -> None:
    if queued.obstacle:
        say(f"Version {queued.version} waits, since {queued.obstacle}. It stays queued if you press Ctrl-C.")
    elif queued.place:
        say(f"Version {queued.version} is number {queued.place} in the queue of builds.")
    elif queued.place == 0:
        say(f"Version {queued.version} is being built and tried.")
