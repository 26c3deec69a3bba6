"""A team's own grade, as a page and as JSON."""

import sqlite3
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from turnyard_protocol.messages import name_key
from turnyard_server.contest.director import Director
from turnyard_server.contest.grading.grader import Grader
from turnyard_server.contest.grading.grades import Grade, described, grade_of
from turnyard_server.contest.grading.milestones import Milestone
from turnyard_server.contest.grading.store import GradedMatch, shown_of
from turnyard_server.submissions.service import Submissions
from turnyard_server.web.limits import ThreadQueue
from turnyard_server.web.responses import json_response, render
from turnyard_server.web.team.access import TeamAccess


class TeamGrades:
    """Both routes act for the team whose token they are given, so neither can name another team."""

    def __init__(
        self, director: Director, grader: Grader, submissions: Submissions, access: TeamAccess
    ) -> None:
        self._director, self._grader, self._submissions = director, grader, submissions
        self._access, self._queue = access, ThreadQueue()

    def routes(self) -> list[BaseRoute]:
        return [Route("/team/grades", self._page), Route("/api/team/grades", self._json)]

    async def _page(self, request: Request) -> Response:
        report = await self._report(request)
        return await self._queue.run(lambda: render(request, "team_grades.html", grade=report))

    async def _json(self, request: Request) -> Response:
        return json_response(await self._report(request))

    async def _report(self, request: Request) -> dict[str, Any]:
        team = await self._access.reader(request)
        milestones, state = self._grader.milestones, self._director.scheduler.state

        def read() -> Grade:
            return grade_of(team, self._submissions.versions, milestones, self._director.grades, state)

        try:
            grade = await self._queue.run(read)
        except sqlite3.Error as error:
            reason = "Your grades cannot be read now. Nothing is lost."
            raise HTTPException(503, reason, {"Retry-After": "5"}) from error
        marks = [
            {**mark.as_json(), "matches": [one and _match(one, mark.milestone) for one in mark.matches]}
            for mark in grade.marks
        ]
        return {
            **grade.as_json(),
            "marks": marks,
            "milestones": [described(milestone) for milestone in milestones],
            "place": self._grader.place_of(name_key(team)),
            "obstacle": self._grader.obstacle_for(name_key(team)),
        }


def _match(graded: GradedMatch, milestone: Milestone) -> dict[str, Any]:
    show = shown_of(graded, milestone)
    match_id = None if show == "results" else graded.match
    return {"id": match_id, "result": graded.result, "fault": graded.fault, "show": show}
