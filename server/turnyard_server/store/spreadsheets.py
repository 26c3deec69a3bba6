"""CSV as spreadsheets really save it, and CSV that is safe to open in one."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from turnyard_client.tokens import check_token
from turnyard_protocol.messages import check_name, name_key
from turnyard_rules.errors import BadInput, blaming, quoted

_DELIMITERS = "\t;,|"
_NO_DELIMITER = "\x1f"
_HEADINGS = (
    r"team ?names?|teams?",
    r"(what is )?(your |the )?(team(.s)? name|name of( the| your)? team)( ?[?(].*)?",
    r"names?",
)
"""Patterns for the column of names, the best first. The second is for a form's question."""
_ANY_HEADING = "|".join(_HEADINGS)
_HEADING_ROWS_MAX = 10  # A title and a few notes may stand above the headings.
_FORMULA = re.compile(
    r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
)  # Some spreadsheets take the full-width signs too.


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


class _Sheet(NamedTuple):
    headings: list[str]
    rows: list[_Row]
    names_at: int


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """Write rows. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    output = io.StringIO()
    csv.writer(output).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    text = output.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark to see UTF-8.


def read_names(text: str, column: str | None = None) -> list[str]:
    """Return a list's team names: the column headed Team or Name, the one asked for, or the only one."""
    return list(_by_name(_sheet(text, column)))


def read_tokens(text: str) -> dict[str, str]:
    """Read what `teams issue` wrote, also after a spreadsheet has saved it again."""
    sheet = _sheet(text, None)
    if "token" not in sheet.headings:
        raise BadInput("no column is headed Token; give the file that `turnyard teams issue` wrote")
    tokens = {}
    for name, row in _by_name(sheet).items():
        with blaming(f"line {row.line}"):
            tokens[name] = check_token(row.cell(sheet.headings.index("token")))
    return tokens


def _by_name(sheet: _Sheet) -> dict[str, _Row]:
    rows: dict[str, _Row] = {}
    lines: dict[str, int] = {}
    for row in sheet.rows:
        if not (cell := row.cell(sheet.names_at)):
            raise BadInput("this row has no team's name; fill it in, or remove the row", line=row.line)
        try:
            name = check_name(cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell)
        except ValueError as error:
            raise BadInput(f"{quoted(cell)} cannot be a team's name. {error}", line=row.line) from error
        if (first := lines.setdefault(name_key(name), row.line)) != row.line:
            raise BadInput(f"{quoted(name)} is on line {first} too; rename or remove one", line=row.line)
        rows[name] = row
    if not rows:
        raise BadInput("it names no team")
    return rows


def _sheet(text: str, column: str | None) -> _Sheet:
    if text.startswith(("PK\x03\x04", "ÐÏ")):
        raise BadInput("this is a workbook; save it as CSV")
    readings = _readings(text)
    numbered = int(column) - 1 if column and re.fullmatch("[1-9][0-9]{0,3}", column) else None
    for heading in [re.escape(_plain(column))] if column and numbered is None else _HEADINGS:
        for rows in readings:
            if sheet := _headed(rows, heading, numbered):
                return sheet
    rows = readings[0]
    if numbered is not None:
        return _Sheet([], rows, numbered)
    if column:
        raise BadInput(f"no column is headed {quoted(column)}; check --column")
    used = {index for row in rows for index, cell in enumerate(row.cells) if cell}
    if len(used) > 1:
        raise BadInput("it has several columns and none is headed Team or Name; choose one with --column")
    return _Sheet([], rows, used.pop() if used else 0)


def _readings(text: str) -> list[list[_Row]]:
    """Cut the text at each delimiter. The one that cuts the most rows comes first."""
    if declared := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):  # Excel's own hint.
        return [_rows(text[declared.end() - 1 :], declared[1])]
    readings = sorted((_rows(text, delimiter) for delimiter in _DELIMITERS), key=_rows_cut, reverse=True)
    best = readings[0]
    headed = any(re.fullmatch(_ANY_HEADING, _plain(c)) for row in best if row.cells[1:] for c in row.cells)
    if 2 * _rows_cut(best) < len(best) and not headed:  # One column, with a comma in a few of its names.
        return [_rows(text, _NO_DELIMITER)]
    return readings


def _rows_cut(rows: list[_Row]) -> int:
    return sum(len(row.cells) > 1 for row in rows)


def _headed(rows: list[_Row], heading: str, numbered: int | None) -> _Sheet | None:
    for place, row in enumerate(rows[:_HEADING_ROWS_MAX]):
        headings = [_plain(cell) for cell in row.cells]
        found = [index for index, cell in enumerate(headings) if re.fullmatch(heading, cell)]
        if found and numbered in (None, *found) and not _is_title(rows, place, heading):
            return _Sheet(
                headings, _under(row, rows[place + 1 :]), found[0] if numbered is None else numbered
            )
    return None


def _is_title(rows: list[_Row], place: int, heading: str) -> bool:
    """Tell a title such as "Teams" from the row of headings that follows it."""
    alone = sum(map(bool, rows[place].cells)) == 1
    later = rows[place + 1 : _HEADING_ROWS_MAX]
    return alone and any(re.fullmatch(f"{heading}|names?", _plain(c)) for row in later for c in row.cells)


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
