"""Keeps track of the grading matches that a running server owes, and records how they end."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import structlog
import trio

from turnyard_rules.errors import BadInput
from turnyard_rules.match.log import MatchLog
from turnyard_runtime.retry import retry
from turnyard_runtime.tasks import open_tasks
from turnyard_server.contest.grading.grades import counting_matches, entry_of
from turnyard_server.contest.grading.milestones import Case, GradingPlan, plan_grading
from turnyard_server.contest.grading.references import ReferenceBots
from turnyard_server.contest.grading.settings import MilestoneSettings
from turnyard_server.contest.grading.store import GradedMatch, GradeStore, Result
from turnyard_server.contest.records import record_of
from turnyard_server.contest.state import ContestState
from turnyard_server.hosting.policy import Policy
from turnyard_server.store.database import Database
from turnyard_server.store.log_folder import LogFolder
from turnyard_server.submissions.service import Submissions
from turnyard_server.submissions.versions import BotVersion

POLL_S, RETRY_S_MAX = 0.2, 8.0
FAILURES_MAX = 3

Value = TypeVar("Value")

logger = structlog.get_logger()


class Attempt(NamedTuple):
    """One version's go at one case."""

    team: str
    version: str
    case_key: str


class _Owed(NamedTuple):
    version: BotVersion
    attempts: Sequence[Attempt]


class Grader:
    """The queue of grading matches: all of one version's, and then those of the team that came next.

    It mirrors the database, so that scheduling never waits for it. A new version goes to the back.
    """

    def __init__(
        self, plan: GradingPlan, store: GradeStore, submissions: Submissions, logs: LogFolder
    ) -> None:
        self.milestones, self._cases = plan
        self._game, self._runners = plan.milestones[0].game, submissions.runners
        self.references = ReferenceBots(plan, store, submissions.runners)
        self._store, self._submissions, self._logs = store, submissions, logs
        self._state = ContestState()
        self._queue: dict[str, _Owed] = {}  # By team.
        self._stale: set[str] = set()  # The teams that have to be read again.
        self._begun: set[Attempt] = set()
        self._failures: Counter[Attempt] = Counter()
        self._reading = trio.Lock()  # An older reading must not replace a newer one.
        submissions.observers.append(self._note_version)
        submissions.choice_observers.append(self._stale.add)

    async def run(self, state: Callable[[], ContestState]) -> None:
        """Build the reference bots, and follow the versions and the decisions until cancelled."""
        async with open_tasks() as tasks:
            tasks.start_soon(self.references.build)
            while True:
                if state() is not self._state:  # A match may be void, or a deadline moved.
                    self._state = state()
                    self._stale.update(self._submissions.active[self._game])
                for team in sorted(self._stale):
                    await self._update(team)
                await trio.sleep(POLL_S)

    def owed(self) -> Iterator[tuple[Attempt, BotVersion, Case]]:
        """Yield the matches that could start now, in order."""
        for version, attempts in self._queue.values():
            for attempt in attempts:
                case = self._cases[attempt.case_key]
                waits = attempt not in self._begun and self._failures[attempt] < FAILURES_MAX
                if waits and self.references.is_ready(case.opponent):
                    yield attempt, version, case

    def waiting(self) -> list[str]:
        """Return the names of the teams that are owed matches, in order."""
        return [owed.version.name for owed in self._queue.values()]

    def place_of(self, team: str) -> int | None:
        """Return 1 if the team's turn has come, and None if it is owed no match."""
        return list(self._queue).index(team) + 1 if team in self._queue else None

    def obstacle_for(self, team: str) -> str | None:
        """Say why some match of a team cannot start, other than that others go first."""
        if team not in self._queue:
            return None
        version, attempts = self._queue[team]
        if self._state.paused:
            return "the contest is paused"
        if not self._submissions.has_room_for_grading:
            return "the server's disk is nearly full"
        if not self._runners.offers([version.language]):
            return self._runners.lack_of(version.language)
        if any(self._failures[attempt] >= FAILURES_MAX for attempt in attempts):
            return "the server keeps failing to play one of its matches"
        if not all(self.references.is_ready(self._cases[one.case_key].opponent) for one in attempts):
            return "the organiser's bot has not been built"
        return None

    def begin(self, attempt: Attempt) -> None:
        self._begun.add(attempt)

    def end(self, attempt: Attempt) -> None:
        """Without a result it is owed again, once the version has been read anew: its build may be lost."""
        self._begun.discard(attempt)
        if (owed := self._queue.get(attempt.team)) and attempt in owed.attempts:
            self._queue[attempt.team] = owed._replace(attempts=())  # It keeps its place.
            self._stale.add(attempt.team)

    def note_failure(self, attempt: Attempt) -> None:
        """Learn that the server could not play it, as when the game's rules have a fault."""
        self._failures[attempt] += 1
        if self._failures[attempt] == FAILURES_MAX:
            logger.error("a grading match keeps failing, and waits for a restart", team=attempt.team)

    async def record(self, attempt: Attempt, match_id: str) -> None:
        """Store the result of a match that its runner has seen through."""
        try:
            graded = await trio.to_thread.run_sync(self._read_result, attempt, match_id)
        except (BadInput, OSError):
            graded = None
        if graded is None:
            self.note_failure(attempt)
            return
        if graded.opponent_crashed:
            logger.warning("a milestone's opponent crashed", match=match_id)
        await _patiently(partial(self._store.add, graded))
        await self._update(attempt.team)

    def _read_result(self, attempt: Attempt, match_id: str) -> GradedMatch | None:
        if (record := record_of(MatchLog(self._logs.read(match_id) or b""))) is None:
            return None
        seat = self._cases[attempt.case_key].seat
        result: Result = "won" if record.won(seat) else "drawn" if record.placings[seat] == 1 else "lost"
        return GradedMatch(
            match_id,
            *attempt,
            result,
            "crashed" if record.crashes[seat] else "missed" if record.misses[seat] else None,
            opponent_crashed=sum(record.crashes) > record.crashes[seat],
        )

    def _note_version(self, game: str, team: str, _: BotVersion | None) -> None:
        if game == self._game:
            self._queue.pop(team, None)
            self._stale.add(team)

    async def _update(self, team: str) -> None:
        async with self._reading:
            self._stale.discard(team)
            if owed := await _patiently(partial(self._read_owed, team, self._state)):
                self._queue[team] = owed
            else:
                self._queue.pop(team, None)

    def _read_owed(self, team: str, state: ContestState) -> _Owed | None:
        uploads = self._submissions.versions
        entry = entry_of(team, self._game, uploads, state)
        version = uploads.find(team, self._game, entry.version) if entry and entry.version else None
        if version is None or version.program is None or state.is_banned(team):
            return None
        done = counting_matches(self._store.of_version(team, version.version), state.void)
        attempts = [Attempt(team, version.version, key) for key in self._cases if key not in done]
        return _Owed(version, attempts) if attempts else None


def start_grading(
    wanted: Sequence[MilestoneSettings],
    policy: Policy,
    database: Database,
    submissions: Submissions,
    logs: LogFolder,
) -> Grader | None:
    """Put the config file's milestones in force, if it has any. It blocks, and raises `BadInput`."""
    if not wanted:
        return None
    store = GradeStore(database)
    plan = plan_grading(wanted, policy, submissions.settings, store.secret())
    store.set_milestones(plan.milestones)
    return Grader(plan, store, submissions, logs)


async def _patiently(work: Callable[[], Value]) -> Value:
    """Use the data folder in a thread, and wait out a full disk or a lock."""

    def report(error: Exception) -> None:
        logger.error("grading waits for the data folder", cause=str(error))

    attempt = partial(trio.to_thread.run_sync, work)
    return await retry(attempt, Exception, report, pause_s=POLL_S, pause_s_max=RETRY_S_MAX)
