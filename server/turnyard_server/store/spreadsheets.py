"""CSV as spreadsheets really save it, and CSV that is safe to open in one."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from turnyard_protocol.messages import check_name, name_key
from turnyard_rules.errors import BadInput, quoted

_DELIMITERS = "\t;,|"
_HEADINGS = (("team name", "team names", "teamname", "team", "teams"), ("name", "names"))  # The best first.
_HEADING_ROWS_MAX = 10  # A title and a few notes may stand above the headings.
_FORMULA = re.compile(r"\s*[=+\-@]")


class _Row(NamedTuple):
    line: int
    cells: list[str]


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """Write rows. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    output = io.StringIO()
    csv.writer(output).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return output.getvalue()


def read_names(text: str, column: str | None = None) -> list[str]:
    """Return a list's team names: the column headed Team or Name, the one asked for, or the only one."""
    if text.startswith(("PK\x03\x04", "ÐÏ")):
        raise BadInput("this is a workbook; save it as CSV")
    rows, index = _find_names(text, column)
    seen: dict[str, tuple[int, str]] = {}
    for line, cells in rows:
        cell = cells[index] if index < len(cells) else ""
        try:
            name = check_name(cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell)
        except ValueError as error:
            raise BadInput(f"{quoted(cell)} cannot be a team's name. {error}", line=line) from error
        if name_key(name) in seen:
            raise BadInput(
                f"{quoted(name)} is on line {seen[name_key(name)][0]} too; rename or remove one", line=line
            )
        seen[name_key(name)] = line, name
    if not seen:
        raise BadInput("it names no team")
    return [name for _, name in seen.values()]


def _find_names(text: str, column: str | None) -> tuple[list[_Row], int]:
    if declared := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):  # Excel's own hint.
        text, delimiters = text[declared.end() - 1 :], declared[1]
    else:
        delimiters = _DELIMITERS
    tables = [_rows(text, delimiter) for delimiter in delimiters]
    # The right delimiter cuts the most rows. With none that cuts any, it makes no difference.
    tables.sort(key=lambda rows: -sum(len(row.cells) > 1 for row in rows))
    numbered = int(column) - 1 if column and re.fullmatch("[1-9][0-9]{0,3}", column) else None
    for headings in [(_plain(column),)] if column and numbered is None else _HEADINGS:
        for rows in tables:
            for place, row in enumerate(rows[:_HEADING_ROWS_MAX]):
                found = [i for i, cell in enumerate(row.cells) if _plain(cell) in headings]
                if found and numbered in (None, *found) and not _is_title(rows, place, headings):
                    return _under(row, rows[place + 1 :]), found[0] if numbered is None else numbered
    rows = tables[0]
    if numbered is not None:
        return rows, numbered
    if column:
        raise BadInput(f"no column is headed {quoted(column)}; check --column")
    used = {index for row in rows for index, cell in enumerate(row.cells) if cell}
    if len(used) > 1:
        raise BadInput("it has several columns and none is headed Team or Name; choose one with --column")
    return rows, used.pop() if used else 0


def _is_title(rows: list[_Row], place: int, headings: Sequence[str]) -> bool:
    """Tell a title such as "Teams" from the row of headings that follows it."""
    alone = sum(map(bool, rows[place].cells)) == 1
    later = rows[place + 1 : _HEADING_ROWS_MAX]
    return alone and any(_plain(cell) in (*headings, *_HEADINGS[1]) for row in later for cell in row.cells)


def _under(headings: _Row, rows: list[_Row]) -> list[_Row]:
    """Return the rows of data, without any repeat of the headings."""
    for row in rows:
        if any(row.cells[len(headings.cells) :]):
            raise BadInput(
                "this row has more cells than the headings; put quotes round the name", line=row.line
            )
    return [row for row in rows if row.cells != headings.cells]


def _rows(text: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [_Row(reader.line_num, [" ".join(cell.split()) for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise BadInput(f"this is not CSV ({error})", line=reader.line_num) from error
    return [row for row in rows if any(row.cells) and not row.cells[0].startswith("# ")]


def _plain(heading: str) -> str:
    return " ".join(heading.casefold().replace("_", " ").replace("-", " ").strip(" :*").split())
