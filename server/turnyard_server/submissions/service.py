"""The uploads of a running server: takes them, has them built, and plays their seats on runners."""

import shutil
import sqlite3
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping, Sequence, Set
from contextlib import asynccontextmanager, suppress
from functools import partial
from math import inf
from pathlib import Path
from typing import TypeVar

import structlog
import trio

from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput, Damaged, WorkerLost, quoted
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.log import MatchLog
from turnyard_rules.replays import Scenario
from turnyard_runtime.players.launch import house_bot, house_bot_names
from turnyard_runtime.tasks import open_tasks
from turnyard_server.hosting.metrics import UploadCounts
from turnyard_server.referee.clock import unix_ms
from turnyard_server.store.accounts import HOUSE_PREFIX, is_house
from turnyard_server.store.disk import Disk
from turnyard_server.store.journal import notes_anchor
from turnyard_server.store.log_folder import LogFolder
from turnyard_server.store.notes import companion_path
from turnyard_server.submissions.building import Build
from turnyard_server.submissions.jobs import ServerAddress, Ticket
from turnyard_server.submissions.runner_pool import Reservation, RunnerPool
from turnyard_server.submissions.runner_watch import Booking, OnLost, RunnerWatch, Silences
from turnyard_server.submissions.runners import MatchJob
from turnyard_server.submissions.settings import SubmissionSettings
from turnyard_server.submissions.versions import BotVersion, Challenge, VersionKey, VersionStore

POLL_S = 0.2
DISK_CHECK_S = 60.0
SPARE_BYTES = 512 * 2**20  # Kept free for the database and for tournaments.
BUILD_ATTEMPTS = 3

Value = TypeVar("Value")

logger = structlog.get_logger()


class Submissions:
    """Keeps in memory what the database says is active and owed, so that scheduling never waits for it.

    Every change goes through here. A runner's failure never becomes a team's: its job is done again.
    """

    _builds: trio.Nursery

    def __init__(
        self,
        versions: VersionStore,
        settings: SubmissionSettings,
        plans: Mapping[str, MatchPlan],
        logs: LogFolder,
        address: Callable[[bool], ServerAddress],
    ) -> None:
        """`address` says where a runner reaches the server, given whether it is on the same machine."""
        self.versions, self.settings, self.runners = versions, settings, RunnerPool(settings.cores)
        self.active: defaultdict[str, dict[str, BotVersion]] = defaultdict(dict)
        """By game and team."""
        self.pinned: Set[VersionKey] = frozenset()
        """The versions that tournaments play, active or not. None of them can be deleted."""
        self.pinned_versions: dict[VersionKey, BotVersion | None] = {}
        """Follows `pinned` within a moment. None stands for one that the database lacks."""
        self.queued: list[BotVersion] = []
        """The builds that are owed, in order, those under way included."""
        self.building: set[int] = set()
        """The numbers of those under way."""
        self.challenges: list[Challenge] = []
        """Those that are owed."""
        self.observers: list[Callable[[str, str, BotVersion | None], None]] = []
        """Each is told a game, a team and its active version whenever that changes."""
        self.choice_observers: list[Callable[[str], None]] = []
        """Each is told a team whenever one of its uploads, activations or builds may have ended."""
        self._logged_bytes, self._room_bytes = 0, inf  # What logs take, and what the disk would let them.
        self._plans, self._logs, self._address = plans, logs, address
        self._attempts: defaultdict[int, int] = defaultdict(int)
        self._last_build_ms: dict[str, int] = {}  # By team.
        self._silences = Silences()
        # One change at a time: unpacking takes memory, and an older reading must not replace a newer one.
        self._changing = trio.Lock()
        self._team_locks: defaultdict[str, trio.StrictFIFOLock] = defaultdict(trio.StrictFIFOLock)
        # The database has one writer. A crowd that waited for it in threads would leave none for other work.
        self._recording = trio.CapacityLimiter(1)

    @property
    def disk_obstacle(self) -> str | None:
        """Why there is no room for the logs of ladder matches and challenges, if there is none."""
        if (most := self.settings.logs_mib) and self._logged_bytes >= most * 2**20:
            return f"the logs have reached their limit of {most:,} MiB"
        return (
            "the server's disk is nearly full"
            if self._logged_bytes > self._room_bytes - SPARE_BYTES
            else None
        )

    @property
    def has_room_for_grading(self) -> bool:
        """Grades matter more than the ladder, so they go on until uploads are refused too."""
        return self._logged_bytes <= self._room_bytes - SPARE_BYTES / 2

    def output_path(self, match_id: str, seat: int) -> Path:
        """Name the file of an uploaded bot's standard error. It is for its team alone."""
        return companion_path(notes_anchor(self._logs.path, match_id), seat, "stderr.txt")

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Report ready once the active versions are known, and then start builds until cancelled."""
        await self._change(None, partial(self.versions.forget_pending, None))
        await self._measure_disk()
        async with open_tasks() as self._builds:
            self._builds.start_soon(self._watch_disk)
            task_status.started()
            while True:
                self._start_builds()
                if not self.pinned <= self.pinned_versions.keys():
                    with suppress(sqlite3.Error):  # The next round tries again.
                        await self._change(None, lambda: None)
                await trio.sleep(POLL_S)

    @asynccontextmanager
    async def choosing(self, name: str, game: str, at_ms: int) -> AsyncIterator[None]:
        """Hold up the start of a tournament while the block stores an upload or an activation.

        A team's blocks run in the order in which they began, so that no earlier choice replaces a later one.
        """
        number = await self._record(partial(self.versions.note_pending, name, game, at_ms))
        try:
            async with self._team_locks[name_key(name)]:
                yield
        finally:
            with trio.CancelScope(shield=True):
                await self._record(partial(self.versions.forget_pending, number))
            self._note_choice(name)

    async def count_upload(self, name: str) -> None:
        """Raises `Refused` beyond the team's rate."""
        await self._record(partial(self.versions.count_upload, name))

    async def _record(self, write: Callable[[], Value]) -> Value:
        return await trio.to_thread.run_sync(write, limiter=self._recording)

    async def submit(self, name: str, game: str, upload: bytes, at_ms: int | None = None) -> BotVersion:
        """Store an upload that `count_upload` has allowed. Raises `BadInput`."""
        self.check_game(game)
        version = await self._change(name, partial(self.versions.add, name, game, upload, at_ms))
        logger.info("version uploaded", name=name, game=game, version=version.version)
        return version

    async def activate(self, name: str, game: str, version: str, at_ms: int | None = None) -> BotVersion:
        return await self._change(name, partial(self.versions.activate, name, game, version, at_ms))

    async def remove(self, name: str, game: str, version: str) -> None:
        """Delete a version that is not active. One that is queued can go only while it cannot be built."""
        if (name_key(name), game, version) in self.pinned:
            raise BadInput(f"{version} is your team's version in a tournament, so it cannot be deleted")
        queued = (
            one for one in self.queued if (one.team, one.game, one.version) == (name_key(name), game, version)
        )
        stuck = any(map(self.build_obstacle, queued))
        await self._change(name, partial(self.versions.remove, name, game, version, even_queued=stuck))

    async def challenge(self, name: str, game: str, opponent: str) -> None:
        """Ask for an unrated match against another team's active version, or a house bot."""
        self.check_game(game)
        self._plans[game].game.check_seats(2)
        if name_key(name) not in self.active[game]:
            raise BadInput("a challenge is played by your active version, so upload one first")
        house_bots = house_bot_names(self._plans[game].game)
        if is_house(opponent):
            opponent = name_key(opponent)
            if house_bot(self._plans[game].game, opponent.removeprefix(HOUSE_PREFIX)) is None:
                raise BadInput(f"there is no house bot {quoted(opponent)}")
        elif (other := self.active[game].get(name_key(opponent))) and other.team != name_key(name):
            opponent = other.name
        else:
            hint = (
                f"; the house bot is {HOUSE_PREFIX}{key}" if (key := name_key(opponent)) in house_bots else ""
            )
            raise BadInput(f"no other team called {quoted(opponent)} has an active version{hint}")
        await self._change(name, partial(self.versions.challenge, name, game, opponent))

    def place_in_build_queue(self, version: BotVersion) -> int | None:
        """Return 0 while it is being built, 1 if it is next, and None if it is not queued."""
        if version.number in self.building:
            return 0
        waiting = [one.number for one in self.queued if one.number not in self.building]
        return waiting.index(version.number) + 1 if version.number in waiting else None

    def build_obstacle(self, version: BotVersion) -> str | None:
        """Say why a queued version is not built, other than that others go first."""
        if version.game not in self._plans:
            return "its game is not hosted at present"
        if version.number in self.building or self.runners.can_build(version.language):
            return None
        return self.runners.lack_of(version.language)

    def counts(self) -> UploadCounts:
        runners = self.runners.states()
        return UploadCounts(
            builds_waiting=sum(one.number not in self.building for one in self.queued),
            builds_running=len(self.building),
            challenges_owed=len(self.challenges),
            versions_active=sum(map(len, self.active.values())),
            runners=len(runners),
            runners_in_trouble=sum(runner.trouble is not None for runner in runners),
            runner_cores=sum(runner.cores for runner in runners),
            runner_cores_busy=sum(runner.busy_cores for runner in runners),
        )

    @asynccontextmanager
    async def playing(self, booking: Booking, on_lost: OnLost) -> AsyncIterator[None]:
        """Have a runner hold the seats while the block plays their match.

        The block starts once every bot is connected; if that fails, this raises `WorkerLost`. If the runner
        is lost after that, `on_lost` is awaited once, and then the seats give up.
        """
        run, started = RunnerWatch(list(booking.seats), self._silences), False
        try:
            async with open_tasks() as tasks:
                tasks.start_soon(self._run_seats, run, booking)
                await run.await_bots()
                if started := run.failure is None:
                    tasks.start_soon(run.give_up_once_lost, on_lost)
                    yield
                    await run.await_report()
                tasks.cancel_scope.cancel()
        except Exception:  # A challenge that the server cannot play is not tried for ever.
            await self._close_challenge(booking, None)
            raise
        finally:
            self.runners.release(booking.reservation, run.failure)
        self._start_builds()  # Before the next match takes the cores.
        if run.failure:
            logger.error("a runner failed", runner=booking.reservation.runner.name, cause=run.failure)
        if not started:
            raise WorkerLost(f"the bots could not be started: {run.failure}")
        self._logged_bytes += await trio.to_thread.run_sync(self._keep_outputs, run)
        if not run.spoilt:
            await self._close_challenge(booking, run.seats[0].match_id)

    async def _close_challenge(self, booking: Booking, match_id: str | None) -> None:
        if challenge := booking.challenge:
            await self._change(
                challenge.challenger, partial(self.versions.close_challenge, challenge, match_id)
            )

    async def _run_seats(self, run: RunnerWatch, booking: Booking) -> None:
        runner, cores = booking.reservation.runner, booking.reservation.cores
        by_hash = {version.build_hash: version for version in booking.seats.values()}
        tickets = [
            Ticket(version.name, seat.token, version.program, version.build_hash)
            for seat, version in booking.seats.items()
            if version.program and version.build_hash
        ]
        missing: list[BotVersion] = []

        def read_build(build_hash: str) -> bytes:
            try:
                return booking.archives.get(build_hash) or self.versions.read(by_hash[build_hash], "build")
            except (FileNotFoundError, Damaged):
                missing.append(by_hash[build_hash])
                raise

        try:
            job = MatchJob(run.seats[0].game, self._address(runner.local), tickets, cores)
            run.report(await runner.play(job, read_build))
        except Exception as error:  # Whatever failed, the match must be voided and then end.
            for version in missing:
                await self._change(version.name, partial(self.versions.rebuild, version))
            run.lose(str(error))

    def _keep_outputs(self, run: RunnerWatch) -> int:
        """Return what the match takes on disk, with its log."""
        match_id, size = run.seats[0].match_id, 0
        try:
            log = self._logs.read(match_id) or b""
            names, size = MatchLog(log).opening.names, len(log)
            for seat, output in zip(run.seats, run.outputs, strict=False):
                if output:
                    path = self.output_path(match_id, names.index(seat.entrant.name))
                    self._logs.disk.append(path, output, len(output))
                    size += len(output)
        except (OSError, BadInput) as error:
            logger.error("the bots' output cannot be kept", match=match_id, cause=str(error))
        return size

    async def _watch_disk(self) -> None:
        """Measure the logs now and then, since matches of remote bots add to them, and organisers delete."""
        while True:
            await trio.sleep(DISK_CHECK_S)
            await self._measure_disk()

    async def _measure_disk(self) -> None:
        def measure() -> tuple[int, int]:
            folders = (self._logs.path, self._logs.path.with_name("notes"))
            paths = (folder / name for folder in folders for name in Disk().names(folder))
            logged = sum(map(_size_of, paths)) if self.settings.logs_mib else 0
            return logged, shutil.disk_usage(self._logs.path.parent).free + logged

        before = self.disk_obstacle
        with suppress(OSError):
            self._logged_bytes, self._room_bytes = await trio.to_thread.run_sync(measure)
        if self.disk_obstacle and not before:
            logger.warning("uploaded bots now get no ladder matches or challenges", cause=self.disk_obstacle)

    def _start_builds(self) -> None:
        """Start what there is room for, one at a time for each team."""
        busy = {one.team for one in self.queued if one.number in self.building}
        full: set[str | None] = set()  # The languages for which no runner has room.
        for version in self.queued:
            if version.language in full or version.team in busy or version.game not in self._plans:
                continue
            if reservation := self.runners.reserve_build(version.language):
                busy.add(version.team)
                self.building.add(version.number)
                self._builds.start_soon(self._build, version, reservation)
            else:
                full.add(version.language)

    def _waiting_since_ms(self, version: BotVersion) -> int:
        """A team goes to the back after each build, so that its many uploads hold up no other."""
        return max(version.submitted_ms, self._last_build_ms.get(version.team, 0))

    async def _build(self, version: BotVersion, reservation: Reservation) -> None:
        failure = None
        try:
            try:
                source = await trio.to_thread.run_sync(self.versions.read, version, "source")
                built = await reservation.runner.build(
                    source, self._trial_plan(version.game), reservation.cores[0]
                )
            except Exception as error:  # No upload may stop the builds of others.
                failure = str(error)
                logger.error("a build could not be run", runner=reservation.runner.name, cause=failure)
                self._attempts[version.number] += 1
                if self._attempts[version.number] < BUILD_ATTEMPTS:
                    return
                built = Build(
                    None, b"", "The server could not run this build. Upload it again, or ask the organiser."
                )
            self._attempts.pop(version.number, None)
            self._last_build_ms[version.team] = unix_ms()
            await self._change(version.name, partial(self.versions.store_build, version, built))
            logger.info(
                "version built", name=version.name, version=version.version, passed=bool(built.program)
            )
        except (sqlite3.Error, OSError) as error:  # It stays queued.
            logger.error("a build cannot be stored", name=version.name, cause=(failure := str(error)))
        finally:
            self.building.discard(version.number)
            self.runners.release(reservation, failure)

    def _trial_plan(self, game: str) -> MatchPlan:
        """Leave out the server's own map, which a bot could print to its build log."""
        plan = self._plans[game]
        return MatchPlan(plan.game, Scenario(plan.scenario.settings, None), plan.time_control)

    async def _change(self, name: str | None, change: Callable[[], Value]) -> Value:
        """Make a change for a team, and read again what it may have altered. None stands for all teams."""

        def change_and_read() -> tuple[
            Value,
            Sequence[BotVersion],
            dict[VersionKey, BotVersion | None],
            list[BotVersion],
            list[Challenge],
        ]:
            keys = (key for key in self.pinned if name is None or key[0] == name_key(name))
            return (
                change(),
                self.versions.active(name),
                {key: self.versions.find(*key) for key in keys},
                sorted(self.versions.queued(), key=self._waiting_since_ms),
                self.versions.owed_challenges(),
            )

        async with self._changing:
            with trio.CancelScope(
                shield=True
            ):  # Memory must follow the database, even if the caller has gone.
                read = await trio.to_thread.run_sync(change_and_read)
                value, active, pinned, self.queued, self.challenges = read
                self.pinned_versions |= pinned
                gone = {(game, name_key(name)): None for game in self.active} if name else {}
                for (game, team), version in (gone | {(one.game, one.team): one for one in active}).items():
                    self._set_active(game, team, version)
                if name:
                    self._note_choice(name)
        return value

    def _note_choice(self, name: str) -> None:
        for observer in self.choice_observers:
            observer(name_key(name))

    def _set_active(self, game: str, team: str, version: BotVersion | None) -> None:
        if self.active[game].pop(team, None) != version:
            for observer in self.observers:
                observer(game, team, version)
        if version is not None:
            self.active[game][team] = version

    def check_game(self, game: str) -> None:
        if game not in self._plans:
            raise BadInput(f"this server hosts {', '.join(self._plans)}, and not {quoted(game)}")


def _size_of(path: Path) -> int:
    with suppress(FileNotFoundError):  # It has just been sealed.
        return path.stat().st_size
    return 0
