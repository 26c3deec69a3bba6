"""`turnyard contest versions`: the organiser's view of what teams have uploaded."""

from math import ceil
from pathlib import Path

from turnyard_rules.errors import BadInput, quoted
from turnyard_server.cli import terminal
from turnyard_server.cli.data_folder import USUAL_FOLDER, DataFolder
from turnyard_server.cli.flags import JsonFlag
from turnyard_server.cli.text import print_json, print_lines, say
from turnyard_server.contest.freeze import uploads_of
from turnyard_server.store.files import file_errors, write_whole
from turnyard_server.submissions.versions import BotVersion
from turnyard_server.wording import moment_text

_LISTED = ("name", "game", "version", "status", "submitted_ms", "language", "size")


def versions(
    team: str | None = None,
    version: str | None = None,
    /,
    *,
    source: Path | None = None,
    folder: DataFolder = USUAL_FOLDER,
    as_json: JsonFlag = False,
) -> None:
    """List the uploaded versions, or print one's build log and save its source.

    Example: `turnyard contest versions "Red Ants" active --source red-ants.zip`

    Parameters
    ----------
    team
        Only this team's.
    version
        Print this one's build log. It is an id from the list, or `active`.
    source
        Save that version's files as this zip.
    as_json
        Print each version as one line of JSON.
    """
    if source and version is None:
        raise BadInput("--source is for one version; name a TEAM and a VERSION")
    with folder.store(indexed=False) as store:
        uploads = uploads_of(store)
        listed = uploads.all() if team is None else uploads.of_team(*store.accounts.spellings([team.strip()]))
        if version is None:
            _list(listed, as_json=as_json)
            return
        chosen = _choose(listed, version.strip())
        if source:
            with file_errors(uploads.source_path(chosen)):
                archive = uploads.read(chosen, "source")
            with file_errors(source):
                write_whole(source, [archive])
            say(f"Wrote {source}.")
        if as_json:
            print_json(_fields(chosen) | {"log": uploads.log_of(chosen)})
        else:
            print_lines(uploads.log_of(chosen) or "It has not been built yet.")


def _choose(own: list[BotVersion], wanted: str) -> BotVersion:
    """Take the latest, if the team has the same files or an active version in several games."""
    for one in own:
        if wanted == one.version or wanted == one.status == "active":
            return one
    raise BadInput(f"this team has no version {quoted(wanted)}; leave it out to list them")


def _list(listed: list[BotVersion], *, as_json: bool) -> None:
    if as_json:
        for one in listed:
            print_json(_fields(one))
        return
    rows = [
        (
            one.name,
            one.game,
            one.version,
            one.status,
            one.language or "",
            ceil(one.size / 1024),
            moment_text(one.submitted_ms),
        )
        for one in listed
    ]
    table = terminal.table(["team", "game", "version", "status", "language", "KiB", "uploaded"], rows)
    terminal.console().print(table if rows else "Nothing has been uploaded.")


def _fields(version: BotVersion) -> dict[str, object]:
    return {field: getattr(version, field) for field in _LISTED}
