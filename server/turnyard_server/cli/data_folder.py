"""Opens a server's data folder for a command, whether or not the server is running."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput, quoted
from turnyard_server.cli.text import say
from turnyard_server.ladder.books import Books
from turnyard_server.store import index
from turnyard_server.store.accounts import FILE_NAME, Accounts

Data = Annotated[Path, Parameter(help="The server's data folder.")]
Reason = Annotated[str | None, Parameter(help="Why, in up to 200 characters. Everyone can read it.")]


@contextmanager
def open_accounts(data: Path, *, create: bool = False) -> Iterator[Accounts]:
    if not create and not (data / FILE_NAME).exists():
        raise BadInput(f"{data}: this is not a server's data folder; give the --data of `serve`")
    accounts = Accounts(data)
    with closing(accounts.database):
        try:
            yield accounts
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise BadInput(f"{data}: another process is writing to it; try again in a minute") from error
            raise BadInput(
                f"{data}: {error}; check the disk, or stop the server and delete {index.FILE_NAME}"
            ) from error


@contextmanager
def open_books(data: Path, *, afresh: bool = False) -> Iterator[Books]:
    """Yield the books with their index up to date."""
    with open_accounts(data) as accounts, closing((books := Books(data, accounts, say)).index):
        if afresh:
            books.index.clear()
        books.catch_up()
        yield books


def known_teams(accounts: Accounts, names: Sequence[str]) -> list[str]:
    """Return the names as their teams spell them."""
    teams = {name_key(team.name): team.name for team in accounts.teams()}
    for name in names:
        if name_key(name) not in teams:
            raise BadInput(f"there is no team {quoted(name)}; see `turnyard teams list`")
    return [teams[name_key(name)] for name in names]
