"""Gathers what a team is told about its versions and its matches, for its page and the API alike."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from starlette.exceptions import HTTPException

from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput, quoted
from turnyard_rules.match.log import MatchLog
from turnyard_server.contest.deadlines import DeadlineReport, deadline_report, is_in_time
from turnyard_server.contest.director import Director
from turnyard_server.contest.freeze import Entry, entries
from turnyard_server.contest.grading.settings import Shown
from turnyard_server.contest.records import MatchRecord
from turnyard_server.contest.standings import Standing, standing_of
from turnyard_server.contest.upload_scheduler import UploadScheduler
from turnyard_server.referee.clock import unix_ms
from turnyard_server.referee.new_match import is_grading
from turnyard_server.store.summary import Query
from turnyard_server.submissions.building import Excerpt
from turnyard_server.submissions.service import Submissions
from turnyard_server.submissions.versions import BotVersion, Challenge, Status
from turnyard_server.web.limits import ThreadQueue
from turnyard_server.web.team.faults import Fault, faults_in, rejections_in

CHALLENGES_SHOWN, FAULTS_SHOWN = 10, 20
SEATS_CACHED = 10_000

Value = TypeVar("Value")


class OwnMatch(NamedTuple):
    """A finished match, from one team's seat."""

    record: MatchRecord
    seat: int
    faults: tuple[Fault, ...]
    """Only the first ones, and not every rejected order."""


class VersionReport(NamedTuple):
    game: str
    version: str
    status: Status
    submitted_ms: int
    language: str | None
    size: int
    place: int | None
    """In the queue of builds, or for the active version in the ladder's."""
    obstacle: str | None
    """Why that queue does not move for it."""
    source_sha256: str | None
    pinned: bool
    """Whether a tournament plays it, so that it cannot be deleted."""


class TeamReports:
    """Reads the database and the logs in a thread, and the queues on the event loop."""

    def __init__(self, submissions: Submissions, director: Director) -> None:
        self._submissions, self._versions, self._director = submissions, submissions.versions, director
        self._queue, self.has_grades = ThreadQueue(), director.grader is not None
        self._faults = lru_cache(SEATS_CACHED)(partial(self._read_faults, faults_in))
        self._rejections = lru_cache(SEATS_CACHED)(partial(self._read_faults, rejections_in))
        self._replays = ThreadQueue()  # Playing a long match must not hold up the other pages.

    async def version(self, team: str, game: str, version: str) -> BotVersion:
        try:
            return await self._read(lambda: self._versions.get(team, game, version))
        except BadInput:
            raise HTTPException(404, f"Your team has no version {quoted(version)}.") from None

    async def versions(self, team: str) -> list[VersionReport]:
        return [self.report(one) for one in await self._read(lambda: self._versions.of_team(team))]

    def report(self, one: BotVersion) -> VersionReport:
        scheduler, place, obstacle = self._director.scheduler, None, None
        assert isinstance(scheduler, UploadScheduler)
        if one.status == "queued":
            place, obstacle = (
                self._submissions.place_in_build_queue(one),
                self._submissions.build_obstacle(one),
            )
        elif one.status == "active" and one.game in scheduler.policy.plans:
            place, obstacle = scheduler.place_on_ladder(one.game, one.team), scheduler.obstacle_for(one)
        stored = one.game, one.version, one.status, one.submitted_ms, one.language, one.size
        pinned = (one.team, one.game, one.version) in self._submissions.pinned
        return VersionReport(*stored, place, obstacle, one.source_hash, pinned)

    def deadline(self, team: str) -> DeadlineReport | None:
        return deadline_report(self._director.scheduler.state, team)

    async def frozen(self, team: str) -> list[Entry]:
        """Return what stands for the team in each game, once its deadline has passed."""
        state = self._director.scheduler.state
        if is_in_time(state, team, unix_ms()):
            return []
        return await self._read(lambda: entries(self._versions, state, team))

    async def build_log(self, version: BotVersion) -> str:
        """Return nothing while it is queued, since the stored log is then of an earlier attempt."""
        return "" if version.status == "queued" else await self._read(lambda: self._versions.log_of(version))

    async def ratings(self, team: str, game: str, most: int) -> dict[str, Standing]:
        """Return how the team's latest versions stand on the ladder, by version."""

        def read() -> dict[str, Standing]:
            with self._director.index.ladder(game) as ladder:
                return {step.version: standing_of(step) for step in ladder.versions(name_key(team), most)}

        return await self._read(read)

    async def challenges(self, team: str) -> list[tuple[Challenge, OwnMatch | None]]:
        """Return the latest that the team has made or been given, each with its match once that has ended."""

        def read() -> list[tuple[Challenge, OwnMatch | None]]:
            latest = self._versions.challenges_of(team, CHALLENGES_SHOWN)
            return [(one, self._own_match(team, one.match or "")) for one in latest]

        return await self._read(read)

    async def matches(self, team: str, query: Query) -> tuple[list[OwnMatch], int]:
        """Return a page of the team's matches, and how many there are in all."""

        def read() -> tuple[list[OwnMatch], int]:
            records, total = self._director.index.find(query._replace(name=team))
            return [self._seen_by(team, record) for record in records], total

        return await self._read(read)

    async def match(self, team: str, match_id: str) -> OwnMatch:
        await self._director.await_index()
        own = await self._read(lambda: self._own_match(team, match_id))
        if own is None or await self.grading_shown(team, match_id) == "results":
            raise HTTPException(404, f"Your team has played no finished match {quoted(match_id, 64)}.")
        return own

    async def all_faults(self, own: OwnMatch) -> list[Fault]:
        """Add the first rejected orders to its faults."""
        rejections = await self._replays.run(partial(self._rejections, own.record.match, own.seat))
        return sorted(dict.fromkeys(own.faults + rejections), key=lambda fault: fault.turn)

    async def grading_shown(self, team: str, match_id: str) -> Shown | None:
        """Say how much the team may see of a grading match. For any other, return None."""
        if not is_grading(match_id):
            return None
        return await self._read(lambda: self._director.grades.shown(team, match_id))

    def output_path(self, own: OwnMatch) -> Path:
        return self._submissions.output_path(own.record.match, own.seat)

    async def _read(self, work: Callable[[], Value]) -> Value:
        try:
            return await self._queue.run(work)
        except sqlite3.Error as error:
            reason = "Your team's records cannot be read now. Nothing is lost."
            raise HTTPException(503, reason, {"Retry-After": "5"}) from error

    def _own_match(self, team: str, match_id: str) -> OwnMatch | None:
        record = self._director.index.record(match_id)
        return (
            self._seen_by(team, record) if record and name_key(team) in map(name_key, record.names) else None
        )

    def _seen_by(self, team: str, record: MatchRecord) -> OwnMatch:
        seat = [name_key(name) for name in record.names].index(name_key(team))
        return OwnMatch(record, seat, self._faults(record.match, seat))

    def _read_faults(
        self, find: Callable[[MatchLog, int], Iterator[Fault]], match_id: str, seat: int
    ) -> tuple[Fault, ...]:
        found: list[Fault] = []
        with suppress(BadInput):  # A log that was deleted or damaged must not take the team's page with it.
            found += islice(
                find(MatchLog(self._director.host.logs.read(match_id) or b""), seat), FAULTS_SHOWN
            )
        return tuple(found)


def output_excerpt(path: Path) -> str:
    """Return as much of a bot's output as a page shows. This blocks."""
    excerpt = Excerpt()
    with suppress(FileNotFoundError):
        excerpt.add(path.read_bytes())
    return str(excerpt)
