"""The machines that build and play uploaded bots, and how this one does it."""

import os
import pickle
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import trio

from turnyard_rules.errors import BadInput, WorkerLost
from turnyard_rules.match.creation import MatchPlan
from turnyard_runtime.players.process_tree import ProcessTree
from turnyard_server.submissions import jobs
from turnyard_server.submissions.build_cache import cache_in
from turnyard_server.submissions.building import Build, Excerpt, Program
from turnyard_server.submissions.jobs import BuildJob, SeatJob, ServerAddress, Ticket
from turnyard_server.submissions.languages import Toolchain, installed_toolchains
from turnyard_server.submissions.sandbox import Sandbox

STOP_S = 3.0
GAMES_KEPT_READY = 8

_JOB_SCRIPT = Path(__file__).with_name("script") / "run_job.py"


class MatchJob(NamedTuple):
    """All the uploaded bots of one match, each with its cores."""

    game: str
    server: ServerAddress
    tickets: Sequence[Ticket]
    cores: Sequence[tuple[int, ...]]


class Runner(ABC):
    """A machine for builds and matches. It keeps nothing but a cache.

    A job raises `WorkerLost` if the machine fails, never for a bot's fault. Cancelling it ends its processes.
    """

    name: str
    cores: Sequence[int] = ()
    toolchains: Sequence[Toolchain] = ()
    local: bool = False
    """Whether it shares the server's machine."""
    unfit: str | None = None
    """Why it gets no jobs, such as a missing sandbox."""

    @abstractmethod
    async def build(self, source: bytes, plan: MatchPlan, cores: tuple[int, ...]) -> Build: ...

    @abstractmethod
    async def play(self, job: MatchJob, read_build: Callable[[str], bytes]) -> list[bytes]:
        """Return each bot's output. `read_build` blocks, and gives the archive that has a `build_hash`."""


class LocalRunner(Runner):
    """This machine, with its cache and its jobs' files in `folder`."""

    local = True

    def __init__(self, name: str, sandbox: Sandbox, folder: Path) -> None:
        self.name, self._sandbox, self._jobs = name, sandbox, folder / "jobs"
        self.builds = cache_in(folder / "builds")

    def check(self) -> None:
        """Find its cores and toolchains. It blocks, and raises `Unsupported` if there is no sandbox."""
        self._sandbox.check()
        if sys.platform == "linux":  # As the check has made sure.
            self.cores = sorted(os.sched_getaffinity(0))
        self.toolchains = installed_toolchains(self._sandbox)
        shutil.rmtree(self._jobs, ignore_errors=True)  # What a crash left.
        self._jobs.mkdir(parents=True, exist_ok=True)
        self.builds.clear()
        _starter_for.cache_clear()  # A worker outlasts its server, whose game may have been edited.

    async def build(self, source: bytes, plan: MatchPlan, cores: tuple[int, ...]) -> Build:
        left = await self._run(BuildJob(plan, self._sandbox, cores), {jobs.SOURCE: source})
        program = Program.model_validate_json(left[jobs.PROGRAM]) if jobs.PROGRAM in left else None
        return Build(program, left.get(jobs.BUILD, b""), left[jobs.LOG].decode())

    async def play(self, job: MatchJob, read_build: Callable[[str], bytes]) -> list[bytes]:
        outputs = [b""] * len(job.tickets)

        async def play_seat(place: int, ticket: Ticket) -> None:
            async with self.builds.holding(ticket.build_hash, read_build) as folder:
                seat = SeatJob(job.game, job.server, ticket, folder, self._sandbox, job.cores[place])
                outputs[place] = (await self._run(seat, {}))[jobs.OUTPUT]

        try:
            async with trio.open_nursery() as nursery:
                for place, ticket in enumerate(job.tickets):
                    nursery.start_soon(play_seat, place, ticket)
        except* (BadInput, OSError) as failures:
            raise WorkerLost(str(failures.exceptions[0])) from None
        return outputs

    async def _run(self, job: BuildJob | SeatJob, files: dict[str, bytes]) -> dict[str, bytes]:
        """Run a job in a new process and a new folder. Return the files that it left there."""
        folder = trio.Path(mkdtemp(dir=self._jobs))
        try:
            for name, content in {**files, jobs.JOB: pickle.dumps(job)}.items():
                await (folder / name).write_bytes(content)
            await _run_process(job.game, Path(folder), job.cores)
            results = (jobs.BUILD, jobs.PROGRAM, jobs.LOG, jobs.OUTPUT)
            return {
                path.name: await path.read_bytes() for path in await folder.iterdir() if path.name in results
            }
        finally:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(shutil.rmtree, folder, True)


@lru_cache(maxsize=GAMES_KEPT_READY)
def _starter_for(game: str) -> Callable[[Sequence[str], None], Awaitable[ProcessTree]]:
    """Jobs are forked with their imports done, since those take longer than a short match."""
    if sys.platform == "linux":
        from turnyard_runtime.players.fork_server import ForkServer

        return ForkServer(game, jobs.__name__).start
    return ProcessTree.start


async def _run_process(game: str, folder: Path, cores: Sequence[int]) -> None:
    """Raise `WorkerLost` if it fails. It stops by itself when its input closes."""
    start = _starter_for(game)  # Its fork server lasts while we hold it.
    tree = await start([sys.executable, str(_JOB_SCRIPT), str(folder), *map(str, cores)], None)
    process, errors = tree.process, Excerpt()
    assert process.stdin and process.stdout and process.stderr  # noqa: PT018
    try:
        async for data in process.stderr:
            errors.add(bytes(data))
        if await process.wait():
            raise WorkerLost(str(errors).rpartition("\n")[2] or "a job's process was killed")
    finally:
        with trio.move_on_after(STOP_S, shield=True):
            await process.stdin.aclose()
            await process.wait()
        await tree.close()
