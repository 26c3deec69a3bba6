"""CSV as spreadsheets really save it, and CSV that is safe to open in one."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from turnyard_protocol.messages import check_name, name_key
from turnyard_rules.errors import BadInput, error_context, parameter, quoted
from turnyard_runtime.tokens import check_token

_DELIMITERS = ["\t", ";", ",", "|"]
_NO_DELIMITER = "\x1f"
_SAMPLE_CHARS = 8192  # Finding the delimiter is slow, and the first rows show it.
_TEAM_ABROAD = (
    "[ée]quipes?|equipos?|equipas?|squadr[ae]|mannschaft(en)?|teamna(am|vn|mn)|lagna(vn|mn)|joukkue|csapat|tým"
    "|drużyn[ay]|zesp[óo]ł|zespołu|takım|echipa|команд[аыи]|ομάδα|تیم|(ال)?فريق|קבוצה"  # noqa: RUF001
    "|队伍|團隊|团队|隊伍|队名|隊名|チーム|팀"
)
_HEADING_ABROAD = (
    rf"((nom|nombre|nome|nazwa|название|назва|نام|اسم) (de l.|del |de |da |della |d.)?)?({_TEAM_ABROAD})"
    "(sname| adı|名称|名稱|名|명| 이름)?"  # noqa: RUF001
)
_HEADINGS = (
    r"team ?names?|teams?",
    r"(what( is|.s) )?(your |the )?(team(.s)? name|name of( the| your)? team|team called)( ?[?(].*)?",
    _HEADING_ABROAD,
    r"names?",
)
"""Patterns for the column of names, the best first. The second is for a form's question."""
_ANY_HEADING = "|".join(_HEADINGS)
_NAME_ABROAD = "noms?|nombres?|nomes?|naam|navn|namn|nimi|nazwa|имя|название|名前|名称|이름"
_MAYBE_TEAMS = re.compile(rf"\b(team|group|squad|crew|club|bot)s?\b|{_TEAM_ABROAD}|\?$")
_ABOUT_TEAMS = re.compile(r"\b(size|members?|captain|lead(er)?|coach|contact|e? ?mail|id|number|many)\b")
_SUM = re.compile(
    r"((grand |sub ?)?total[es]?|totaal|totalt|sum|summe|suma|gesamt|razem|итого|всего|合计|总计|合計|합계)"
    r"( teams)?([ :=(]+\d+( teams)?\)?)?"
)
_CODE_FENCE = re.compile(r"(?m)^ *```\w*\s*?$")  # Around a list that was copied from a chat.
_HEADING_ROWS_MAX = 10  # A title and a few notes may stand above the headings.
_SIGN = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"  # Some spreadsheets take the full-width signs too.
_FORMULA = re.compile(rf"\s*{_SIGN}")
_INNER_FORMULA = re.compile(rf'(?<=[;\t])(?=[\s"]*{_SIGN})')  # Many also begin a cell at these separators.
_INNER_GUARD = "'\N{WORD JOINER}"  # No name holds this invisible sign, so its own apostrophes are kept.


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


class _Sheet(NamedTuple):
    headings: _Row | None
    rows: list[_Row]
    names_at: int


class TeamList(NamedTuple):
    names: list[str]
    source: str
    """Which column they are from, in words."""


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """Write rows. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    output = io.StringIO()
    csv.writer(output).writerows(
        [_guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    text = output.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark to see UTF-8.


def version_cell(version: str | None) -> str:
    """Put a letter first, since a spreadsheet would read a version such as 12e345 as a number."""
    return f"v{version}" if version else ""


def read_teams(text: str, column: str | None = None) -> TeamList:
    """Read a list's team names: the column headed Team or Name, the one asked for, or the only one."""
    sheet = _sheet(text, column)
    for row in filter(_is_sum, sheet.rows):
        raise BadInput(
            f"{quoted(next(filter(None, row.cells)))} looks like a sum and not a team; remove the row, "
            "and if it is a team, give its name on the command line",
            line=row.line,
        )
    names = list(_by_name(sheet))
    if sheet.headings is None:
        about = f"which seems to have no heading and begins with {quoted(names[0])}"
    else:
        about = f"headed {quoted(sheet.headings.cell(sheet.names_at))} on line {sheet.headings.line}"
    return TeamList(names, f"column {sheet.names_at + 1}, {about}")


def read_tokens(text: str) -> dict[str, str]:
    """Read what `teams issue` wrote, also after a spreadsheet has saved it again."""
    sheet = _sheet(text, None)
    headings = [_plain(cell) for cell in sheet.headings.cells] if sheet.headings else []
    if "token" not in headings:
        raise BadInput("no column is headed Token; give the file that `turnyard teams issue` wrote")
    tokens = {}
    for name, row in _by_name(sheet).items():
        with error_context(f"line {row.line}"):
            tokens[name] = check_token(row.cell(headings.index("token")))
    return tokens


def _guarded(cell: str) -> str:
    return ("'" if _FORMULA.match(cell) else "") + _INNER_FORMULA.sub(_INNER_GUARD, cell)


def unguarded(cell: str) -> str:
    """Return the text of a cell that `csv_bytes` wrote."""
    cell = cell.replace(_INNER_GUARD, "")
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _is_sum(row: _Row) -> bool:
    label, *others = filter(None, row.cells)
    return bool(_SUM.fullmatch(_plain(label))) and all(re.match(r"\W*\d", cell) for cell in others)


def _by_name(sheet: _Sheet) -> dict[str, _Row]:
    rows: dict[str, _Row] = {}
    lines: dict[str, int] = {}
    for row in sheet.rows:
        if not (cell := row.cell(sheet.names_at)):
            raise BadInput("this row has no team's name; fill it in, or remove the row", line=row.line)
        try:
            name = check_name(unguarded(cell))
        except ValueError as error:
            raise BadInput(f"{quoted(cell)} cannot be a team's name. {error}", line=row.line) from error
        if (first := lines.setdefault(name_key(name), row.line)) != row.line:
            raise BadInput(f"{quoted(name)} is on line {first} too; rename or remove one", line=row.line)
        rows[name] = row
    if not rows:
        raise BadInput("it names no team")
    return rows


def _sheet(text: str, column: str | None) -> _Sheet:
    rows = _table(text)
    if column and re.fullmatch("[1-9][0-9]{0,3}", column):
        return _numbered(rows, int(column) - 1)
    if column:
        if sheet := _headed(rows, re.escape(_plain(column))):
            return sheet
        raise BadInput(f"no column is headed {quoted(column)}; check {parameter('column')}")
    for heading in _HEADINGS:
        if sheet := _headed(rows, heading):
            _refuse_doubt(sheet, rows)
            return sheet
    used = {index for row in rows for index, cell in enumerate(row.cells) if cell}
    if len(used) > 1:
        raise BadInput(
            f"it has several columns and none is headed Team or Name; choose one with {parameter('column')}"
        )
    return _numbered(rows, used.pop() if used else 0)


def _numbered(rows: list[_Row], index: int) -> _Sheet:
    """Take the column at that index, without its heading if it has one."""
    for heading in (*_HEADINGS, _NAME_ABROAD):
        # A heading counts in another column only in the first full row. Lower down it is someone's answer.
        sheet = _headed(rows if heading != _NAME_ABROAD else rows[:1], heading)
        if sheet and sheet.headings:
            first_full = next(
                (row for row in rows if all(row.cell(at) for at in (index, sheet.names_at))), None
            )
            if index == sheet.names_at or sheet.headings == first_full:
                return _Sheet(sheet.headings, _under(sheet.headings, rows), index)
    return _Sheet(None, rows, index)


def _refuse_doubt(sheet: _Sheet, rows: list[_Row]) -> None:
    """Stop where a wrong guess at the column would give tokens to people, or leave teams out."""
    assert sheet.headings is not None
    heading, line, option = sheet.headings.cell(sheet.names_at), sheet.headings.line, parameter("column")
    if re.fullmatch("names?", _plain(heading)):
        for number, other in enumerate(sheet.headings.cells, start=1):
            if _MAYBE_TEAMS.search(_plain(other)) and not _ABOUT_TEAMS.search(_plain(other)):
                raise BadInput(
                    f"the teams may be under {quoted(heading)} or under {quoted(other)}; "
                    f"choose with {option} {sheet.names_at + 1} or {option} {number}",
                    line=line,
                )
    alone = sum(map(bool, sheet.headings.cells)) == 1
    if alone and sheet.headings != rows[0] and re.fullmatch(_HEADING_ABROAD, _plain(heading)):
        raise BadInput(
            f"{quoted(heading)} may be a heading or a team; put the heading Team above the first name",
            line=line,
        )


def _table(text: str) -> list[_Row]:
    text = _CODE_FENCE.sub("", text)
    if declared := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):  # Excel's own hint.
        return _rows(text[declared.end() - 1 :], declared[1])
    rows = _rows(text, _delimiter(text))
    cut = [row for row in rows if len(row.cells) > 1]
    headed = any(re.fullmatch(_ANY_HEADING, _plain(cell)) for row in cut for cell in row.cells)
    if headed or 2 * len(cut) >= len(rows):
        return rows
    for number, line in enumerate(text.split("\n")[:_HEADING_ROWS_MAX], start=1):
        cells = re.split(f"[{''.join(_DELIMITERS)}]", line.strip())
        if len(cells) > 1 and any(re.fullmatch(_ANY_HEADING, _plain(cell.strip('"'))) for cell in cells):
            raise BadInput(
                "it is not clear what separates the columns; say so in a new first line, such as sep=;",
                line=number,
            )
    return _rows(text, _NO_DELIMITER)  # One column, perhaps with a comma in a few of its names.


def _delimiter(text: str) -> str:
    if re.match(r"([a-z_]+,)*team(,[a-z_]+)+\r?\n", text):  # As we write it. Odd names can mislead a guess.
        return ","
    import clevercsv  # It is slow to load, and most commands only write CSV.

    try:
        dialect = clevercsv.Detector().detect(text[:_SAMPLE_CHARS], delimiters=_DELIMITERS)
    except clevercsv.Error as error:
        raise BadInput(f"this is not CSV ({error})") from error
    return (dialect and dialect.delimiter) or _NO_DELIMITER


def _headed(rows: list[_Row], heading: str) -> _Sheet | None:
    for place, row in enumerate(rows[:_HEADING_ROWS_MAX]):
        found = [index for index, cell in enumerate(row.cells) if re.fullmatch(heading, _plain(cell))]
        if found and not _is_title(rows, place, heading):
            return _Sheet(row, _under(row, rows), found[0])
    return None


def _is_title(rows: list[_Row], place: int, heading: str) -> bool:
    """Tell a title such as "Teams" from the row of headings that follows it."""
    alone = sum(map(bool, rows[place].cells)) == 1
    later = rows[place + 1 : _HEADING_ROWS_MAX]
    return alone and any(re.fullmatch(f"{heading}|names?", _plain(c)) for row in later for c in row.cells)


def _under(headings: _Row, rows: list[_Row]) -> list[_Row]:
    """Return the rows below the headings, without any repeat of the headings."""
    rows = [row for row in rows if row.line > headings.line]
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
