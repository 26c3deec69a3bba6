"""The deadline, its extensions, and the versions that it freezes."""

from collections import Counter

import structlog
from starlette.responses import Response, StreamingResponse

from turnyard_protocol.messages import name_key
from turnyard_server.contest.deadlines import (
    deadline_report,
    extend_deadline,
    extension_reports,
    lift_deadline,
    lift_extension,
    set_deadline,
)
from turnyard_server.contest.freeze import changed_too_late, entries, listed_names
from turnyard_server.contest.frozen_export import MissingSource, frozen_csv, pack_sources
from turnyard_server.contest.local_times import zone_names
from turnyard_server.web.organiser.visit import Question, Visit, url
from turnyard_server.web.responses import attachment

logger = structlog.get_logger()


def deadline_page(visit: Visit) -> Response:
    state, text = visit.store.decisions.state(), name_key(visit.asked("q"))
    standing = entries(visit.uploads.versions, state)
    found = [entry for entry in standing if text in name_key(entry.team)]
    found.sort(key=lambda entry: entry.status not in ("lost", "building"))  # These hold up a tournament.
    return visit.show(
        "deadline",
        deadline=deadline_report(state),
        extensions=[one for one in extension_reports(state) if text in name_key(one.team or "")],
        too_late=listed_names(changed_too_late(visit.uploads.versions, state)),
        missing=list(visit.server.missing_sources.values()),
        statuses=Counter(entry.status for entry in standing),
        **visit.page_of(found),
    )


def frozen_sheet(visit: Visit) -> Response:
    standing = entries(visit.uploads.versions, visit.store.decisions.state())
    return attachment(frozen_csv(standing), "versions.csv", "text/csv")


def frozen_sources(visit: Visit) -> Response:
    """Starlette packs each piece in a thread, once the one before has been sent.

    By then it is too late to answer with a message, so the pages say afterwards what was missing.
    """

    def note_missing(source: MissingSource) -> None:
        logger.warning("a frozen source is missing", **source._asdict())
        visit.server.missing_sources[source.team, source.game] = source

    uploads = visit.uploads.versions
    visit.server.missing_sources.clear()
    pieces = pack_sources(uploads, entries(uploads, visit.store.decisions.state()), note_missing)
    headers = {"Content-Disposition": 'attachment; filename="sources.zip"'}
    return StreamingResponse(pieces, headers=headers, media_type="application/zip")


def set_for_all(visit: Visit) -> Response:
    def act() -> str:
        when = "now" if visit.typed("now") else visit.typed("when")
        return f"The deadline is {set_deadline(visit.store, when, visit.typed('zone'), visit.reason)}."

    current = deadline_report(visit.store.decisions.state())
    consequence = (
        "From then on, no team can change its bot. A time in the past freezes each bot as it was then."
    )
    question = Question("Move" if current else "Set", "the deadline", consequence, url("deadline"))
    return visit.confirm(question, act, "set_deadline", current=current, zones=zone_names())


def lift_for_all(visit: Visit) -> Response:
    def act() -> str:
        lift_deadline(visit.store, visit.reason)
        return "There is no deadline now."

    consequence = "Every team can change its bot again, and all extensions are dropped."
    return visit.confirm(Question("Lift", "the deadline", consequence, url("deadline"), grave=True), act)


def extend(visit: Visit) -> Response:
    def act() -> str:
        own = extend_deadline(visit.store, visit.typed("team"), visit.typed("when"), None, visit.reason)
        return f"{own.team} has until {own}."

    consequence = "The team can change its bot for longer. No other team can see that."
    question = Question("Extend", "a team's deadline", consequence, url("deadline"), takes_reason=False)
    return visit.confirm(question, act, "extend", current=deadline_report(visit.store.decisions.state()))


def end_extension(visit: Visit) -> Response:
    name = visit.team()
    consequence = "It is held to the contest's deadline again, and what it has uploaded since does not count."
    subject = f"the extension of {name}"
    return visit.confirm(
        Question("Take back", subject, consequence, url("deadline"), takes_reason=False, grave=True),
        lambda: f"{lift_extension(visit.store, name)} has no extension now.",
    )
