"""`turnyard contest ...`: the organiser's decisions. A running server heeds them within a second."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from turnyard_rules.errors import BadInput, quoted
from turnyard_server.cli import terminal, tournament
from turnyard_server.cli.data_folder import USUAL_FOLDER, DataFolder, Reason
from turnyard_server.cli.deadline import deadline, extend, frozen
from turnyard_server.cli.flags import Flag, JsonFlag
from turnyard_server.cli.grades import grades
from turnyard_server.cli.text import print_json, printable, say
from turnyard_server.cli.versions import versions
from turnyard_server.contest.actions import (
    VerdictKind,
    consequences,
    find_matches,
    judge,
    round_to_judge,
    set_ban,
)
from turnyard_server.contest.bundle import pack
from turnyard_server.contest.decisions import Deadline, Decision, Pause
from turnyard_server.contest.local_times import time_text
from turnyard_server.contest.records import MatchRecord
from turnyard_server.store.data_folder import start_new_database
from turnyard_server.store.files import file_errors, write_whole
from turnyard_server.wording import counted, moment_text

Matches = Annotated[str, Parameter(help="Each is an id or its last part, a log's path or a page's address.")]
Team = Annotated[str, Parameter(help="Its name, in any letter case.")]
Round = Annotated[str | None, Parameter(help="A whole round as TOURNAMENT:NUMBER, in place of match ids.")]

app = App(
    name="contest",
    help="Run tournaments, set a deadline, and pause, void, replay or ban. "
    "Every decision is recorded, and all but extensions are public.\n\n"
    "Example: `turnyard contest pause --reason lunch`",
)
app.command(tournament.app)
app.command(deadline, sort_key=11)
app.command(extend, sort_key=12)
app.command(frozen, sort_key=13)
app.command(versions, sort_key=14)
app.command(grades, sort_key=15)


@app.command(sort_key=1)
def pause(*, reason: Reason = None, folder: DataFolder = USUAL_FOLDER) -> None:
    """Start no new match. Running matches finish, and bots keep waiting.

    Example: `turnyard contest pause --reason "moving the server"`
    """
    with folder.store(indexed=False) as store:
        store.decisions.record([Pause(type="pause")], reason)
    print(f"Paused. Running matches finish; {folder.command('contest', 'resume')} lets new ones start.")


@app.command(sort_key=2)
def resume(*, reason: Reason = None, folder: DataFolder = USUAL_FOLDER) -> None:
    """End a pause.

    Example: `turnyard contest resume`
    """
    with folder.store(indexed=False) as store:
        store.decisions.record([Pause(type="resume")], reason)
    print("Resumed.")


@app.command(sort_key=3)
def void(
    *matches: Matches, round: Round = None, reason: Reason = None, folder: DataFolder = USUAL_FOLDER
) -> None:
    """Make finished matches count for nothing. Their logs are kept.

    Example: `turnyard contest void ants-20260301-120000-1a2b3c4d --reason "power cut"`
    """
    _report("Voided", _judge("void", matches, round, reason, folder))


@app.command(sort_key=4)
def restore(
    *matches: Matches, round: Round = None, reason: Reason = None, folder: DataFolder = USUAL_FOLDER
) -> None:
    """Make void matches count again.

    Example: `turnyard contest restore ants-20260301-120000-1a2b3c4d`
    """
    _report("Restored", _judge("restore", matches, round, reason, folder))


@app.command(sort_key=5)
def replay(
    *matches: Matches, round: Round = None, reason: Reason = None, folder: DataFolder = USUAL_FOLDER
) -> None:
    """Void finished matches, and have them played again with the same teams, seats and map.

    Example: `turnyard contest replay --round finals:3 --reason "the network failed"`
    """
    _report("Voided", _judge("replay", matches, round, reason, folder))
    print("The server will play each again when its teams are there.")


@app.command(sort_key=6)
def ban(team: Team, /, *, reason: Reason = None, folder: DataFolder = USUAL_FOLDER) -> None:
    """Keep a team out of new matches and out of all standings.

    Example: `turnyard contest ban "Red Ants" --reason "copied another team's bot"`
    """
    with folder.store(indexed=False) as store:
        name = set_ban(store, "ban", team, reason)
    print(f"Banned {name}. Its past matches stay in the others' ladder ratings.")


@app.command(sort_key=7)
def unban(team: Team, /, *, reason: Reason = None, folder: DataFolder = USUAL_FOLDER) -> None:
    """Lift a ban. The team has its rating back.

    Example: `turnyard contest unban "Red Ants"`
    """
    with folder.store(indexed=False) as store:
        print(f"{set_ban(store, 'unban', team, reason)} may play again.")


@app.command(sort_key=8)
def decisions(*, folder: DataFolder = USUAL_FOLDER, as_json: JsonFlag = False) -> None:
    """List every decision so far, even the private extensions. With --json, check-ins are listed too.

    Example: `turnyard contest decisions`
    """
    with folder.store(indexed=False) as store:
        state = store.decisions.state()
    if as_json:
        for decision in state.decisions:
            print_json(decision.published())
        return
    rows = [(moment_text(d.at_ms), d.action.type, _about(d), d.reason or "") for d in state.by_organiser]
    table = terminal.table(["when", "decision", "about", "reason"], rows)
    terminal.console().print(table if rows else "None has been made.")


@app.command(sort_key=9)
def bundle(
    file: Path, /, *, all_logs: Flag = False, no_logs: Flag = False, folder: DataFolder = USUAL_FOLDER
) -> None:
    """Write the logs and decisions to a zip file, from which anyone can compute the standings.

    Example: `turnyard contest bundle contest.zip`

    Parameters
    ----------
    file
        The zip file to write.
    all_logs
        Include fog-of-war logs whose maps may be played again. For when the contest is over.
    no_logs
        Include only the results.
    """
    if file.suffix.lower() != ".zip":
        raise BadInput(f"{file}: a bundle's name ends in .zip")
    with folder.store() as store, file_errors(file):
        is_secret = (lambda _: False) if all_logs else store.contest.map_secrecy()
        write_whole(file, pack(store, is_secret, logs=not no_logs))
    print(printable(f"Wrote {file}. Check it with: turnyard standings {file}"))


@app.command(sort_key=10)
def rebuild(*, new_database: Flag = False, folder: DataFolder = USUAL_FOLDER) -> None:
    """Compute the index again from the logs and the decisions.

    Example: `turnyard contest rebuild`

    Parameters
    ----------
    new_database
        If contest.sqlite3 is lost, make one without decisions, in which no team has a token.
    """
    if new_database:
        names = start_new_database(folder.settings().data)
        print(f"Reserved {counted(names, 'name')}. `turnyard teams issue` gives those teams new tokens.")
    with folder.store(indexed=False) as store:
        store.rebuild()
        print(f"Indexed {counted(len(store.index.ids()), 'match')}.")


def _about(decision: Decision) -> str:
    if not isinstance(action := decision.action, Deadline):
        return decision.subject
    when = "lifted" if action.due_ms is None else time_text(action.due_ms, action.zone)
    return f"{action.team}: {when}" if action.team else when


def _judge(
    kind: VerdictKind, matches: Sequence[str], round_name: str | None, reason: str | None, folder: DataFolder
) -> list[MatchRecord]:
    if bool(matches) == bool(round_name):
        raise BadInput("name some matches by their ids, or give --round TOURNAMENT:NUMBER")
    with folder.store() as store:
        if not round_name:
            records = find_matches(store, matches)
        elif found := re.fullmatch(r"(.+):([0-9]{1,4})", round_name.strip()):
            records = round_to_judge(store, kind, found[1], int(found[2]))
        else:
            raise BadInput(f"--round takes TOURNAMENT:NUMBER, such as finals:3, not {quoted(round_name)}")
        judge(store, kind, records, reason)
        for sentence in consequences(store, records):
            say(sentence)
    return records


def _report(done: str, records: Sequence[MatchRecord]) -> None:
    print(f"{done} {counted(len(records), 'match')}:")
    for record in records:
        places = sorted(zip(record.placings, record.names, strict=True))
        print(printable(f"  {record.match}: {', '.join(f'{place}. {name}' for place, name in places)}"))
