"""`turnyard contest deadline`, `extend` and `frozen`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from turnyard_rules.errors import BadInput, Damaged
from turnyard_server.cli import terminal
from turnyard_server.cli.data_folder import USUAL_FOLDER, DataFolder, Reason
from turnyard_server.cli.flags import Flag, JsonFlag
from turnyard_server.cli.text import print_json, print_lines, say
from turnyard_server.contest.deadlines import (
    deadline_report,
    extend_deadline,
    extension_reports,
    lift_deadline,
    lift_extension,
    set_deadline,
)
from turnyard_server.contest.freeze import (
    Entry,
    changed_too_late,
    entries,
    entries_of,
    listed_names,
    uploads_of,
)
from turnyard_server.contest.frozen_export import MISSING_FILE, MissingSource, frozen_csv, pack_sources
from turnyard_server.contest.store import ContestStore
from turnyard_server.store.files import file_errors, write_whole
from turnyard_server.submissions.versions import VersionStore
from turnyard_server.wording import counted

Zone = Annotated[
    str | None, Parameter(help="Such as Europe/Berlin, Berlin, UTC or AoE. By default, the deadline's.")
]


def deadline(
    *when: str,
    zone: Zone = None,
    lift: Flag = False,
    reason: Reason = None,
    folder: DataFolder = USUAL_FOLDER,
    as_json: JsonFlag = False,
) -> None:
    """Set the time at which uploads freeze. Without a time, show it and the extensions.

    Example: `turnyard contest deadline "2027-03-01 23:59" --zone Europe/Berlin`

    Parameters
    ----------
    when
        A date with a time of day, or `now`. A past one freezes what each team had by then.
    lift
        Take back the deadline and all extensions.
    """
    if lift and when:
        raise BadInput("give either a time or --lift")
    if zone and not when:
        raise BadInput('--zone goes with a time, such as "2027-03-01 23:59"')
    with folder.store(indexed=False) as store:
        if lift:
            lift_deadline(store, reason)
        elif when:
            set_deadline(store, " ".join(when), zone, reason)
        state = store.decisions.state()
        report, extensions = deadline_report(state), extension_reports(state)
        if as_json:
            listed = [one._asdict() for one in extensions]
            print_json({"deadline": report._asdict() if report else None, "extensions": listed})
        else:
            print(f"The deadline is {report}." if report else "There is no deadline.")
            print_lines("\n".join(f"{one.team} has until {one}." for one in extensions))
        _warn_of_late_changes(store)


def extend(
    team: str,
    /,
    *when: str,
    zone: Zone = None,
    lift: Flag = False,
    reason: str | None = None,
    folder: DataFolder = USUAL_FOLDER,
) -> None:
    """Give one team more time. Only that team and you can see it.

    Example: `turnyard contest extend "Red Ants" 2d --reason illness`

    Parameters
    ----------
    team
        Its name, in any letter case.
    when
        A date with a time of day, a span after the deadline such as `2d` or `36h`, or `now` to end it early.
    lift
        Take back the extension. What the team has uploaded since the deadline then no longer counts.
    reason
        Why, in up to 200 characters. Only you can read it.
    """
    if lift == bool(when):
        raise BadInput('give either a time, such as "2027-03-03 12:00" or 2d, or --lift')
    with folder.store(indexed=False) as store:
        if lift:
            print_lines(f"{lift_extension(store, team, reason)} has the contest's deadline again.")
        else:
            report = extend_deadline(store, team, " ".join(when), zone, reason)
            print_lines(f"{report.team} has until {report}.")
        _warn_of_late_changes(store)


def frozen(
    *,
    tournament: str | None = None,
    csv: Flag = False,
    sources: Path | None = None,
    folder: DataFolder = USUAL_FOLDER,
    as_json: JsonFlag = False,
) -> None:
    """List each team's frozen version with its hashes, or save all their sources.

    Example: `turnyard contest frozen --sources frozen.zip`

    Parameters
    ----------
    tournament
        Take the versions that this tournament recorded at its start.
    csv
        Print the list for a spreadsheet.
    sources
        Write this zip, which has the list and a folder for each team.
    as_json
        Print each version as one line of JSON.
    """
    if csv and as_json:
        raise BadInput("give --csv or --json, not both")
    with folder.store(indexed=False) as store:
        uploads, state = uploads_of(store), store.decisions.state()
        listed = entries_of(uploads, state.tournament(tournament)) if tournament else entries(uploads, state)
        if sources:
            _write_sources(sources, uploads, listed)
    if unsettled := sum(entry.status != "frozen" for entry in listed):
        say(f"Not frozen: {unsettled:,} of {counted(len(listed), 'version')}.")
    if csv:
        sys.stdout.buffer.write(frozen_csv(listed))
    elif as_json:
        for entry in listed:
            print_json(entry._asdict())
    elif not sources:
        rows = [(one.team, one.game, one.status, one.source_sha256 or one.version or "") for one in listed]
        table = terminal.table(["team", "game", "status", "SHA-256 of the source"], rows)
        terminal.console().print(table if rows else "No team has an upload that counts.")


def _write_sources(path: Path, uploads: VersionStore, listed: Sequence[Entry]) -> None:
    missing: list[MissingSource] = []
    with file_errors(path):
        write_whole(path, pack_sources(uploads, listed, missing.append), private=True)
    if teams := listed_names([one.team for one in missing]):
        raise Damaged(f"{path} lacks the source of {teams}, and has all others; its {MISSING_FILE} says why")
    say(f"Wrote {path}.")


def _warn_of_late_changes(store: ContestStore) -> None:
    if teams := changed_too_late(uploads_of(store), store.decisions.state()):
        say(f"What {listed_names(teams)} uploaded or activated too late plays only on the ladder.")
