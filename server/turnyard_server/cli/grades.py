"""`turnyard contest grades`: every team's grade, for the organiser."""

import sys

from turnyard_rules.errors import BadInput
from turnyard_server.cli import terminal
from turnyard_server.cli.data_folder import USUAL_FOLDER, DataFolder
from turnyard_server.cli.flags import Flag, JsonFlag
from turnyard_server.cli.text import print_json, print_lines, say
from turnyard_server.config import Config
from turnyard_server.contest.grading.grades import Grade, GradeTable, Mark, grade_table
from turnyard_server.wording import counted


def grades(
    team: str | None = None,
    /,
    *,
    csv: Flag = False,
    folder: DataFolder = USUAL_FOLDER,
    as_json: JsonFlag = False,
) -> None:
    """List every team's points in the milestones of the config file.

    Example: `turnyard contest grades --config course.toml --csv > grades.csv`

    Parameters
    ----------
    team
        Only this team's, with each of its matches.
    csv
        Print CSV, for a spreadsheet.
    as_json
        Print one JSON object.
    """
    if csv and as_json:
        raise BadInput("give --csv or --json, not both")
    with folder.store(indexed=False) as store:
        table = grade_table(store)
        if team is not None:
            (name,) = store.accounts.spellings([team.strip()])
            table = table._replace(grades=[grade for grade in table.grades if grade.team == name])
    if as_json:
        print_json(table.as_json())
    elif csv:
        sys.stdout.buffer.write(table.as_csv())
    elif team is None:
        _print_table(table)
    else:
        _print_matches(table.grades[0])
    sys.stdout.flush()
    for log in dict.fromkeys(table.failed_builds.values()):
        for line in log.splitlines():
            say(line)
    for warning in table.warnings:
        say(warning)
    if _is_edited(folder.settings(), table):
        say("These grades go by the milestones that the server last started with. Restart it for your edits.")


def _print_table(table: GradeTable) -> None:
    """Milestones are numbered, since their names would not fit across a terminal."""
    for number, one in enumerate(table.milestones, start=1):
        terms = f"win {one.wins:g} of {counted(len(one.cases), 'match')} against {one.opponent}"
        print_lines(f"{number}. {one.name} ({one.points:g} point{'' if one.points == 1 else 's'}): {terms}")
    print(flush=True)
    headings = ["team", "status", "points", *(str(number + 1) for number in range(len(table.milestones)))]
    rows = [
        (
            grade.team,
            grade.status,
            grade.points,
            *(list(map(_cell, grade.marks)) or [""] * len(table.milestones)),
        )
        for grade in table.grades
    ]
    terminal.console().print(terminal.table(headings, rows) if rows else "There are no teams yet.")


def _cell(mark: Mark) -> str:
    return f"{mark.verdict} {mark.wins:g}/{len(mark.matches)}"


def _print_matches(grade: Grade) -> None:
    version = f", version {grade.version}" if grade.version else ""
    print_lines(f"{grade.team}: {grade.status}{version}, points {grade.points:g}")
    for mark in grade.marks:
        print_lines(f"\n{mark.milestone.name}: {_cell(mark)}")
        for number, one in enumerate(mark.matches, start=1):
            result = f"{one.result:5}  {one.match}  {one.fault or ''}" if one else "not played yet"
            print(f"{number:4}  {result}".rstrip())


def _is_edited(config: Config, table: GradeTable) -> bool:
    """Compare what decides a grade without new matches."""
    written = [(one.name, one.wins, one.draw, one.points) for one in config.milestones]
    return bool(written) and written != [
        (one.name, one.wins, one.draw, one.points) for one in table.milestones
    ]
