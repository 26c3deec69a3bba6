"""A real server whose runner is a stand-in: it builds at once, and plays house bots in this process."""

import io
import zipfile
from contextlib import asynccontextmanager, suppress
from unittest.mock import patch

import trio
from structlog.testing import capture_logs

from tests.support.matches import quick_plan
from tests.support.players import TimedPlayer
from turnyard_protocol.limits import Limits
from turnyard_rules.errors import Refused, WorkerLost
from turnyard_rules.registry import load_game
from turnyard_runtime.remote import Server, play_remote
from turnyard_runtime.tasks import open_tasks
from turnyard_server import service
from turnyard_server.contest import director
from turnyard_server.contest.store import open_store
from turnyard_server.hosting import host
from turnyard_server.hosting.policy import Policy, SeatingPolicy
from turnyard_server.submissions import service as submissions_service
from turnyard_server.submissions.building import Build, Program
from turnyard_server.submissions.languages import Toolchain
from turnyard_server.submissions.runners import Runner
from turnyard_server.submissions.settings import SubmissionSettings

GAME = "planetwars"


def upload_of(text):
    """Zip a one-file bot. `PuppetRunner` fails the build of one whose text has the word "broken"."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("bot.py", f"# {text}\n")
    return packed.getvalue()


async def play_until_refused(*arguments):
    with suppress(Refused):
        await play_remote(*arguments)


class PuppetRunner(Runner):
    local = True
    toolchains = (Toolchain("Python", "3", ()),)

    def __init__(self, name="puppet", cores=2):
        self.name, self.cores = name, range(cores)
        self.jobs, self.think_s = [], 0.0
        self.running = {}  # The jobs, by their cancel scopes.
        self.failing_starts = 0

    def check(self):
        pass

    def lose_jobs(self):
        for scope in self.running:
            scope.cancel()

    async def build(self, source, plan, cores):
        text = zipfile.ZipFile(io.BytesIO(source)).read("bot.py").decode()
        program = None if "broken" in text else Program(command="bot", language="Python")
        return Build(program, source if program else b"", f"built {text}")

    async def play(self, job, read_build):
        self.jobs.append(job)
        if self.failing_starts:
            self.failing_starts -= 1
            raise WorkerLost("it has no disk")
        for ticket in job.tickets:
            read_build(ticket.build_hash)
        game, scope = load_game(job.game), trio.CancelScope()
        self.running[scope] = job
        try:
            async with open_tasks() as thinking:
                with scope:
                    async with open_tasks() as seats:
                        for ticket in job.tickets:
                            player = TimedPlayer(thinking, game, lambda _: self.think_s, "greedy")
                            server = Server(job.server.endpoint().dial, ticket.name, ticket.token, 0)
                            seats.start_soon(play_until_refused, server, game, player)
                thinking.cancel_scope.cancel()
        finally:
            del self.running[scope]
        if scope.cancelled_caught:
            raise WorkerLost("it was killed")
        return [f"output of {ticket.name}\n".encode() for ticket in job.tickets]


class Contest:
    def __init__(self, running, runner, nursery, data, logged):
        self.service, self.runner, self.nursery, self.data, self.logged = (
            running,
            runner,
            nursery,
            data,
            logged,
        )
        self.submissions, self.scheduler = running.submissions, running.director.scheduler

    async def upload(self, name, text="a bot"):
        """Claim the name, with the token `name * 16`, and return the version once it has been built."""

        def claim(store):
            store.accounts.admit(name, name * 16, closed=False, names_max=1000)

        await self.act(claim)
        version = await self.submissions.submit(name, GAME, upload_of(text))
        await until(lambda: all(one.number != version.number for one in self.submissions.queued))
        return self.submissions.versions.get(name, GAME, version.version)

    async def act(self, action):
        """Do something to the data folder, as an organiser's command does."""

        def act():
            with open_store(self.data, print, indexed=False) as store:
                return action(store)

        return await trio.to_thread.run_sync(act)

    async def connect(self, name, think_s=0.0):
        game = load_game(GAME)
        server = Server(self.service.bots.dial, name, name * 16, version="remote")
        return await play_remote(server, game, TimedPlayer(self.nursery, game, think_s, "greedy"))

    def records(self):
        """Return the finished matches, the earliest first."""
        index = self.service.director.index
        return sorted(map(index.record, index.ids()), key=lambda record: record.ended_at_ms)

    async def finished(self, count):
        await until(lambda: len(self.service.director.index.ids()) >= count)
        return self.records()


async def until(condition):
    while not condition():
        await trio.sleep(0.01)


@asynccontextmanager
async def taking_uploads(
    data,
    *,
    seats=2,
    cores=2,
    turns=2,
    fill=False,
    enabled=True,
    limits=None,
    closed=False,
    server=None,
    **settings,
):
    plan = quick_plan(GAME, turns).with_time(setup_ms=60_000, turn_ms=60_000)
    seating = SeatingPolicy(gather_s=30, fill_with={GAME: ("random",) if fill else ()})
    policy = Policy(
        {GAME: plan}, seats, closed=closed, heartbeats=False, seating=seating, limits=limits or Limits()
    )
    config = service.ServerConfig(
        data, submissions=SubmissionSettings(**settings) if enabled else None, **server or {}
    )
    runner = PuppetRunner(cores=cores)
    with (
        trio.fail_after(60),
        capture_logs() as logged,
        patch.object(service, "LocalRunner", lambda *_: runner),
        patch.object(director, "POLL_S", 0.02),
        patch.object(host, "SEATING_S", 0.02),
        patch.object(submissions_service, "POLL_S", 0.01),
        patch("turnyard_server.submissions.runner_pool.REST_S_MIN", 0.05),
    ):
        async with service.running_service(config, policy) as running, open_tasks() as nursery:
            yield Contest(running, runner, nursery, data, logged)
            nursery.cancel_scope.cancel()
