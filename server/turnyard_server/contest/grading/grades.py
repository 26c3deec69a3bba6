"""Turns results into grades: one team's, and the organiser's table of all."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from math import fsum
from typing import Any, Literal, NamedTuple, TypeAlias

from turnyard_rules.errors import BadInput, quoted
from turnyard_server.contest.freeze import Entry, entries, uploads_of
from turnyard_server.contest.grading.milestones import Milestone
from turnyard_server.contest.grading.store import GradedMatch, GradeStore
from turnyard_server.contest.state import ContestState
from turnyard_server.contest.store import ContestStore
from turnyard_server.referee.clock import unix_ms
from turnyard_server.store.spreadsheets import csv_bytes, version_cell
from turnyard_server.submissions.versions import VersionStore
from turnyard_server.wording import counted

OPPONENT_CRASHES_MAX = 3

Status: TypeAlias = Literal[
    "graded", "grading", "building", "version lost", "no working version", "no upload", "banned"
]
_UNFINISHED: dict[str, Status] = {
    "open": "grading",
    "frozen": "grading",
    "building": "building",
    "lost": "version lost",
}
"""By the status of a team's entry."""


class Mark(NamedTuple):
    """How one version stands in one milestone."""

    milestone: Milestone
    matches: Sequence[GradedMatch | None]
    """For each case, the match that counts, if there is one yet."""

    @property
    def left(self) -> int:
        return sum(match is None for match in self.matches)

    @property
    def wins(self) -> float:
        """With draws at the milestone's value."""
        results = Counter(match.result for match in self.matches if match)
        return _tidy(results["won"] + self.milestone.draw * results["drawn"])

    @property
    def verdict(self) -> Literal["passed", "failed", "pending"]:
        """It is known as soon as the matches that are left cannot change it."""
        if self.wins >= self.milestone.wins:
            return "passed"
        return "failed" if _tidy(self.wins + self.left) < self.milestone.wins else "pending"

    @property
    def points(self) -> float:
        return _tidy(self.milestone.points) if self.verdict == "passed" else 0

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.milestone.name,
            "verdict": self.verdict,
            "points": self.points,
            "wins": self.wins,
            "matches_left": self.left,
        }


class Grade(NamedTuple):
    """One team's grade, which is that of one version."""

    team: str
    status: Status
    version: str | None
    marks: Sequence[Mark]
    """One for each milestone, or none without a version."""

    @property
    def finished(self) -> bool:
        return self.status not in _UNFINISHED.values()

    @property
    def points(self) -> float:
        return _tidy(fsum(mark.points for mark in self.marks))

    def as_json(self) -> dict[str, Any]:
        about = {"team": self.team, "status": self.status, "version": self.version, "points": self.points}
        return about | {"marks": [mark.as_json() for mark in self.marks]}


class GradeTable(NamedTuple):
    """Every team's grade, in the order of their names. It is for the organiser alone."""

    milestones: Sequence[Milestone]
    grades: Sequence[Grade]
    failed_builds: Mapping[str, str]
    """The build log of each milestone whose opponent could not be built."""
    before_deadline: int
    """How many teams have a deadline that is still to come."""
    paused: bool

    @property
    def finished(self) -> bool:
        return all(grade.finished for grade in self.grades)

    @property
    def warnings(self) -> list[str]:
        """What to know before using the grades, as sentences."""
        found = [f"The opponent of {quoted(name, 60)} could not be built." for name in self.failed_builds]
        counted_matches = {
            one for grade in self.grades for mark in grade.marks for one in mark.matches if one
        }
        if awarded := sorted(
            one.match for one in counted_matches if one.opponent_crashed and one.result == "won"
        ):
            found.append(
                f"Teams were given {counted(len(awarded), 'match')} in which the opponent kept crashing, "
                f"such as {awarded[0]}."
            )
        if self.before_deadline:
            found.append(f"The deadline has not passed for {counted(self.before_deadline, 'team')}.")
        if unfinished := sum(not grade.finished for grade in self.grades):
            teams = counted(len(self.grades), "team")
            found.append(f"Grading is unfinished for {unfinished} of {teams}, whose points may change.")
            found += ["No match starts while the contest is paused."] if self.paused else []
        return found

    def as_json(self) -> dict[str, Any]:
        return {
            "finished": self.finished,
            "warnings": self.warnings,
            "milestones": [described(milestone) for milestone in self.milestones],
            "teams": [grade.as_json() for grade in self.grades],
        }

    def as_csv(self) -> bytes:
        """Points that are not known yet are left empty, so that nobody enters them as a grade."""
        columns = [f"{one.name} ({what})" for one in self.milestones for what in ("points", "wins")]
        rows: list[list[object]] = [["team", "status", "version", "points", *columns]]
        for grade in self.grades:
            cells = [
                cell
                for mark in grade.marks
                for cell in (None if mark.verdict == "pending" else mark.points, mark.wins)
            ]
            about = [grade.team, grade.status, version_cell(grade.version)]
            total = grade.points if grade.finished else None
            rows.append([*about, total, *(cells or [total, None] * len(self.milestones))])
        return csv_bytes(rows)


def grade_table(store: ContestStore) -> GradeTable:
    """Grade every team. It blocks, and raises `BadInput` without milestones."""
    results, state = GradeStore(store.accounts.database), store.decisions.state()
    if not (milestones := results.milestones()):
        raise BadInput("there are no milestones; add [[milestones]] to the config file, and start the server")
    uploads, names = uploads_of(store), [team.name for team in store.accounts.teams()]
    grades = [grade_of(name, uploads, milestones, results, state) for name in names]
    deadlines = filter(None, map(state.deadline_of, names))
    before_deadline = sum(unix_ms() < (deadline.due_ms or 0) for deadline in deadlines)
    return GradeTable(milestones, grades, results.failed_builds(), before_deadline, state.paused)


def grade_of(
    team: str,
    uploads: VersionStore,
    milestones: Sequence[Milestone],
    results: GradeStore,
    state: ContestState,
) -> Grade:
    """It blocks."""
    entry, marks = entry_of(team, milestones[0].game, uploads, state), []
    if version := entry.version if entry else None:
        counting = counting_matches(results.of_version(team, version), state.void)
        marks = [Mark(one, [counting.get(case) for case in one.cases]) for one in milestones]
    status: Status
    if state.is_banned(team):
        status = "banned"
    elif entry is None:
        status = "no working version" if uploads.of_team(team) else "no upload"
    elif marks and not any(mark.left for mark in marks):
        status = "graded"
    else:
        status = _UNFINISHED[entry.status]
    return Grade(team, status, version, marks)


def entry_of(team: str, game: str, uploads: VersionStore, state: ContestState) -> Entry | None:
    """Find the version that counts: the active one, and after the team's deadline the frozen one."""
    return next((entry for entry in entries(uploads, state, team) if entry.game == game), None)


def counting_matches(matches: Iterable[GradedMatch], void: Container[str]) -> dict[str, GradedMatch]:
    """Return, by case, the first of a version's matches that is neither void nor spoilt by the opponent.

    If the opponent keeps crashing, the team wins, unless its own bot has crashed too.
    """
    counting, crashes = dict[str, GradedMatch](), Counter[str]()
    for match in matches:
        if match.match in void or match.case_key in counting:
            continue
        crashes[match.case_key] += match.opponent_crashed
        if not match.opponent_crashed:
            counting[match.case_key] = match
        elif crashes[match.case_key] == OPPONENT_CRASHES_MAX:
            counting[match.case_key] = match._replace(result="lost" if match.fault == "crashed" else "won")
    return counting


def described(milestone: Milestone) -> dict[str, Any]:
    """Return a milestone's terms, for JSON."""
    numbers = {name: _tidy(getattr(milestone, name)) for name in ("wins", "draw", "points")}
    return {**milestone.model_dump(exclude={"cases"}), **numbers, "matches": len(milestone.cases)}


def _tidy(number: float) -> float:
    """Drop the noise of floating point, and a whole number's fraction."""
    return int(number) if number == int(number) else round(number, 6)
