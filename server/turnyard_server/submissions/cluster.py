"""Runners on the workers of a Dask cluster, which may join and leave, and share no disk with the server."""

import secrets
import socket
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import distributed
import structlog
import trio

from turnyard_rules.errors import BadInput, Unreachable, WorkerLost
from turnyard_rules.match.creation import MatchPlan
from turnyard_runtime.retry import retry
from turnyard_runtime.tasks import open_tasks
from turnyard_server.lab.dask_client import dask_client
from turnyard_server.submissions.building import Build
from turnyard_server.submissions.jobs import ServerAddress
from turnyard_server.submissions.languages import Toolchain
from turnyard_server.submissions.runner_pool import RunnerPool
from turnyard_server.submissions.runners import LocalRunner, MatchJob, Runner
from turnyard_server.submissions.sandbox import Sandbox

POLL_S, CLOSE_S = 0.5, 3.0
CANCEL_CHECK_S = 0.1
INSPECT_S, INSPECT_AGAIN_S = 120.0, 60.0

Value = TypeVar("Value")

dask: Any = distributed  # Its annotations are too sparse for a strict check.
logger = structlog.get_logger()


class _Machine(NamedTuple):
    """What a worker reports of itself."""

    host: str
    cores: Sequence[int]
    toolchains: Sequence[Toolchain]


class WorkerRunner(Runner):
    """One Dask worker. Each job is a task that only this worker may run, and fails if the worker leaves."""

    def __init__(self, client: Any, address: str, sandbox: Sandbox) -> None:
        self.name = address
        self.host: str | None = None
        self.left = False
        self._client, self._sandbox = client, sandbox
        self._waits: set[trio.Event] = set()

    async def inspect(self, server: ServerAddress) -> _Machine:
        with trio.move_on_after(INSPECT_S):
            return await self._call(_inspect, version("turnyard"), server)
        raise WorkerLost(f"it did not answer within {INSPECT_S:g} s")

    async def build(self, source: bytes, plan: MatchPlan, cores: tuple[int, ...]) -> Build:
        return await self._call(LocalRunner.build, source, plan, cores)

    async def play(self, job: MatchJob, read_build: Callable[[str], bytes]) -> list[bytes]:
        builds: dict[str, bytes] = {}
        while (outputs := await self._call(_play, job, builds)) is None:
            hashes = [ticket.build_hash for ticket in job.tickets]
            builds = {one: await trio.to_thread.run_sync(read_build, one) for one in hashes}
        return outputs

    def leave(self) -> None:
        self.left = True
        for done in self._waits:
            done.set()

    async def _call(self, job: Callable[..., Awaitable[Value]], *arguments: object) -> Value:
        """Run `job(runner, *arguments)` on the worker, with its `LocalRunner`."""
        done, token = trio.Event(), trio.lowlevel.current_trio_token()

        def wake(_: object) -> None:
            with suppress(trio.RunFinishedError):
                token.run_sync_soon(done.set)

        # In one partial, since Dask looks into a task's arguments and takes our tuples for tasks.
        task = partial(_run_on_worker, self._sandbox, job, arguments)
        key = f"turnyard-{job.__name__.strip('_')}-{secrets.token_hex(12)}"
        self._waits.add(done)
        try:
            submit = partial(self._client.submit, task, key=key, workers=[self.name])
            future = await trio.to_thread.run_sync(submit)
            try:
                future.add_done_callback(wake)
                if not self.left:
                    await done.wait()
                if not future.done():
                    raise WorkerLost("its worker has left the cluster")
                value: Value = await trio.to_thread.run_sync(future.result, INSPECT_S, abandon_on_cancel=True)
                return value
            finally:
                future.release()  # Which cancels it, if it still runs.
        except ImportError as error:
            raise WorkerLost(f"it lacks {error.name}; install the server's Turnyard and game") from error
        except (Exception, CancelledError) as error:  # Dask passes on whatever went wrong, wherever it did.
            raise WorkerLost(str(error) or type(error).__name__) from error
        finally:
            self._waits.discard(done)


class ClusterRunners:
    """Keeps a pool of runners in step with a scheduler's workers, and outlasts the scheduler's restarts."""

    def __init__(
        self, address: str, sandbox: Sandbox, pool: RunnerPool, server: Callable[[], ServerAddress]
    ) -> None:
        self._address, self._sandbox, self._pool, self._server = address, sandbox, pool, server
        self._runners: dict[str, WorkerRunner] = {}

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Report ready once the scheduler has answered. Raises `Unreachable` only before that."""
        client = await self._connect()
        task_status.started()
        while True:
            await self._follow(client)
            logger.error("the scheduler is gone, so uploaded bots wait until it is back")
            client = await retry(
                self._connect, Unreachable, lambda _: None, pause_s=POLL_S, pause_s_max=CLOSE_S
            )

    async def _connect(self) -> Any:
        return await trio.to_thread.run_sync(dask_client, self._address, abandon_on_cancel=True)

    async def _follow(self, client: Any) -> None:
        """Add and remove runners until the scheduler is lost."""
        try:
            async with open_tasks() as tasks:
                while (threads := await self._threads_by_worker(client)) is not None:
                    for address in self._runners.keys() - threads.keys():
                        self._remove(address)
                    for address in threads.keys() - self._runners.keys():
                        self._runners[address] = runner = WorkerRunner(client, address, self._sandbox)
                        tasks.start_soon(self._admit, runner, threads[address])
                    await trio.sleep(POLL_S)
                for address in list(self._runners):
                    self._remove(address)
                tasks.cancel_scope.cancel()
        finally:
            with trio.CancelScope(shield=True), suppress(OSError):
                await trio.to_thread.run_sync(partial(client.close, timeout=CLOSE_S))

    async def _threads_by_worker(self, client: Any) -> Mapping[str, int] | None:
        with suppress(Exception, CancelledError):  # Dask has many ways to say that the scheduler is gone.
            threads: Mapping[str, int] = await trio.to_thread.run_sync(
                client.nthreads, abandon_on_cancel=True
            )
            return threads if client.status == "running" else None
        return None

    async def _admit(self, runner: WorkerRunner, threads: int) -> None:
        """Check a worker, again and again while it is unfit, and give it a core for each of its threads."""
        while not runner.left:
            try:
                machine = await runner.inspect(self._server())
            except WorkerLost as error:
                if not runner.left and runner.unfit != str(error):
                    runner.unfit = str(error)
                    self._pool.add(runner)
                await trio.sleep(INSPECT_AGAIN_S)
                continue
            # Workers that share a machine get different cores, as far as they go.
            taken = {core for one in self._runners.values() if one.host == machine.host for core in one.cores}
            runner.cores = sorted(machine.cores, key=taken.__contains__)[:threads]
            runner.host, runner.toolchains, runner.unfit = machine.host, machine.toolchains, None
            if taken.intersection(runner.cores):
                logger.warning("a machine's workers have more threads than it has cores", runner=runner.name)
            if not runner.left:
                self._pool.add(runner)
            return

    def _remove(self, address: str) -> None:
        runner = self._runners.pop(address)
        runner.leave()
        self._pool.remove(runner)


# The rest runs on a worker.


def _run_on_worker(
    sandbox: Sandbox, job: Callable[..., Awaitable[Value]], arguments: Sequence[object]
) -> Value:
    """Dask cannot interrupt a task, so it looks out for its own cancellation."""
    worker = dask.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    dask.secede()  # The server has counted its cores, and a build must not wait for a match's thread.
    folder = Path(worker.local_directory, "turnyard")

    async def run() -> Value:
        values: list[Value] = []
        async with open_tasks() as tasks:
            tasks.start_soon(stop_once_cancelled, tasks.cancel_scope)
            values.append(await job(LocalRunner(worker.address, sandbox, folder), *arguments))
            tasks.cancel_scope.cancel()
        if not values:  # Raised out here, since Dask cannot pickle an error that has trio's in its context.
            raise WorkerLost("its worker is stopping")
        return values[0]

    async def stop_once_cancelled(scope: trio.CancelScope) -> None:
        while task.state != "cancelled" and worker.status.name not in ("closing", "closed"):
            await trio.sleep(CANCEL_CHECK_S)
        scope.cancel()

    return trio.run(run)


async def _inspect(runner: LocalRunner, server_version: str, server: ServerAddress) -> _Machine:
    if (own := version("turnyard")) != server_version:
        raise BadInput(f"it has Turnyard {own}, and the server has {server_version}")
    runner.check()
    try:
        with trio.fail_after(10):
            await trio.aclose_forcefully(await server.endpoint().dial())
    except (OSError, trio.TooSlowError) as error:
        raise Unreachable(
            f"it cannot reach the server's port for bots at {server.address}; check `host` and `public_host`"
        ) from error
    return _Machine(socket.gethostname(), runner.cores, runner.toolchains)


async def _play(runner: LocalRunner, job: MatchJob, builds: Mapping[str, bytes]) -> list[bytes] | None:
    """Return None if the builds have to be sent along."""
    if not builds and not all(ticket.build_hash in runner.builds for ticket in job.tickets):
        return None

    def read_build(build_hash: str) -> bytes:
        if build_hash not in builds:
            raise WorkerLost("a build has just left its cache")
        return builds[build_hash]

    return await runner.play(job, read_build)
