"""What every one of the organiser's pages is given: the request, the server, and ways to answer."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput, quoted
from turnyard_server.contest.director import Director
from turnyard_server.contest.frozen_export import MissingSource
from turnyard_server.contest.store import ContestStore
from turnyard_server.referee.new_match import is_grading
from turnyard_server.store.accounts import is_house
from turnyard_server.submissions.service import Submissions
from turnyard_server.web.forms import Form
from turnyard_server.web.match_list import query_number
from turnyard_server.web.notices import notices_of
from turnyard_server.web.organiser.access import HOME
from turnyard_server.web.responses import render, sentence
from turnyard_server.wording import counted

PAGE_ROWS = 50
REPORTS_KEPT = 100

Row = TypeVar("Row")

_ADVICE_FOR_A_PAGE = {
    "see `turnyard teams list`": "see the list of teams",
    "give its name on the command line": "add it as one team",
}


def url(page: str = "", **query: object) -> str:
    """Return the address of one of the organiser's pages. Names go in the query, where any text is safe."""
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return HOME + (page and f"/{page}") + (given and f"?{given}")


def problem_of(error: BadInput) -> str:
    problem = sentence(error)
    for on_a_command_line, on_a_page in _ADVICE_FOR_A_PAGE.items():
        problem = problem.replace(on_a_command_line, on_a_page)
    return problem


class Question(NamedTuple):
    """What a page asks before it acts."""

    verb: str
    subject: str
    consequence: str
    way_back: str
    takes_reason: bool = True
    grave: bool = False


@dataclass(frozen=True)
class Server:
    """The running server. Only the event loop may read its director and what `submissions` has in memory."""

    store: ContestStore
    director: Director
    submissions: Submissions | None
    reports: dict[str, str] = field(default_factory=dict)
    """What was just done, under the key that the next page's address has. So no link can dictate one."""
    missing_sources: dict[tuple[str, str], MissingSource] = field(default_factory=dict)
    """What the latest zip of frozen sources lacked, by team and game."""


@dataclass(frozen=True)
class Visit:
    """One request of the organiser's. Its page is made in a thread, so every method may block."""

    request: Request
    form: Form
    server: Server

    @property
    def store(self) -> ContestStore:
        return self.server.store

    @property
    def uploads(self) -> Submissions:
        if self.server.submissions is None:
            raise HTTPException(404, "This server takes no uploads.")
        return self.server.submissions

    @property
    def posted(self) -> bool:
        return self.request.method == "POST"

    @property
    def offset(self) -> int:
        return query_number(self.request, "offset", 0) or 0

    @property
    def reason(self) -> str | None:
        return self.typed("reason") or None

    def asked(self, name: str) -> str:
        """Read the query string."""
        return self.request.query_params.get(name, "").strip()

    def typed(self, name: str) -> str:
        """Read the form."""
        return self.form.fields.get(name, "").strip()

    def typed_lines(self, name: str) -> list[str]:
        return list(filter(None, map(str.strip, self.typed(name).splitlines())))

    def typed_number(self, name: str, label: str, low: int, high: int) -> int | None:
        if not (text := self.typed(name)):
            return None
        if not (text.isascii() and text.isdigit() and len(text) < 10 and low <= int(text) <= high):
            raise BadInput(f"“{label}” takes a whole number from {low:,} to {high:,}, not {quoted(text)}")
        return int(text)

    def team(self) -> str:
        """Return the team that the address names, as it spells itself."""
        return self.store.accounts.spellings([self.asked("team")])[0]

    def page_of(self, rows: Sequence[Row]) -> dict[str, Any]:
        """Return what a template needs to show one page of these rows."""
        return {"rows": rows[self.offset : self.offset + PAGE_ROWS], "total": len(rows)}

    def show(self, template: str, problem: BadInput | None = None, **context: Any) -> Response:
        state = self.store.decisions.state()
        return render(
            self.request,
            f"organiser_{template}.html",
            422 if problem else 200,
            visit=self,
            problem=problem and problem_of(problem),
            report=self.server.reports.pop(self.asked("done"), None),
            state=state,
            notices=notices_of(state),
            page_rows=PAGE_ROWS,
            url=url,
            counted=counted,
            is_grading=is_grading,
            is_house=is_house,
            name_key=name_key,
            **context,
        )

    def done(self, report: str, address: str) -> Response:
        """Go on to a page that says what was done. Reloading that one does nothing again."""
        reports, key = self.server.reports, secrets.token_hex(4)
        if len(reports) >= REPORTS_KEPT:
            del reports[next(iter(reports))]
        reports[key] = report
        return RedirectResponse(f"{address}{'&' if '?' in address else '?'}done={key}", 303)

    def submit(self, template: str, act: Callable[[], Response], **context: Any) -> Response:
        """Show a form, or act on it. If that fails, show it again with the problem and what was typed."""
        try:
            if self.posted:
                return act()
        except BadInput as problem:
            return self.show(template, problem, **context)
        return self.show(template, **context)

    def confirm(
        self, question: Question, act: Callable[[], str], template: str = "question", **context: Any
    ) -> Response:
        """Ask first, and then act. `act` returns a report of what it did."""
        return self.submit(
            template, lambda: self.done(act(), question.way_back), question=question, **context
        )
