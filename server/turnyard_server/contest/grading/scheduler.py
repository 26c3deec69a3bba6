"""Seats grading matches, which take turns with challenges and the ladder."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

import trio

from turnyard_rules.errors import WorkerLost
from turnyard_rules.match.events import Entrant
from turnyard_server.contest.grading.grader import Attempt, Grader
from turnyard_server.contest.grading.milestones import Case
from turnyard_server.contest.scheduler import OrderReplay
from turnyard_server.contest.upload_scheduler import UploadScheduler
from turnyard_server.hosting.lobby import UNRATED, Lineup, Lobby
from turnyard_server.hosting.policy import Policy
from turnyard_server.hosting.seats import HostedSeat, HouseSeat, RunnerSeat, house_names
from turnyard_server.lab.batch.pool import cores
from turnyard_server.referee.clock import FairClock
from turnyard_server.referee.new_match import GRADING
from turnyard_server.store.log_folder import LogFolder
from turnyard_server.submissions.runner_watch import Booking
from turnyard_server.submissions.service import Submissions
from turnyard_server.submissions.versions import BotVersion


class _Begun(NamedTuple):
    attempt: Attempt
    house_bots: int


class GradingScheduler(UploadScheduler):
    """Builds and fixtures still go first. A grading match whose runner is lost has no result."""

    def __init__(
        self,
        policy: Policy,
        logs: LogFolder,
        replay: OrderReplay,
        clock: FairClock,
        submissions: Submissions,
        grader: Grader,
    ) -> None:
        super().__init__(policy, logs, replay, clock, submissions)
        self._grader = grader
        self._begun: dict[frozenset[RunnerSeat], _Begun] = {}
        self._in_turn.append(self._grading_lineup)

    @asynccontextmanager
    async def supervising(self, lineup: Lineup) -> AsyncIterator[None]:
        if (begun := self._begun.get(seats := frozenset(lineup.runner_seats))) is None:
            async with super().supervising(lineup):
                yield
            return
        spoilt = False

        async def on_lost() -> None:
            nonlocal spoilt
            spoilt = True
            await trio.lowlevel.checkpoint()

        try:
            async with self._submissions.playing(self._bookings[seats], on_lost):
                yield
            if not spoilt:
                await self._grader.record(begun.attempt, lineup.runner_seats[0].match_id)
        except Exception as error:
            if not isinstance(error, WorkerLost):  # Then the runner rests, or another takes over.
                self._grader.note_failure(begun.attempt)
            raise
        finally:
            del self._bookings[seats], self._begun[seats]
            self._grader.end(begun.attempt)

    def _grading_lineup(self, _: Lobby) -> Lineup | None:
        if self._grader.references.wants_core:
            self._holding_back = True
        elif self._submissions.has_room_for_grading:
            for attempt, version, case in self._grader.owed():
                languages = self._languages(version, case)
                if not self._runners.offers(languages):
                    continue
                if not self._has_house_cores(case):
                    break
                if self._runners.has_room(len(languages), languages):
                    return self._book_grading(attempt, version, case)
                self._holding_back = True
                break
        return None

    def _languages(self, version: BotVersion, case: Case) -> list[str | None]:
        """List one for each bot that needs a runner's cores.

        House bots run on the server's machine. If that is the runner, they must not make the team's bot late.
        """
        on_runner = case.opponent.source is not None or self._runners.is_local
        return [version.language, *[case.opponent.language] * (case.seats - 1 if on_runner else 0)]

    def _has_house_cores(self, case: Case) -> bool:
        """House bots that shared cores would be weaker, and some teams would have it easier."""
        wanted, running = case.seats - 1, sum(begun.house_bots for begun in self._begun.values())
        fits = self._runners.is_local or not running or running + wanted < cores()
        return case.opponent.source is not None or (fits and self.has_house_bots(wanted))

    def _book_grading(self, attempt: Attempt, version: BotVersion, case: Case) -> Lineup:
        game, references = version.game, self._grader.references
        names = house_names([case.opponent.kind], case.seats - 1)
        built = [references.version_of(case.opponent, name) for name in names if case.opponent.source]
        house = [] if built else [HouseSeat(name, game) for name in names]
        booked = {
            RunnerSeat(Entrant(name=one.name, version=one.version), game, self._clock, self.policy): one
            for one in (version, *built)
        }
        reservation = self._runners.reserve_match(self._languages(version, case))
        self._bookings[frozenset(booked)] = Booking(booked, reservation, archives=references.archives)
        self._begun[frozenset(booked)] = _Begun(attempt, len(house))
        self._grader.begin(attempt)
        seats: list[HostedSeat] = [*booked, *house]
        seats.insert(case.seat, seats.pop(0))
        return Lineup(seats, UNRATED, lambda: case.plan, case.seed, GRADING)
