"""`turnyard standings`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from rich.table import Table

from turnyard_rules.errors import BadInput, Damaged, error_context
from turnyard_rules.registry import load_game
from turnyard_server.cli import terminal
from turnyard_server.cli.data_folder import USUAL_FOLDER, DataFolder
from turnyard_server.cli.flags import Flag, JsonFlag
from turnyard_server.cli.text import print_json, say
from turnyard_server.contest.bundle import ABOUT, unpack
from turnyard_server.contest.queries import Contest
from turnyard_server.contest.standings import Standings, read_moment
from turnyard_server.store.files import file_errors
from turnyard_server.wording import moment_text

# On a narrow terminal, the first goes first.
_SPARE_COLUMNS = ("version", "sigma", "mu", "crashes", "misses", "byes", "no_shows", "draws", "wins")
_IN_HALVES = ("points", "buchholz")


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
    folder: DataFolder = USUAL_FOLDER,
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
    with error_context("--as-of"):
        as_of_ms = None if as_of is None else read_moment(as_of)
    with _opened(source, folder, verify, tournament) as contest:
        table = contest.standings(game or folder.settings().game, tournament, as_of_ms)
    if as_json:
        print_json(table.as_json())
    elif csv:
        sys.stdout.buffer.write(table.as_csv())
    else:
        title = f"{tournament} ({table.phase})" if tournament else f"{load_game(table.game).title} ladder"
        print(title if as_of_ms is None else f"{title} as of {moment_text(as_of_ms)}", end="\n\n", flush=True)
        print_rows(table)


def print_rows(table: Standings) -> None:
    """Print the table. On a narrow terminal, leave out columns rather than cut any figure short."""
    if not table.rows:
        print("No match counts yet.")
        return
    console, headings = terminal.console(), list(table.headings)
    unbounded = console.options.update_width(10_000)
    for spare in (heading for heading in _SPARE_COLUMNS if heading in table.headings):
        if console.measure(_laid_out(table, headings), options=unbounded).maximum <= console.width:
            break
        headings.remove(spare)
    console.print(_laid_out(table, headings))


def _laid_out(table: Standings, headings: Sequence[str]) -> Table:
    digits = [1 if heading in _IN_HALVES else 0 if table.tournament else 2 for heading in headings]
    cells = [[getattr(row, heading) for heading in headings] for row in table.rows]
    rows = [
        [f"{cell:z.{n}f}" if isinstance(cell, float) else cell for cell, n in zip(row, digits, strict=True)]
        for row in cells
    ]
    laid_out = terminal.table([heading.replace("_", "-") for heading in headings], rows)
    for column, cell in zip(laid_out.columns, cells[0], strict=True):
        column.justify = "left" if isinstance(cell, str) else "right"
    return laid_out


@contextmanager
def _opened(
    source: Path | None, folder: DataFolder, verify: bool, tournament: str | None
) -> Iterator[Contest]:
    if source is not None and source.parts[:1] in (("http:",), ("https:",)):
        raise BadInput("download the site's bundle first, from its page of standings or from /api/bundle")
    if source is not None and (source.is_file() or source.suffix.lower() == ".zip"):
        with closing((contest := _unpacked(source, verify, tournament)).index):
            yield contest
        return
    if source is not None and (source / ABOUT).exists():
        raise BadInput(f"{source}: this bundle has been unpacked; name the zip file, or zip the folder again")
    if verify:
        raise BadInput("--verify is for a bundle; `turnyard contest bundle` makes one")
    with (DataFolder(data=source) if source else folder).store() as store:
        yield store.contest


def _unpacked(bundle: Path, verify: bool, tournament: str | None) -> Contest:
    with file_errors(bundle):
        contest, from_logs, on_trust, unfounded = unpack(bundle, verify=verify)
        for name, number in unfounded.items():
            complaint = f"round {number} of {name} is not paired as the results before it demand"
            if name == tournament or verify:
                contest.index.close()
                raise Damaged(f"{complaint}, so the bundle was changed or its server lost a log")
            say(f"Warning: {complaint}.")
    trusted = f" Results without their logs, taken on trust: {on_trust}." if on_trust else ""
    say(f"Results {'played again from' if verify else 'checked against'} their logs: {from_logs}.{trusted}")
    return contest
