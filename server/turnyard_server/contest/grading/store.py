"""The milestones and the results of grading matches, in the contest's database."""

import secrets
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from turnyard_protocol.messages import name_key
from turnyard_protocol.model import to_json
from turnyard_server.contest.grading.milestones import Milestone
from turnyard_server.contest.grading.settings import Shown
from turnyard_server.store.database import Database

Result: TypeAlias = Literal["won", "drawn", "lost"]


class GradedMatch(NamedTuple):
    """A finished match of one version, for one case."""

    match: str
    team: str
    version: str
    case_key: str
    result: Result
    fault: Literal["crashed", "missed"] | None
    """Of the team's bot."""
    opponent_crashed: bool


class GradeStore:
    """Every method blocks. No queue is stored: a case is owed until it has a result."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def secret(self) -> str:
        """Return what all grading luck derives from. It is drawn once for a data folder."""
        with self._database.transaction() as sql:
            sql.execute("INSERT OR IGNORE INTO grading_secret VALUES (1, ?)", (secrets.token_hex(16),))
            return str(sql.execute("SELECT secret FROM grading_secret").fetchone()[0])

    def set_milestones(self, milestones: Sequence[Milestone]) -> None:
        """Replace them all. Results are kept, so that an edit can be undone."""
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM milestones")
            rows = [(one.name, to_json(one)) for one in milestones]
            sql.executemany("INSERT INTO milestones (name, milestone) VALUES (?, ?)", rows)

    def milestones(self) -> list[Milestone]:
        with self._database.snapshot() as sql:
            rows = sql.execute("SELECT milestone FROM milestones ORDER BY number")
            return [Milestone.model_validate_json(stored) for (stored,) in rows]

    def note_failed_build(self, milestone: str, log: str) -> None:
        with self._database.transaction() as sql:
            sql.execute("UPDATE milestones SET failed_build = ? WHERE name = ?", (log, milestone))

    def failed_builds(self) -> dict[str, str]:
        """Return the build log of each milestone whose opponent could not be built. It is not for teams."""
        with self._database.snapshot() as sql:
            return dict(sql.execute("SELECT name, failed_build FROM milestones WHERE failed_build NOT NULL"))

    def add(self, graded: GradedMatch) -> None:
        with self._database.transaction() as sql:
            sql.execute(f"INSERT INTO graded_matches ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)", graded)

    def of_version(self, team: str, version: str) -> list[GradedMatch]:
        """Return its matches, the earliest first."""
        return self._select("team = ? AND version = ?", name_key(team), version)

    def shown(self, team: str | None, match: str) -> Shown:
        """Say how much of a grading match a team may see. Unless it is the team's own, that is the least."""
        for graded in self._select("team = ? AND match = ?", name_key(team or ""), match):
            for milestone in self.milestones():
                if graded.case_key in milestone.cases:
                    return shown_of(graded, milestone)
        return "results"

    def _select(self, condition: str, *values: object) -> list[GradedMatch]:
        with self._database.snapshot() as sql:
            query = f"SELECT {_COLUMNS} FROM graded_matches WHERE {condition} ORDER BY number"
            return [GradedMatch._make((*row[:-1], bool(row[-1]))) for row in sql.execute(query, values)]


_COLUMNS = ", ".join(GradedMatch._fields)


def shown_of(graded: GradedMatch, milestone: Milestone) -> Shown:
    """A log may quote what a bot crashed on, and so the opponent's code."""
    return "output" if graded.opponent_crashed and milestone.show == "matches" else milestone.show
