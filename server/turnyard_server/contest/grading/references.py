"""Builds the organiser's own bots as uploads are built. They are no team's, so they play nowhere else."""

import hashlib
import sqlite3
from contextlib import suppress

import structlog
import trio

from turnyard_rules.match.creation import MatchPlan
from turnyard_server.contest.grading.milestones import GradingPlan, Opponent
from turnyard_server.contest.grading.store import GradeStore
from turnyard_server.submissions.building import Build
from turnyard_server.submissions.runner_pool import RunnerPool
from turnyard_server.submissions.service import BUILD_ATTEMPTS
from turnyard_server.submissions.versions import BotVersion

POLL_S = 0.1

logger = structlog.get_logger()


class ReferenceBots:
    """Their builds are kept in memory, and are made again at each start."""

    def __init__(self, plan: GradingPlan, store: GradeStore, runners: RunnerPool) -> None:
        self._plan, self._store, self._runners = plan, store, runners
        self._versions: dict[Opponent, BotVersion] = {}
        self.archives: dict[str, bytes] = {}
        """By `build_hash`."""
        self.wants_core = False
        """Whether a build waits for a core."""

    def is_ready(self, opponent: Opponent) -> bool:
        return opponent.source is None or opponent in self._versions

    def version_of(self, opponent: Opponent, name: str) -> BotVersion:
        return self._versions[opponent]._replace(name=name)

    async def build(self) -> None:
        builds: dict[Opponent, Build] = {}
        for milestone in self._plan.milestones:
            case = self._plan.cases[milestone.cases[0]]
            if (source := (opponent := case.opponent).source) is None:
                continue
            if opponent not in builds:
                builds[opponent] = await self._build(source.archive, opponent.language, case.plan)
            program, archive, log = builds[opponent]
            if program is None:
                logger.error("a milestone's opponent could not be built", milestone=milestone.name, log=log)
                with suppress(sqlite3.Error):  # The server's log has it.
                    await trio.to_thread.run_sync(self._store.note_failed_build, milestone.name, log)
                continue
            build_hash = hashlib.sha256(archive).hexdigest()
            self.archives[build_hash] = archive
            self._versions[opponent] = BotVersion(
                number=0,
                name=milestone.opponent,
                game=milestone.game,
                version=source.version,
                status="ready",
                submitted_ms=0,
                language=opponent.language,
                size=len(archive),
                program=program,
                build_hash=build_hash,
            )

    async def _build(self, source: bytes, language: str | None, plan: MatchPlan) -> Build:
        for _ in range(BUILD_ATTEMPTS):
            while (reservation := self._runners.reserve_build(language)) is None:
                self.wants_core = self._runners.can_build(language)
                await trio.sleep(POLL_S)
            self.wants_core, failure = False, None
            try:
                return await reservation.runner.build(source, plan, reservation.cores[0])
            except Exception as error:  # Whatever failed, it must not stop the server.
                logger.error("a reference bot's build could not be run", cause=(failure := str(error)))
            finally:
                self._runners.release(reservation, failure)
        return Build(None, b"", f"The server could not run this build: {failure}")
