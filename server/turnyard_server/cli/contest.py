"""`turnyard contest ...`: the organiser's decisions. A running server heeds them within a second."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from turnyard_rules.errors import BadInput, quoted
from turnyard_server.cli import terminal, tournament
from turnyard_server.cli.config import DEFAULT_DATA
from turnyard_server.cli.data_folder import Data, Reason, known_teams, open_accounts, open_books
from turnyard_server.cli.flags import Flag, JsonFlag
from turnyard_server.cli.text import print_json, printable
from turnyard_server.ladder.books import Books
from turnyard_server.ladder.bundle import pack
from turnyard_server.ladder.decisions import Ban, Pause, Verdict
from turnyard_server.ladder.minutes import Minutes
from turnyard_server.ladder.records import Record
from turnyard_server.ladder.standings import moment_text
from turnyard_server.store.files import using, write_whole

Round = Annotated[str | None, Parameter(help="A whole round as TOURNAMENT:NUMBER, in place of match ids.")]

app = App(
    name="contest",
    help="Run tournaments, and pause, void, replay or ban. Every decision is recorded, and is public.\n\n"
    "Example: `turnyard contest pause --reason lunch`",
)
app.command(tournament.app)


@app.command(sort_key=1)
def pause(*, reason: Reason = None, data: Data = DEFAULT_DATA) -> None:
    """Start no new match. Running matches finish, and bots keep waiting.

    Example: `turnyard contest pause --reason "moving the server"`
    """
    with open_accounts(data) as accounts:
        Minutes(accounts.database).record([Pause(type="pause")], reason)
    print("Paused. Running matches finish; `turnyard contest resume` lets new ones start.")


@app.command(sort_key=2)
def resume(*, reason: Reason = None, data: Data = DEFAULT_DATA) -> None:
    """End a pause.

    Example: `turnyard contest resume`
    """
    with open_accounts(data) as accounts:
        Minutes(accounts.database).record([Pause(type="resume")], reason)
    print("Resumed.")


@app.command(sort_key=3)
def void(*matches: str, round: Round = None, reason: Reason = None, data: Data = DEFAULT_DATA) -> None:
    """Make finished matches count for nothing. Their logs are kept.

    Example: `turnyard contest void ants-20260301-120000-1a2b3c4d --reason "power cut"`
    """
    print(f"Voided {_judge('void', matches, round, reason, data)}.")


@app.command(sort_key=4)
def restore(*matches: str, round: Round = None, reason: Reason = None, data: Data = DEFAULT_DATA) -> None:
    """Make void matches count again.

    Example: `turnyard contest restore ants-20260301-120000-1a2b3c4d`
    """
    print(f"Restored {_judge('restore', matches, round, reason, data)}.")


@app.command(sort_key=5)
def replay(*matches: str, round: Round = None, reason: Reason = None, data: Data = DEFAULT_DATA) -> None:
    """Void finished matches, and have them played again with the same teams, seats and map.

    Example: `turnyard contest replay --round finals:3 --reason "the network failed"`
    """
    print(f"Voided {_judge('replay', matches, round, reason, data)}. The server will play the repeats.")


@app.command(sort_key=6)
def ban(team: str, /, *, reason: Reason = None, data: Data = DEFAULT_DATA) -> None:
    """Keep a team out of new matches and out of all standings.

    Example: `turnyard contest ban "Red Ants" --reason "copied another team's bot"`
    """
    print(
        f"Banned {_set_ban('ban', team, reason, data)}. Its past matches stay in the others' ladder ratings."
    )


@app.command(sort_key=7)
def unban(team: str, /, *, reason: Reason = None, data: Data = DEFAULT_DATA) -> None:
    """Lift a ban. The team has its rating back.

    Example: `turnyard contest unban "Red Ants"`
    """
    print(f"{_set_ban('unban', team, reason, data)} may play again.")


@app.command(sort_key=8)
def decisions(*, data: Data = DEFAULT_DATA, as_json: JsonFlag = False) -> None:
    """List every decision so far.

    Example: `turnyard contest decisions`
    """
    with open_accounts(data) as accounts:
        made = Minutes(accounts.database).rulings().decisions
    if as_json:
        for decision in made:
            print_json(decision.published())
        return
    rows = [(moment_text(d.at_ms), d.action.type, d.subject, d.reason or "") for d in made]
    terminal.console().print(terminal.table(["when", "decision", "about", "reason"], rows))


@app.command(sort_key=9)
def bundle(
    file: Path, /, *, all_logs: Flag = False, no_logs: Flag = False, data: Data = DEFAULT_DATA
) -> None:
    """Write the logs and decisions to a zip file, from which anyone can compute the standings.

    Example: `turnyard contest bundle contest.zip`

    Parameters
    ----------
    all_logs
        Include fog-of-war logs whose maps may be played again. For when the contest is over.
    no_logs
        Include only the results.
    """
    if file.suffix.lower() != ".zip":
        raise BadInput(f"{file}: a bundle's name ends in .zip")
    with open_books(data) as books, using(file):
        is_secret = (lambda _: False) if all_logs else books.contest.map_secrecy()
        write_whole(file, pack(books, is_secret, logs=not no_logs))
    print(printable(f"Wrote {file}. Check it with: turnyard standings {file}"))


@app.command(sort_key=10)
def rebuild(*, data: Data = DEFAULT_DATA) -> None:
    """Empty the index, and compute it again from the logs and the decisions.

    Example: `turnyard contest rebuild`
    """
    with open_books(data, afresh=True) as books:
        print(f"Indexed {_counted(len(books.index.ids()))}.")


def _judge(
    verdict: Literal["void", "restore", "replay"],
    matches: Sequence[str],
    round_name: str | None,
    reason: str | None,
    data: Path,
) -> str:
    if bool(matches) == bool(round_name):
        raise BadInput("name some matches by their ids, or give --round TOURNAMENT:NUMBER")
    with open_books(data) as books:
        records = _of_round(books, round_name, verdict) if round_name else [_find(books, m) for m in matches]
        ids = list(dict.fromkeys(record.match for record in records))
        books.minutes.record([Verdict(type=verdict, match=match) for match in ids], reason)
        with suppress(sqlite3.Error):  # The decision stands, and whoever next opens the index applies it.
            books.take_in(())
    return _counted(len(ids))


def _find(books: Books, text: str) -> Record:
    """Take a match's id, its log's path or its page's address."""
    match = re.split(r"[/\\]", re.split("[?#]", text.strip())[0].rstrip("/"))[-1].partition(".")[0]
    if (record := books.index.record(match)) is None:
        raise BadInput(f"there is no finished match {quoted(match, 64)}; a running one must end first")
    if record.stake.counts_for == "nothing":
        raise BadInput(f"{match} is unrated, so it already counts for nothing")
    return record


def _of_round(books: Books, text: str, verdict: str) -> list[Record]:
    if not (found := re.fullmatch(r"(.+):([0-9]{1,4})", text.strip())):
        raise BadInput(f"--round takes TOURNAMENT:NUMBER, such as finals:3, not {quoted(text)}")
    rulings, played = books.minutes.rulings(), books.contest.progress(found[1]).of_round(int(found[2]))
    records = [record for record in played if record.match not in rulings.replayed]
    if verdict != "replay":
        records = [record for record in records if (record.match in rulings.void) == (verdict == "restore")]
    if not records:
        raise BadInput(f"round {found[2]} of {found[1]} has no finished match to {verdict}")
    return records


def _set_ban(kind: Literal["ban", "unban"], team: str, reason: str | None, data: Path) -> str:
    with open_accounts(data) as accounts:
        (name,) = known_teams(accounts, [team])
        Minutes(accounts.database).record([Ban(type=kind, team=name)], reason)
    return name


def _counted(matches: int) -> str:
    return f"{matches} {'match' if matches == 1 else 'matches'}"
