"""`turnyard standings`."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rich.text import Text

from turnyard_rules.errors import BadInput, blaming
from turnyard_rules.registry import load_game
from turnyard_server.cli import terminal
from turnyard_server.cli.config import DEFAULT_DATA
from turnyard_server.cli.data_folder import Data, open_books
from turnyard_server.cli.flags import Flag, JsonFlag
from turnyard_server.cli.text import print_json, say
from turnyard_server.ladder.bundle import ABOUT, unpack
from turnyard_server.ladder.contest import Contest
from turnyard_server.ladder.standings import Standings, moment_text, read_moment
from turnyard_server.store.files import using


def standings(
    source: Path | None = None,
    /,
    *,
    game: str | None = None,
    tournament: str | None = None,
    as_of: str | None = None,
    verify: Flag = False,
    csv: Flag = False,
    as_json: JsonFlag = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Print or export the standings of a data folder, or compute them again from a bundle.

    Example: `turnyard standings contest.zip --game ants --as-of 2026-03-01 --csv`

    Parameters
    ----------
    source
        A bundle from a server's site, or a data folder.
    game
        Whose ladder, if there are several.
    tournament
        Show this tournament in place of a ladder.
    as_of
        Count only matches that had ended by then: 2026-03-01 (its end in UTC) or 2026-03-01T18:00+01:00.
    verify
        Also play every log of a bundle through the rules.
    csv
        Print CSV that is safe to open in a spreadsheet.
    as_json
        Print JSON.
    """
    if csv and as_json:
        raise BadInput("give --csv or --json, not both")
    with blaming("--as-of"):
        as_of_ms = None if as_of is None else read_moment(as_of)
    with _opened(source or data, verify) as contest:
        table = contest.standings(game, tournament, as_of_ms)
    if as_json:
        print_json(table.as_json())
    elif csv:
        sys.stdout.buffer.write(table.as_csv())
    else:
        print_standings(table)


def print_standings(table: Standings) -> None:
    title = (
        f"{table.tournament} ({table.phase})" if table.tournament else f"{load_game(table.game).title} ladder"
    )
    shown = terminal.console()
    shown.print(
        title + ("" if table.as_of_ms is None else f" as of {moment_text(table.as_of_ms)}"), "", sep="\n"
    )
    digits = 0 if table.tournament else 2
    rows = [
        [Text(f"{cell:.{digits}f}", justify="right") if isinstance(cell, float) else cell for cell in row]
        for row in table.rows
    ]
    headings = [heading.replace("_", "-") for heading in table.headings]
    shown.print(terminal.table(headings, rows) if rows else "No match counts yet.")


@contextmanager
def _opened(source: Path, verify: bool) -> Iterator[Contest]:
    if not source.is_file() and source.suffix.lower() != ".zip":
        if (source / ABOUT).exists():
            raise BadInput(
                f"{source}: this bundle has been unpacked; name the zip file, or zip the folder again"
            )
        if verify:
            raise BadInput("--verify is for a bundle; `turnyard contest bundle` makes one")
        with open_books(source) as books:
            yield books.contest
        return
    with using(source):
        contest, from_logs, on_trust = unpack(source, verify=verify)
    trusted = f" Results without their logs, taken on trust: {on_trust}." if on_trust else ""
    say(f"Results {'played again from' if verify else 'checked against'} their logs: {from_logs}.{trusted}")
    with closing(contest.index):
        yield contest
