"""Puts a whole server together: the data folder, the port for bots and the site."""

import socket
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import structlog
import trio

from turnyard_rules.errors import BadInput, InUse, error_context, parameter
from turnyard_runtime.dialling import Endpoint
from turnyard_runtime.tasks import open_tasks
from turnyard_runtime.tokens import token_folder
from turnyard_server.config import Config
from turnyard_server.contest.director import Director
from turnyard_server.contest.grading.grader import start_grading
from turnyard_server.contest.grading.settings import MilestoneSettings
from turnyard_server.contest.store import ContestStore
from turnyard_server.hosting.admission import Admission
from turnyard_server.hosting.host import Host, MakePool
from turnyard_server.hosting.hosted_match import LocalPool
from turnyard_server.hosting.policy import Policy
from turnyard_server.hosting.processes.pool import ProcessPool
from turnyard_server.lab.batch.pool import cores
from turnyard_server.lab.dask_client import check_scheduler
from turnyard_server.net.certificates import Certificate, Tls, own_certificate
from turnyard_server.net.listening import (
    accept_bots,
    allow_many_connections,
    is_private_to_this_machine,
    open_port,
    port_of,
)
from turnyard_server.referee.clock import FairClock
from turnyard_server.store.accounts import Accounts
from turnyard_server.store.data_folder import check_data_folder
from turnyard_server.store.disk import Disk
from turnyard_server.store.files import file_errors
from turnyard_server.store.lock import locked
from turnyard_server.store.log_folder import LogFolder
from turnyard_server.submissions.jobs import ServerAddress
from turnyard_server.submissions.runners import LocalRunner
from turnyard_server.submissions.sandbox import Sandbox
from turnyard_server.submissions.service import Submissions
from turnyard_server.submissions.settings import SubmissionSettings
from turnyard_server.submissions.versions import VersionStore
from turnyard_server.web.bot_socket import bot_routes
from turnyard_server.web.http_server import serve_site
from turnyard_server.web.introduction import Introduction
from turnyard_server.web.join_line import JoinDetails
from turnyard_server.web.origins import checked_origin
from turnyard_server.web.proxies import TrustedProxies
from turnyard_server.web.site import hosted_site
from turnyard_server.web.visibility import Spectating

USUAL_HTTP_PORT = 7401
USUAL_PROCESSES_MAX = 8  # Each takes memory even while it has no match.

logger = structlog.get_logger()


@dataclass(frozen=True)
class ServerConfig:
    """Where a server keeps its data, where it listens, and who may watch. Port 0 is any free one."""

    data: Path
    host: str = "127.0.0.1"
    port: int = 0
    http_port: int | None = 0
    """None for the usual one if that is free."""
    public_host: str | None = None
    tls: bool = False
    certificate: Certificate | None = None
    spectating: Spectating = field(default_factory=Spectating)
    proxies: TrustedProxies = field(default_factory=TrustedProxies)
    submissions: SubmissionSettings | None = None
    """None takes no uploads."""
    scheduler: str | None = None
    """The Dask scheduler whose workers build and play them. None is this machine."""
    bot_origins: Sequence[str] = ()
    """The other sites whose pages may connect bots."""
    processes: int = 1
    """How many referee the matches. If that is one, it is this one."""
    milestones: Sequence[MilestoneSettings] = ()
    introduction: Introduction = field(default_factory=Introduction)


@dataclass(frozen=True)
class Service:
    """A running server, and how to reach it."""

    director: Director
    bots: Endpoint
    site_url: str
    tls: Tls | None
    local_only: bool
    submissions: Submissions | None

    @property
    def host(self) -> Host:
        return self.director.host

    @property
    def joining(self) -> JoinDetails:
        return JoinDetails(self.bots, self.host.policy, self.tls)

    def join_line(self) -> str:
        return self.joining.line()

    async def reload_certificate(self) -> None:
        """Read the certificate's files again. If that fails, it is logged and the old one stays."""
        if (tls := self.tls) is None:
            logger.info("SIGHUP changes nothing, since there is no certificate to reload")
            return
        fingerprint = tls.fingerprint
        try:
            await trio.to_thread.run_sync(tls.reload, abandon_on_cancel=True)
        except Exception as error:  # Whatever is in the files, the matches go on.
            logger.error("the certificate was not reloaded, so the old one stays in use", cause=str(error))
            return
        logger.info("certificate reloaded", expires=f"{tls.expires:%Y-%m-%d}")
        if tls.fingerprint != fingerprint:
            logger.warning("the fingerprint has changed; hand out the new line", join_line=self.join_line())


def server_config(config: Config) -> ServerConfig:
    if config.tls_key and not config.tls_cert:
        raise BadInput(f"{parameter('tls_key')} needs {parameter('tls_cert')}")
    certificate = Certificate(config.tls_cert, config.tls_key or config.tls_cert) if config.tls_cert else None
    with error_context(parameter("trusted_proxies")):
        proxies = TrustedProxies(config.trusted_proxies)
    with error_context(parameter("bot_origins")):
        bot_origins = [checked_origin(origin) for origin in config.bot_origins]
    return ServerConfig(
        config.data,
        config.host,
        config.port,
        config.http_port,
        config.public_host,
        config.tls,
        certificate,
        Spectating(config.open_board, config.board_delay_s, config.spectator_token),
        proxies,
        config.submissions,
        config.scheduler,
        bot_origins=bot_origins,
        processes=_processes(config.processes),
        milestones=config.milestones,
        introduction=Introduction(config.title, config.text, config.text_file),
    )


def _processes(asked: int | None) -> int:
    if sys.platform == "win32" and asked not in (None, 1):
        raise BadInput(f"on Windows a server is one process; leave out {parameter('processes')}")
    return asked or (min(cores(), USUAL_PROCESSES_MAX) if sys.platform == "linux" else 1)


@asynccontextmanager
async def running_service(config: ServerConfig, policy: Policy) -> AsyncIterator[Service]:
    """Yield a server that has resumed its matches and accepts bots. Leaving stops it at once, safely."""
    allow_many_connections()
    with ExitStack() as held:
        with file_errors(config.data):
            config.data.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # A new folder's name must last too, but its parent may not be ours to read.
            Disk().sync_folder(config.data.resolve().parent)
        lock = held.enter_context(locked(config.data))
        check_data_folder(config.data)
        accounts = Accounts(config.data)
        store = held.enter_context(closing(ContestStore(config.data, accounts, logger.warning)))
        certificate = config.certificate or (own_certificate(config.data) if config.tls else None)
        tls = Tls(certificate) if certificate else None

        bot_ports = await open_port(config.host, config.port)
        for listener in bot_ports:
            held.enter_context(listener.socket)
        try:
            wanted = USUAL_HTTP_PORT if config.http_port is None else config.http_port
            http_ports = await open_port(config.host, wanted, "http_port")
        except InUse:
            if config.http_port is not None:
                raise
            http_ports = await open_port(config.host, 0, "http_port")
        for listener in http_ports:
            held.enter_context(listener.socket)

        name = config.public_host or (
            socket.gethostname() if config.host in ("0.0.0.0", "::") else config.host
        )
        logs, submissions, grader = LogFolder(Disk(), config.data), None, None
        address = partial(_address_for_runners, bot_ports, name, tls)
        if config.submissions:
            versions = VersionStore(config.data, accounts.database, config.submissions)
            submissions = Submissions(versions, config.submissions, policy.plans, logs, address)
            grader = start_grading(config.milestones, policy, accounts.database, submissions, logs)
        director = Director(
            policy, logs, FairClock(), store, submissions, _pool(config, policy, lock), grader
        )
        host = director.host
        site_url = f"{'https' if tls else 'http'}://{Endpoint(name, port_of(http_ports))}"
        local_only = is_private_to_this_machine(bot_ports)
        service = Service(
            director, Endpoint(name, port_of(bot_ports)), site_url, tls, local_only, submissions
        )
        async with open_tasks() as nursery:
            if submissions:
                host.metrics.count_uploads(submissions.counts)
                await _start_runners(config, submissions, address, nursery)
            await director.start(nursery)
            serve_bot = Admission(host, accounts).serve
            nursery.start_soon(accept_bots, bot_ports, tls, serve_bot)
            bots = bot_routes(serve_bot, config.bot_origins)
            site = hosted_site(
                director,
                store,
                accounts,
                config.spectating,
                service.joining,
                submissions,
                bots,
                config.introduction,
            )
            nursery.start_soon(serve_site, site, http_ports, tls, config.proxies)
            yield service
            nursery.cancel_scope.cancel()


def _pool(config: ServerConfig, policy: Policy, lock: int) -> MakePool:
    if sys.platform != "win32" and config.processes > 1:
        from turnyard_server.hosting.processes.posix import launch

        return partial(ProcessPool, partial(launch, config.data, policy, lock), config.processes)
    return LocalPool


async def _start_runners(
    config: ServerConfig,
    submissions: Submissions,
    address: Callable[[bool], ServerAddress],
    nursery: trio.Nursery,
) -> None:
    private = [config.data, token_folder(), *([config.certificate.key] if config.certificate else [])]
    sandbox = Sandbox(submissions.settings, hidden=[path.resolve() for path in private])
    if config.scheduler is None:
        runner = LocalRunner("this machine", sandbox, config.data.resolve() / "cache")
        with error_context(parameter("submissions")):
            await trio.to_thread.run_sync(runner.check)
        submissions.runners.add(runner)
    else:
        check_scheduler(config.scheduler)
        from turnyard_server.submissions.cluster import ClusterRunners

        cluster = ClusterRunners(config.scheduler, sandbox, submissions.runners, partial(address, False))
        await nursery.start(cluster.run)
    await nursery.start(submissions.run)


def _address_for_runners(
    listeners: Sequence[trio.SocketListener], public_host: str, tls: Tls | None, local: bool
) -> ServerAddress:
    own, port = listeners[0].socket.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(own, own) if local else public_host
    return ServerAddress(str(Endpoint(host, port)), tls.pin if tls else None)
