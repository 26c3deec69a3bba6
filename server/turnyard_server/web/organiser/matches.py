"""Finished matches, what each bot wrote in them, and the verdicts on them."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from turnyard_rules.errors import BadInput, quoted
from turnyard_rules.match.log import MatchLog
from turnyard_server.contest.actions import (
    VerdictKind,
    consequences,
    find_match,
    find_matches,
    judge,
    round_to_judge,
)
from turnyard_server.contest.records import MatchRecord
from turnyard_server.store.summary import Query
from turnyard_server.web.match_list import query_number
from turnyard_server.web.organiser.visit import PAGE_ROWS, Question, Visit, url
from turnyard_server.web.team.faults import Fault, faults_in
from turnyard_server.web.team.reports import FAULTS_SHOWN, output_excerpt
from turnyard_server.wording import counted

_MEANINGS = {
    "void": "A void match counts for nothing. Its log is kept, and you can restore it.",
    "restore": "A restored match counts again.",
    "replay": "The old result is void for good, and the teams play again with the same seats and map.",
}
_REPORTS = {"void": "Voided", "restore": "Restored", "replay": "Ordered a replay of"}


class SeatReport(NamedTuple):
    faults: list[Fault]
    output: str


def match_list(visit: Visit) -> Response:
    """The search takes a team's name, or a match as the commands do."""
    text = visit.asked("q")
    records, total = visit.store.index.find(Query(name=text or None, offset=visit.offset, limit=PAGE_ROWS))
    if text and not total:
        try:
            records, total = [visit.store.index.record(text) or find_match(visit.store, text)], 1
        except BadInput:
            records = []
    return visit.show("matches", rows=records, total=total)


def match_page(visit: Visit) -> Response:
    record, log = _record(visit), None
    with suppress(BadInput):  # A match whose log is damaged can still be judged.
        log = MatchLog(visit.store.logs.read(record.match) or b"")
    uploads = visit.server.submissions
    seats = [
        SeatReport(
            faults=list(islice(faults_in(log, seat), FAULTS_SHOWN)) if log else [],
            output=output_excerpt(uploads.output_path(record.match, seat)) if uploads else "",
        )
        for seat in range(len(record.names))
    ]
    return visit.show("match", record=record, seats=seats, repeat=visit.store.index.repeat_of(record.match))


def output(visit: Visit) -> Response:
    match, seat = _record(visit).match, query_number(visit.request, "seat", 0) or 0
    if not (path := visit.uploads.output_path(match, seat)).is_file():
        raise HTTPException(404, "No output is kept of this seat.")
    return FileResponse(
        path, filename=f"{match}.seat{seat}.stderr.txt", media_type="application/octet-stream"
    )


def verdict(kind: VerdictKind, visit: Visit) -> Response:
    """Judge the matches that the address names, or a tournament's round."""

    def act() -> str:
        judge(visit.store, kind, records, visit.reason)
        report = f"{_REPORTS[kind]} {counted(len(records), 'match')}."
        return " ".join([report, *consequences(visit.store, records)])

    if tournament := visit.asked("tournament"):
        records = round_to_judge(visit.store, kind, tournament, query_number(visit.request, "round", 1) or 1)
        way_back = url("tournament", tournament=tournament)
    else:
        records = find_matches(visit.store, visit.request.query_params.getlist("match"))
        if not records:
            raise HTTPException(400, f"Tick the matches to {kind} first.")
        way_back = (
            url("match", match=records[0].match) if len(records) == 1 else url("matches", q=visit.asked("q"))
        )
    question = Question(
        kind.capitalize(),
        counted(len(records), "match"),
        _MEANINGS[kind],
        way_back,
        grave=kind != "restore",
    )
    return visit.confirm(question, act, "verdict", records=records)


def _record(visit: Visit) -> MatchRecord:
    if (record := visit.store.index.record(visit.asked("match"))) is None:
        raise HTTPException(404, f"There is no finished match {quoted(visit.asked('match'), 64)}.")
    return record
