"""`turnyard teams ...`: the organiser's side of identity. It works while the server runs."""

import sqlite3
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from turnyard_rules.errors import BadInput, FileError
from turnyard_server.cli import terminal
from turnyard_server.cli.data_folder import USUAL_FOLDER, DataFolder
from turnyard_server.cli.flags import Flag
from turnyard_server.cli.text import say
from turnyard_server.labels import checked_name
from turnyard_server.store.accounts import Accounts
from turnyard_server.store.files import file_errors, read_text, write_whole
from turnyard_server.store.spreadsheets import read_teams
from turnyard_server.store.team_tokens import distinct_names, issuing_tokens, revoke_tokens, token_sheet
from turnyard_server.wording import counted

Names = Annotated[str, Parameter(help="The teams' names.")]
Csv = Annotated[Path | None, Parameter(help="A list of teams as a spreadsheet saves it.")]
Column = Annotated[
    str | None,
    Parameter(help="The heading or the number (from 1) of its column of names, where that is not clear."),
]

app = App(
    name="teams",
    help="Issue and revoke the tokens of a closed contest.\n\n"
    "Example: `turnyard teams issue --csv teams.csv --out tokens.csv`",
)


@app.command(sort_key=0)
def issue(
    *names: Names,
    csv: Csv = None,
    column: Column = None,
    out: Path | None = None,
    replace: Flag = False,
    folder: DataFolder = USUAL_FOLDER,
) -> None:
    """Give teams their tokens, as CSV. They cannot be shown again.

    Example: `turnyard teams issue --csv teams.csv --out tokens.csv --config contest.toml`

    Parameters
    ----------
    out
        Write them to this new file, which only you can read. The default is to print them.
    replace
        Give a new token also to a team that has one. The old one stops working.
    """
    teams, source = _named(names, csv, column)
    if out is not None:
        with file_errors(out):
            if out.exists():
                raise BadInput("it exists, and tokens in it could not be shown again; name a new file")
    with folder.store(create=True, indexed=False) as store:
        kept = _issue_tokens(store.accounts, teams, out, replace=replace)
    if source:
        say(source)
    issued = counted(len(teams) - len(kept), "token")
    say(f"Issued {issued} for the server in {folder.settings().data.absolute()}.")
    if kept:
        who = kept[0] if len(kept) == 1 else f"Each of the other {len(kept)} teams"
        say(f"{who} keeps the token it has; --replace gives it a new one.")


@app.command(sort_key=1)
def revoke(*names: Names, csv: Csv = None, column: Column = None, folder: DataFolder = USUAL_FOLDER) -> None:
    """Void teams' tokens. Their names stay taken, and `issue` gives them new ones.

    Example: `turnyard teams revoke "Red Ants"`
    """
    teams, source = _named(names, csv, column)
    if source:
        say(source)
    with folder.store(indexed=False) as store:
        revoke_tokens(store.accounts, teams)
    print(f"Revoked {counted(len(teams), 'token')}.")


@app.command(name="list", sort_key=2)
def list_teams(*, folder: DataFolder = USUAL_FOLDER) -> None:
    """List the names that are taken.

    Example: `turnyard teams list --config contest.toml`
    """
    with folder.store(indexed=False) as store:
        teams, state = store.accounts.teams(), store.decisions.state()
    rows = [
        (
            team.name,
            team.token_status,
            "banned" if state.is_banned(team.name) else "",
        )
        for team in teams
    ]
    terminal.console().print(terminal.table(["team", "token", ""], rows) if rows else "No name is taken yet.")


def _named(names: Sequence[str], csv: Path | None, column: str | None) -> tuple[list[str], str | None]:
    """Return the teams, and a sentence on where in the file they were found."""
    teams, source = [checked_name(name) for name in names], None
    if csv is not None:
        with file_errors(csv):
            listed = read_teams(read_text(csv), column)
        teams += listed.names
        source = f"{csv}: read {counted(len(listed.names), 'team')} from {listed.source}."
    if not teams:
        raise BadInput("name some teams, or give --csv FILE")
    return distinct_names(teams), source


def _issue_tokens(accounts: Accounts, teams: list[str], out: Path | None, *, replace: bool) -> list[str]:
    """Store new tokens only once they are written out. Return the teams that keep the token they have."""
    written = False
    try:
        with issuing_tokens(accounts, teams, replace=replace) as tokens:
            if tokens or out is None:
                _write(token_sheet(tokens), out)
                written = True
    except sqlite3.Error:
        if written and out is not None:
            out.unlink()
        elif written:
            say("These tokens could not be stored, so discard them. Any earlier ones still work.")
        raise
    return [name for name in teams if name not in tokens]


def _write(sheet: bytes, out: Path | None) -> None:
    try:
        if out is not None:
            write_whole(out, [sheet], private=True)
        elif sys.stdout is None:
            raise OSError("it is closed")
        else:
            # What stayed in the buffer of sys.stdout after a failure would be written again at exit.
            with open(sys.stdout.fileno(), "wb", closefd=False) as output:
                output.write(sheet)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise FileError(f"{out or 'standard output'}: {cause}, so no token was issued") from error
