"""One seeded contest: a ladder and a tournament, under crashes, a jumping wall clock and a restore."""

import io
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from itertools import count
from random import Random
from types import SimpleNamespace
from unittest import mock

import trio

from tests.contest.results import MARCH_MS, starting
from tests.simulation.disk import SimulatedDisk
from tests.simulation.server import DATA, SimulatedContestServer
from tests.support.matches import quick_plan
from tests.support.players import TimedPlayer
from turnyard_protocol.model import to_json
from turnyard_rules.errors import BadInput
from turnyard_rules.match.log import MatchLog
from turnyard_runtime.remote import Server, play_remote
from turnyard_runtime.tasks import open_tasks
from turnyard_server.contest.bundle import pack, unpack
from turnyard_server.contest.decisions import Pause, Verdict
from turnyard_server.contest.index import Index, IndexDamaged
from turnyard_server.hosting.policy import Policy
from turnyard_server.store.accounts import FILE_NAME
from turnyard_server.store.backup import files_of

GAME = "planetwars"


class ContestWorld:
    """Teams play on and on, each match with a new version, while the organiser interferes."""

    expected_errors = ("the index fails, so the standings are behind", "the fixtures cannot be planned")
    processes = 1
    teams = ("ada", "bob", "cy")
    think_s_max = 0.3

    def __init__(self, seed, clock):
        self.random, self.troubles, self._clock = Random(seed), [], clock
        self._wall_offset_s, self._eras = 0.0, 0
        # What must be on the disk from now on. A restore takes it back to the start of its backup.
        self._results = {team: [] for team in self.teams}
        self._decisions = 0
        self._sealed = {}

    async def run(self):
        wall = SimpleNamespace(time_ns=self._wall_ns, thread_time=time.thread_time)
        with mock.patch("turnyard_server.referee.clock.time", wall):
            async with open_tasks() as self._nursery:
                self.server = SimulatedContestServer(
                    self._nursery, self._policy(), self.random, self.processes
                )
                with closing(self.server):
                    await self._hold_contest()
                    self._check_logs()
                    self._check_tournament()
                    self._check_standings()
                    self._nursery.cancel_scope.cancel()

    async def _hold_contest(self):
        await self.server.start()
        for team in self.teams:
            self._nursery.start_soon(self._play, team)
        async with open_tasks() as troubles:
            for trouble in (self._organise, self._crash_and_restore, self._step_wall_clock):
                troubles.start_soon(trouble)
        self._decide(Pause(type="resume"))
        self._decide(*self._starting())  # In case a restore went back to before it.
        await self._until(lambda: self._progress().phase == "finished", "the tournament never ends")
        self._decide(Pause(type="pause"))
        await trio.sleep(1)
        await self._until(lambda: not self.server.host.matches, "a match never ends")
        await trio.sleep(1)
        self._progress()  # Any damage is met here, and must mend by itself.
        await self._until(self._index_is_whole, "the index never catches up")

    def _starting(self):
        return starting(self.teams, rounds=2)

    def _policy(self):
        """Each start of the server has other settings."""
        plan = quick_plan(GAME, self.random.randint(1, 3))
        plan = plan.with_time(setup_ms=500, turn_ms=self.random.randint(400, 600), on_timeout="skip")
        return Policy({GAME: plan}, seed=self.random.getrandbits(64), grace_ms=3000)

    def _wall_ns(self):
        return round((MARCH_MS / 1000 + self._clock.current_time() + self._wall_offset_s) * 1e9)

    async def _play(self, team):
        async def dial():
            await trio.lowlevel.checkpoint()
            return self.server.connect(delay_s=0.01).client

        game = self.server.policy.plans[GAME].game
        for version in count():
            server = Server(dial, team, team * 8, known_good=True, version=f"v{version}")
            era, player = (
                self._eras,
                TimedPlayer(self._nursery, game, self.random.uniform(0, self.think_s_max)),
            )
            try:
                result = await play_remote(server, game, player)
            except BadInput:
                assert era != self._eras, f"{team} was refused, though nothing was restored"
                continue
            if era == self._eras:
                self._results[team].append(result)

    async def _organise(self):
        await trio.sleep(self.random.uniform(0, 3))
        self._decide(*self._starting())
        for _ in range(self.random.randint(0, 6)):
            await trio.sleep(self.random.uniform(0, 3))
            told = [result.match for results in self._results.values() for result in results]
            kind = self.random.choice(["replay", "replay", "void", "restore", "pause", "resume"])
            if kind in ("pause", "resume"):
                self._decide(Pause(type=kind))
            elif told:
                self._decide(Verdict(type=kind, match=self.random.choice(told)))

    def _decide(self, *actions):
        with suppress(BadInput):  # It makes no sense after the earlier ones.
            self.server.store().decisions.record(actions)
            self._decisions += len(actions)
            self.troubles += [action.type for action in actions]

    async def _step_wall_clock(self):
        for _ in range(self.random.randint(0, 3)):
            await trio.sleep(self.random.uniform(0, 6))
            self._wall_offset_s += self.random.choice([-86_400, -3600, -3600, -2, 3600])
            self.troubles.append("wall clock step")

    async def _crash_and_restore(self):
        backup = None
        for _ in range(self.random.randint(1, 5)):
            await trio.sleep(self.random.uniform(0, 4))
            trouble = self.random.choice(["backup", "copied backup", "kill", "lost index", "damaged index"])
            self.troubles.append(trouble)
            if trouble.endswith("backup"):
                promised = {team: list(told) for team, told in self._results.items()}, self._decisions
                backup = await (self._back_up() if trouble == "backup" else self._copy_twice()), *promised
            elif trouble == "damaged index":
                with self.server.index._database.transaction() as sql:
                    sql.execute("UPDATE matches SET record = x'00' WHERE tournament IS NOT NULL")
            else:
                await self._restart(self.server.lose_index if trouble == "lost index" else None)
        if backup is not None:
            await trio.sleep(self.random.uniform(0, 3))
            await self._restart(lambda: self._restore(*backup))

    async def _restart(self, while_down):
        self._note_sealed_logs()
        self.server.kill()
        await trio.sleep(self.random.uniform(0.01, 1))
        if self.random.random() < 0.5:
            self.server.platter.cut_power()
        if while_down:
            while_down()
        self.server.policy = self._policy()
        await self.server.start()

    async def _back_up(self):
        files = []
        for file in files_of(SimulatedDisk(self.server.platter), DATA, self.server.accounts.database):
            files.append(file)
            await trio.sleep(self.random.uniform(0, 0.2))
        return files

    async def _copy_twice(self):
        """Back up as release 0.1 said to: the database, then every file, and later all that again."""
        copies = {}
        for _ in range(2):
            copies[FILE_NAME] = self.server.accounts.database.image()
            copies |= {
                path.relative_to(DATA).as_posix(): f.cached for path, f in self.server.platter.cached.items()
            }
            await trio.sleep(self.random.uniform(0, 3))
        return list(copies.items())

    def _restore(self, files, results, decisions):
        self.server.restore(files)
        self._results, self._decisions, self._sealed, self._eras = results, decisions, {}, self._eras + 1
        self._note_sealed_logs()
        self.troubles.append("restored")

    def _note_sealed_logs(self):
        for path, file in self.server.platter.cached.items():
            if path.suffix == ".zst":
                assert self._sealed.setdefault(path, file.cached) == file.cached, f"{path} was replaced"

    def _progress(self):
        try:
            return self.server.store().contest.progress("cup")
        except IndexDamaged:
            return SimpleNamespace(phase="unknown")

    def _index_is_whole(self):
        store = self.server.store()
        return not store.index.damaged and store.index.ids() == store.logs.match_ids()

    async def _until(self, condition, failure):
        for _ in range(300):
            if condition():
                return
            await trio.sleep(0.5)
        raise AssertionError(failure)

    def _check_logs(self):
        self._note_sealed_logs()
        assert len(self.server.store().decisions.state().decisions) >= self._decisions, "a decision is lost"
        assert not self.server.disk.names(DATA / "damaged"), "a sound log was set aside"
        for team, results in self._results.items():
            logs = [MatchLog(self.server.log_bytes(result.match)) for result in results]
            told = [(result.turns, result.scores) for result in results]
            assert [(log.outcome.turns, log.outcome.scores) for log in logs] == told, "a result was replaced"
            rated = sorted(logs, key=lambda log: (log.ended.at_ms, log.created.match))
            assert rated == logs, f"the matches of {team} are rated in another order than they were played"

    def _check_tournament(self):
        progress, state = self._progress(), self.server.store().decisions.state()
        standing = [record for record in progress.records if record.match not in state.replayed]
        assert sorted(record.stake.fixture for record in standing) == [
            one.number for one in progress.fixtures
        ], "a fixture has no result, or two"
        counted = Counter(name for one in standing if one.match not in state.void for name in one.names)
        assert {row.team: row.matches for row in progress.standings if row.matches} == counted
        rounds, maps = defaultdict(set), {one.number: one.map_number for one in progress.fixtures}
        for record in progress.records:
            created = MatchLog(self.server.log_bytes(record.match)).created
            rounds[maps[record.stake.fixture]].add(
                to_json([created.map, created.settings, created.time_control])
            )
        assert all(len(starts) == 1 for starts in rounds.values()), "a round was played under two settings"

    def _check_standings(self):
        def tables(contest):
            return contest.standings(GAME, None, None), contest.standings(None, "cup", None)

        live = self.server.store()
        rebuilt = self.server.store(Index())
        bundled, *_, unfounded = unpack(io.BytesIO(b"".join(pack(live, lambda _: False))))
        with closing(rebuilt.index), closing(bundled.index):
            assert not unfounded, "a pairing does not follow from the results before it"
            rebuilt.rebuild()
            assert tables(live.contest) == tables(rebuilt.contest) == tables(bundled), "the standings differ"


class ContestInProcesses(ContestWorld):
    """The same with match processes, some of which die while they write."""

    expected_errors = (*ContestWorld.expected_errors, "a match process has died")
    processes = 2

    async def _hold_contest(self):
        self.server.process_lifetimes += [self.random.randint(0, 100) for _ in range(4)]
        await super()._hold_contest()
