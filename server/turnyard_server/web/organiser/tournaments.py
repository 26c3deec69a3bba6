"""Opens, starts and cancels tournaments."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.responses import Response

from turnyard_protocol.limits import SEATS_MAX, SEATS_MIN
from turnyard_rules.errors import BadInput, quoted
from turnyard_server.contest.actions import (
    cancel_tournament,
    open_tournament,
    redraw_tournament,
    start_tournament,
)
from turnyard_server.contest.deadlines import deadline_report
from turnyard_server.contest.decisions import ROUNDS_MAX, Format
from turnyard_server.labels import checked_identifier
from turnyard_server.web.forms import SentFile
from turnyard_server.web.match_list import query_number
from turnyard_server.web.organiser.visit import Question, Visit, url
from turnyard_server.wording import counted, duration_text

USUAL_NO_SHOW_S, NO_SHOW_S_MAX = 120, 86_400
TOP_MAX = 100_000
FORMATS: dict[Format, str] = {"round-robin": "Round robin", "swiss": "Swiss", "knockout": "Knockout"}


def tournament_list(visit: Visit) -> Response:
    contest = visit.store.contest
    page = visit.page_of(list(reversed(contest.state().tournaments)))
    return visit.show(
        "tournaments", rows=[contest.progress(name) for name in page["rows"]], total=page["total"]
    )


def tournament_page(visit: Visit) -> Response:
    contest = visit.store.contest
    progress, void = contest.progress(visit.asked("tournament")), contest.state().void
    seconds = contest.seconds_left(progress) if progress.phase in ("check-in", "running") else None
    return visit.show(
        "tournament",
        progress=progress,
        time_left=duration_text(seconds) if seconds else None,
        finished=Counter(map(progress.round_of, progress.records)),
        void=Counter(progress.round_of(record) for record in progress.records if record.match in void),
    )


def open_check_in(visit: Visit) -> Response:
    policy, contest = visit.server.director.host.policy, visit.store.contest

    def act() -> Response:
        name, game = checked_identifier(visit.typed("name")), visit.typed("game")
        if game not in policy.plans:
            raise BadInput(f"this server does not host {quoted(game)}")
        if (format := next((one for one in FORMATS if one == visit.typed("format")), None)) is None:
            raise BadInput("choose a format")
        with _folder_of(visit.form.files) as maps:
            open_tournament(
                visit.store,
                name,
                policy.plans[game].game,
                seats=visit.typed_number("seats", "Seats", SEATS_MIN, SEATS_MAX) or policy.sizes_for(game)[0],
                no_show_s=visit.typed_number("no_show_s", "Wait", 1, NO_SHOW_S_MAX) or USUAL_NO_SHOW_S,
                rounds=visit.typed_number("rounds", "Rounds", 1, ROUNDS_MAX),
                maps=maps,
                teams=visit.typed_lines("teams"),
                top=visit.typed_number("top", "Top", 1, TOP_MAX),
                format=format,
                seeded_from=visit.typed("seeded_from") or None,
            )
        return visit.done("The check-in is open.", url("tournament", tournament=name))

    games = [(name, plan.game.title) for name, plan in policy.plans.items()]
    finished = [name for name in contest.state().tournaments if contest.progress(name).phase == "finished"]
    rankings = [("", "The ladder"), *((name, name) for name in reversed(finished))]
    return visit.submit(
        "open", act, games=games, formats=FORMATS.items(), rankings=rankings, no_show_s=USUAL_NO_SHOW_S
    )


def start(visit: Visit) -> Response:
    def act() -> str:
        everyone = bool(visit.typed("everyone"))
        notes = start_tournament(visit.store, name, everyone=everyone, without=visit.typed_lines("without"))
        return " ".join([f"Started {name}.", *notes])

    progress = visit.store.contest.progress(name := visit.asked("tournament"))
    consequence = (
        "The check-in closes for good. The teams leave the ladder until they have played their matches."
    )
    question = Question("Start", name, consequence, url("tournament", tournament=name), takes_reason=False)
    deadline = deadline_report(visit.store.decisions.state())
    return visit.confirm(question, act, "start", progress=progress, deadline=deadline)


def redraw(visit: Visit) -> Response:
    def act() -> str:
        dropped = counted(redraw_tournament(visit.store, name, number, visit.reason), "match")
        return f"The server will pair {name} again from round {number}. Set aside: {dropped}."

    name, number = visit.asked("tournament"), query_number(visit.request, "round", 1, ROUNDS_MAX) or 1
    consequence = (
        "It is paired again from the results before it, as they now stand. "
        "Its matches and all later ones stop counting, for good."
    )
    way_back = url("tournament", tournament=name)
    return visit.confirm(
        Question("Redraw", f"round {number} of {name}", consequence, way_back, grave=True), act
    )


def cancel(visit: Visit) -> Response:
    def act() -> str:
        cancel_tournament(visit.store, name, visit.reason)
        return f"Cancelled {name}."

    name = visit.store.decisions.state().tournament(visit.asked("tournament")).name
    consequence = "It ends for good. Its teams return to the ladder, and its results so far are kept."
    way_back = url("tournament", tournament=name)
    return visit.confirm(Question("Cancel the tournament", name, consequence, way_back, grave=True), act)


@contextmanager
def _folder_of(files: Sequence[SentFile]) -> Iterator[Path | None]:
    """Put uploaded maps in a folder. Taking a path would let the page read any of the server's files."""
    if not files:
        yield None
        return
    with TemporaryDirectory() as folder:
        for number, file in enumerate(sorted(files)):
            plain_name = re.sub(r"[^A-Za-z0-9._-]", "_", file.name)[-100:]
            Path(folder, f"{number:06}-{plain_name}").write_bytes(file.content)
        try:
            yield Path(folder)
        except BadInput as error:
            problem = re.sub(rf"{re.escape(folder)}.\d+-| {re.escape(folder)}(?=:)", "", str(error))
            raise BadInput(problem) from error
