"""Every team's grade, as a page and as CSV."""

from collections import Counter

from starlette.exceptions import HTTPException
from starlette.responses import Response

from turnyard_protocol.messages import name_key
from turnyard_server.contest.grading.grades import Grade, GradeTable, grade_of, grade_table
from turnyard_server.web.organiser.visit import Visit
from turnyard_server.web.responses import attachment


def grade_list(visit: Visit) -> Response:
    table, text, status = _table(visit), name_key(visit.asked("q")), visit.asked("status")
    found = [grade for grade in table.grades if text in name_key(grade.team)]
    marks = (mark for grade in table.grades for mark in grade.marks)
    return visit.show(
        "grades",
        table=table,
        passed=Counter(mark.milestone.name for mark in marks if mark.verdict == "passed"),
        statuses=Counter(grade.status for grade in found),
        **visit.page_of([grade for grade in found if status in ("", grade.status)]),
    )


def download(visit: Visit) -> Response:
    table = _table(visit)
    return attachment(table.as_csv(), "grades.csv" if table.finished else "grades-unfinished.csv", "text/csv")


def team_grade(visit: Visit, name: str) -> Grade | None:
    """Return None on a server that grades nobody."""
    director, state = visit.server.director, visit.store.decisions.state()
    if director.grader is None:
        return None
    return grade_of(name, visit.uploads.versions, director.grades.milestones(), director.grades, state)


def _table(visit: Visit) -> GradeTable:
    if visit.server.director.grader is None:
        raise HTTPException(404, "This server grades nobody, since its config file has no milestones.")
    return grade_table(visit.store)
