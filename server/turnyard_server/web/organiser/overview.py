"""The overview, the queue with its runners, and pausing."""

import shutil
from collections.abc import Iterator

from starlette.responses import Response
from trio import from_thread

from turnyard_server.contest.deadlines import deadline_report
from turnyard_server.contest.decisions import Pause
from turnyard_server.contest.freeze import listed_names
from turnyard_server.contest.local_times import time_text
from turnyard_server.contest.tournaments import Progress
from turnyard_server.referee.clock import unix_ms
from turnyard_server.store.summary import Query
from turnyard_server.web.organiser.status import Status, status_of, teams_with_a_bot
from turnyard_server.web.organiser.visit import Question, Visit, url
from turnyard_server.wording import counted, duration_text

DECISIONS_SHOWN = 8
LOW_DISK_BYTES = 2 * 2**30
LONG_WAIT_S = 15 * 60


def overview(visit: Visit) -> Response:
    store, submissions = visit.store, visit.server.submissions
    status = from_thread.run_sync(status_of, visit.server)
    free_bytes = shutil.disk_usage(store.logs.path.parent).free
    return visit.show(
        "overview",
        status=status,
        troubles=[*status.troubles, *_warnings(visit, status, free_bytes)],
        free_bytes=free_bytes,
        deadline=deadline_report(store.decisions.state()) if submissions else None,
        teams=len(store.accounts.teams()),
        with_a_bot=len(from_thread.run_sync(teams_with_a_bot, submissions)) if submissions else None,
        finished=store.index.find(Query(limit=0))[1],
        progresses=_under_way(visit),
        time_text=time_text,
        decisions=store.decisions.state().by_organiser[::-1][:DECISIONS_SHOWN],
    )


def queue(visit: Visit) -> Response:
    return visit.show(
        "queue",
        status=from_thread.run_sync(status_of, visit.server),
        progresses=[progress for progress in _under_way(visit) if progress.phase == "running"],
        repeats=visit.store.contest.repeats_owed(),
    )


def pause(visit: Visit) -> Response:
    def act() -> str:
        visit.store.decisions.record([Pause(type="pause")], visit.reason)
        return "Paused. Running matches finish."

    consequence = "No new match starts. Running matches finish, and bots keep waiting."
    return visit.confirm(Question("Pause", "the contest", consequence, url()), act)


def resume(visit: Visit) -> Response:
    def act() -> str:
        visit.store.decisions.record([Pause(type="resume")], visit.reason)
        return "Resumed."

    return visit.confirm(Question("Resume", "the contest", "Matches start again.", url()), act)


def _under_way(visit: Visit) -> list[Progress]:
    contest = visit.store.contest
    progresses = map(contest.progress, contest.state().tournaments)
    return [progress for progress in progresses if progress.phase in ("check-in", "running")]


def _warnings(visit: Visit, status: Status, free_bytes: int) -> Iterator[str]:
    if visit.server.director.grader:
        for milestone in visit.server.director.grades.failed_builds():
            yield f"The opponent of “{milestone}” could not be built. Its log is under Grades."
    if teams := [team for team, _ in list(visit.server.missing_sources)]:
        yield f"The latest zip lacks the source of {listed_names(teams)}. The cause is under Deadline."
    if free_bytes < LOW_DISK_BYTES:
        yield f"The disk has only {free_bytes // 2**20:,} MiB left."
    waiting_since_ms = [build.version.submitted_ms for build in status.builds if not build.under_way]
    if waiting_since_ms and (waited_s := (unix_ms() - min(waiting_since_ms)) / 1000) > LONG_WAIT_S:
        builds = counted(len(waiting_since_ms), "build")
        yield f"The queue has {builds}, and the oldest was uploaded {duration_text(waited_s)} ago."
