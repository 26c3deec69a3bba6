"""`turnyard teams ...`: the organiser's side of identity. It works while the server runs."""

import sys
from pathlib import Path

from cyclopts import App

from turnyard_protocol.messages import check_name, name_key
from turnyard_rules.errors import BadInput, quoted
from turnyard_server.cli import terminal
from turnyard_server.cli.config import DEFAULT_DATA
from turnyard_server.cli.data_folder import open_accounts
from turnyard_server.cli.flags import Flag
from turnyard_server.cli.text import say
from turnyard_server.store.files import read_text, using
from turnyard_server.store.spreadsheets import csv_text, read_names

app = App(
    name="teams",
    help="Issue and revoke the tokens of a closed contest.\n\nExample: `turnyard teams issue ada grace`",
)


@app.command(sort_key=0)
def issue(
    *names: str,
    csv: Path | None = None,
    column: str | None = None,
    replace: Flag = False,
    data: Path = DEFAULT_DATA,
) -> None:
    """Give teams their tokens, and print them as CSV. They cannot be shown again.

    Example: `turnyard teams issue --csv teams.csv > tokens.csv`

    Parameters
    ----------
    names
        The teams' names.
    csv
        A list of teams as a spreadsheet saves it.
    column
        The heading or the number (from 1) of its column of names, where that is not clear.
    replace
        Give a new token also to a team that has one. The old one stops working.
    data
        The server's data folder.
    """
    teams = [_checked(name) for name in names]
    if csv is not None:
        with using(csv):
            teams += read_names(read_text(csv), column)
    if not teams:
        raise BadInput("name some teams, or give --csv FILE")
    teams = list({name_key(name): name for name in teams}.values())
    with using(data):
        data.mkdir(parents=True, exist_ok=True)
    with open_accounts(data, create=True) as accounts:
        tokens = accounts.issue(teams, replace=replace)
    issued = [(name, token) for name, token in zip(teams, tokens, strict=True) if token]
    sys.stdout.buffer.write(csv_text([("team", "token"), *issued]).encode())
    for name in (name for name, token in zip(teams, tokens, strict=True) if not token):
        say(f"{name} keeps the token it has; --replace gives it a new one")


@app.command(sort_key=1)
def revoke(
    *names: str, csv: Path | None = None, column: str | None = None, data: Path = DEFAULT_DATA
) -> None:
    """Void teams' tokens. Their names stay taken, and `issue` gives them new ones.

    Example: `turnyard teams revoke "Red Ants"`
    """
    teams = list(names)
    if csv is not None:
        with using(csv):
            teams += read_names(read_text(csv), column)
    if not teams:
        raise BadInput("name some teams, or give --csv FILE")
    with open_accounts(data) as accounts:
        accounts.revoke(teams)
    print(f"Revoked {len(teams)} {'token' if len(teams) == 1 else 'tokens'}.")


@app.command(name="list", sort_key=2)
def list_teams(*, data: Path = DEFAULT_DATA) -> None:
    """List the names that are taken.

    Example: `turnyard teams list`
    """
    with open_accounts(data) as accounts:
        rows = [
            (t.name, "revoked" if t.revoked else "issued" if t.issued else "claimed")
            for t in accounts.teams()
        ]
    terminal.console().print(terminal.table(["team", "token"], rows))


def _checked(name: str) -> str:
    try:
        return check_name(name)
    except ValueError as error:
        raise BadInput(f"{quoted(name)}: {error}") from error
