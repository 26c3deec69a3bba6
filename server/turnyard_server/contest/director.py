"""Keeps a running server in step with its data folder."""

import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

import structlog
import trio

from turnyard_protocol.errors import Code, PeerError
from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput
from turnyard_rules.match.events import Stake
from turnyard_runtime.retry import retry
from turnyard_runtime.tasks import open_tasks
from turnyard_server.contest.actions import pair_next_rounds
from turnyard_server.contest.decisions import CheckIn, Verdict
from turnyard_server.contest.fixture_queue import Contenders, Key, Series, key_of
from turnyard_server.contest.fixture_settings import tournament_plan
from turnyard_server.contest.grading.grader import Grader
from turnyard_server.contest.grading.scheduler import GradingScheduler
from turnyard_server.contest.grading.store import GradeStore
from turnyard_server.contest.history import RatingEntry
from turnyard_server.contest.scheduler import BANNED, ContestScheduler
from turnyard_server.contest.state import ContestState
from turnyard_server.contest.store import LOGS_AT_ONCE, ContestStore
from turnyard_server.contest.tournaments import Fixture, Progress
from turnyard_server.contest.upload_scheduler import UploadScheduler
from turnyard_server.hosting.host import Host, MakePool
from turnyard_server.hosting.hosted_match import LocalPool
from turnyard_server.hosting.lobby import UNRATED
from turnyard_server.hosting.policy import Policy
from turnyard_server.hosting.running_match import RunningMatch
from turnyard_server.referee.clock import FairClock
from turnyard_server.store.log_folder import LogFolder
from turnyard_server.submissions.service import Submissions

POLL_S, RETRY_S_MAX = 0.25, 8.0
INDEX_PATIENCE_S = 2.0
_REVOKED = PeerError(Code.UNAUTHORISED, "The organiser has revoked this team's token")
_RUNNER_LOST = "The runner of its uploaded bots was lost"

logger = structlog.get_logger()


class Director:
    """Runs a contest on a server: indexes finished matches, and passes on decisions and fixtures.

    Each of those is a task of its own. One that fails is tried again, and the matches go on meanwhile.
    """

    def __init__(
        self,
        policy: Policy,
        logs: LogFolder,
        clock: FairClock,
        store: ContestStore,
        submissions: Submissions | None = None,
        pool: MakePool = LocalPool,
        grader: Grader | None = None,
    ) -> None:
        self._store = store
        self.grades, self.grader = GradeStore(store.accounts.database), grader
        self.scheduler: ContestScheduler
        if submissions and grader:
            self.scheduler = GradingScheduler(policy, logs, self._replay, clock, submissions, grader)
        elif submissions:
            self.scheduler = UploadScheduler(policy, logs, self._replay, clock, submissions)
        else:
            self.scheduler = ContestScheduler(policy, logs, self._replay)
        self.host = Host(policy, logs, clock, self.scheduler, pool)
        self.index = store.index
        self._finished: list[str] = []
        self._next_indexing = trio.Event()  # Set once the matches that are now in `_finished` are indexed.
        self._awaited: trio.Event | None = None  # The same for the last match that has ended.
        self._indexed: ContestState | None = None  # None until the index has caught up with the logs.
        self._planned: ContestState | None = None
        self._index_is_newer = False  # Than the plan.
        self._caught_up = False
        # The store's disk has threads of its own, so no turn and no map queues behind the index.
        self._disk = store.logs.disk
        self._troubles: set[str] = set()

    @property
    def trouble(self) -> str | None:
        """What is failing at present, if anything."""
        return min(self._troubles, default=None)

    async def start(self, nursery: trio.Nursery) -> None:
        """Start the host and then this, each in the nursery."""
        self.host.wall_clock.note_end(await self._disk.offload("bulk", self._store.last_end_ms))
        await nursery.start(self.host.run)
        await nursery.start(self.run)

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Report ready once pauses and bans are in force. Fixtures wait for the index to catch up."""
        self.host.observers.append(self._observe)
        await self._heed_decisions()
        self.scheduler.fixtures.expect(self.scheduler.state)
        task_status.started()
        async with open_tasks() as nursery:
            nursery.start_soon(self._repeat, self._heed_decisions, "the decisions cannot be read or recorded")
            nursery.start_soon(self._repeat, self._keep_index, "the index fails, so the standings are behind")
            nursery.start_soon(self._repeat, self._plan, "the fixtures cannot be planned")
            if self.grader:
                nursery.start_soon(self.grader.run, lambda: self.scheduler.state)

    def map_comes_again(self, game: str, match_id: str, stake: Stake | None) -> bool:
        """Say whether a match that is running or still to come may be played on this match's map."""
        return self.host.uses_stock_maps(game) or self.scheduler.needs_map_of(
            game, match_id, stake or UNRATED
        )

    async def await_index(self) -> None:
        """Wait, though not for long, until the index has every match whose result a bot has been told."""
        if self._awaited is not None:
            with trio.move_on_after(INDEX_PATIENCE_S):
                await self._awaited.wait()

    def _observe(self, match: RunningMatch) -> None:
        if match.outcome is not None:
            self._finished.append(match.id)
            self._awaited = self._next_indexing

    async def _replay(self, match_id: str) -> None:
        """Void a match whose runner was lost. Until that is on disk, its seats must not give up."""
        record = partial(self._store.decisions.record, [Verdict(type="replay", match=match_id)], _RUNNER_LOST)

        def report(error: sqlite3.Error) -> None:
            logger.error("a lost runner's match cannot be voided yet", match=match_id, cause=str(error))

        with suppress(BadInput):  # It was ordered before the server last stopped.
            attempt = partial(self._disk.offload, "accounts", record)
            await retry(attempt, sqlite3.Error, report, pause_s=POLL_S, pause_s_max=RETRY_S_MAX)

    async def _heed_decisions(self) -> None:
        state = await self._disk.offload("accounts", self._store.decisions.state)
        for decision in state.decisions[len(self.scheduler.state.decisions) :] if self._caught_up else ():
            logger.info("decision", decision=decision.action.type, subject=decision.subject)
        self.scheduler.follow(state)
        self.host.send_away(state.banned, BANNED)
        if self.host.lobby.waiting:
            self.host.send_away(await self._disk.offload("accounts", self._store.accounts.revoked), _REVOKED)
        if check_ins := self._check_ins(state):
            with suppress(BadInput):  # The organiser has just closed the check-in.
                await self._disk.offload("accounts", partial(self._store.decisions.record, check_ins))

    def _check_ins(self, state: ContestState) -> list[CheckIn]:
        check_ins = []
        for tournament in (one for one in state.tournaments.values() if one.checking_in):
            invited, present = (
                tournament.opening.invited,
                self.scheduler.teams_present(tournament.opening.game),
            )
            teams = present.keys() - state.banned - set(map(name_key, tournament.checked_in))
            if invited is not None:
                teams &= set(map(name_key, invited))
            check_ins += [CheckIn(tournament=tournament.name, team=present[team]) for team in sorted(teams)]
        return check_ins

    async def _keep_index(self) -> None:
        state, indexed, self._indexed = self.scheduler.state, self._indexed, None  # A failure starts over.
        if indexed is None or self.index.damaged:
            self._finished.clear()
            await self._add_to_index(await self._disk.offload("bulk", self._store.unindexed))
            self._caught_up = True
        finished, self._finished = self._finished, []
        indexing, self._next_indexing = self._next_indexing, trio.Event()
        if finished or indexed is not state:
            try:
                teams = await self._add_to_index(finished)
            finally:
                indexing.set()
            self._index_is_newer = True
            # A match that was voided while it ran is owed again only now.
            self.scheduler.fixtures.stale |= not state.replayed.isdisjoint(finished)
            for game in self.host.policy.plans:
                read = partial(self._latest_ratings, game, teams if indexed is state else None)
                self.scheduler.note_ratings(game, await self._disk.offload("bulk", read))
        self._indexed = state

    async def _add_to_index(self, matches: Sequence[str]) -> set[str]:
        """Return the teams that played in them."""
        teams: set[str] = set()
        for first in range(0, len(matches) or 1, LOGS_AT_ONCE):  # Even none brings in the decisions.
            work = partial(self._store.add_to_index, matches[first : first + LOGS_AT_ONCE])
            for record in await self._disk.offload("bulk", work):
                teams.update(map(name_key, record.names))
                self.host.wall_clock.note_end(record.ended_at_ms)
        return teams

    def _latest_ratings(self, game: str, teams: set[str] | None) -> dict[str, RatingEntry]:
        with self._store.index.ladder(game) as ladder:
            steps = ladder.everyone() if teams is None else filter(None, map(ladder.latest, teams))
            return {name_key(step.name): step for step in steps}

    async def _plan(self) -> None:
        fixtures, state = self.scheduler.fixtures, self.scheduler.state
        may_pair = self._index_is_newer and fixtures.between_rounds
        if self._caught_up and (fixtures.stale or may_pair or self._planned is not state):
            self._planned, fixtures.stale, self._index_is_newer = None, False, False  # A failure starts over.
            fixtures.load(*await self._disk.offload("reading", partial(self._owed, fixtures.begun())))
            self._planned = state

    def _owed(self, begun: frozenset[Key]) -> tuple[list[Series], dict[str, str], dict[str, Contenders]]:
        """Return the open fixtures, the tournament of each match played in one, and who has rounds ahead."""
        contest = self._store.contest
        pair_next_rounds(self._store)
        tournaments = [contest.progress(name) for name in contest.state().tournaments]
        groups = [*([repeat] for repeat in contest.repeats_owed()), *map(self._fixtures_of, tournaments)]
        remaining = ([fixture for fixture in group if key_of(fixture.stake) not in begun] for group in groups)
        played = {
            record.match: one.tournament.name
            for one in tournaments
            for record in (*one.records, *one.set_aside)
        }
        contenders = {
            one.tournament.name: Contenders(one.tournament.opening.game, frozenset(map(name_key, teams)))
            for one in tournaments
            if (teams := one.contenders)
        }
        return [Series(fixtures) for fixtures in remaining if fixtures], played, contenders

    def _fixtures_of(self, progress: Progress) -> list[Fixture]:
        tournament = progress.tournament
        if not progress.pending or (current := self.host.policy.plans.get(tournament.opening.game)) is None:
            return progress.pending
        plan = tournament_plan(self._store.accounts.database, tournament.name, current)
        return [fixture._replace(plan=plan) for fixture in progress.pending]

    async def _repeat(self, step: Callable[[], Awaitable[None]], trouble: str) -> None:
        """Repeat a step for ever. While it fails, try less and less often."""

        def report(error: Exception) -> None:
            if trouble not in self._troubles:
                logger.error(trouble, cause=str(error))
                self._troubles.add(trouble)

        while True:
            await retry(step, Exception, report, pause_s=2 * POLL_S, pause_s_max=RETRY_S_MAX)
            self._troubles.discard(trouble)
            await trio.sleep(POLL_S)
