"""`turnyard serve`."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import structlog
from cyclopts import Parameter

from turnyard_runtime.signals import ignoring_hangups, on_each_hangup, run
from turnyard_runtime.tasks import open_tasks
from turnyard_server.cli.data_folder import DataFolder
from turnyard_server.cli.flags import Flag, MatchFlags, Repeatable
from turnyard_server.config import load_config, policy_of
from turnyard_server.hosting.interpreter import Heap, tune_interpreter
from turnyard_server.hosting.logging_setup import configure_logging
from turnyard_server.hosting.policy import Policy
from turnyard_server.referee.match_options import NO_OPTIONS
from turnyard_server.service import ServerConfig, Service, running_service, server_config
from turnyard_server.wording import counted

logger = structlog.get_logger()


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ServerFlags:
    data: Path | None = None
    """The folder for logs and accounts (turnyard-data). Unfinished matches in it are resumed."""
    host: str | None = None
    """The address to listen on (127.0.0.1). 0.0.0.0 lets other machines in."""
    port: int | None = None
    """The port for bots (7400). 0 is any free one."""
    http_port: int | None = None
    """The port for the site (7401, or any free one)."""
    public_host: str | None = None
    """The name under which others reach this machine, for the join line."""
    title: str | None = None
    """The contest's name, for the site. With it, or with uploads, the site opens on a front page."""
    text: str | None = None
    """What the front page says, in Markdown."""
    text_file: Path | None = None
    """The same from a file, which you may edit while the server runs."""
    game: str | None = None
    """Host only this game."""
    seats: str | None = None
    """Start a match whenever this many teams wait (2, or what the maps are for). 2,4 or 2-10 mixes sizes."""
    maps: Path | None = None
    """Draw each map from this folder of map files."""
    gather_s: int | None = None
    """How long a bot may wait for fresh opponents while others play (30; 0 if open with one --seats)."""
    fill_after_s: int | None = None
    """Give the empty seats to house bots once a connected bot has waited this long (never)."""
    fill_with: str | None = None
    """The house bots for that, and for an upload that has no opponent yet; or none (greedy,random)."""
    processes: int | None = None
    """Referee in this many processes (on Linux one for each core, up to 8). 1 keeps all in one process."""
    closed: Flag = False
    """Admit only teams with a token from `turnyard teams`."""
    tls: Flag = False
    """Use TLS with a certificate of the server's own, whose fingerprint is in the join line."""
    tls_cert: Path | None = None
    """Use TLS with this PEM certificate chain. SIGHUP reads it again."""
    tls_key: Path | None = None
    """Its key, if that is in another file."""
    trusted_proxies: str | None = None
    """Believe the X-Forwarded headers from these addresses or networks, such as 127.0.0.1,10.0.0.0/8."""
    bot_origins: str | None = None
    """Let pages of these sites play from a browser, such as https://editor.example.org."""
    lag_cap_ms: int | None = None
    """The most network delay that is refunded in a turn (100)."""
    grace_ms: int | None = None
    """How long a resumed match waits for its bots (30000)."""
    open_board: Flag = False
    """Let everyone watch matches under fog of war, although players could then cheat."""
    board_delay_s: int | None = None
    """Let everyone watch them this long after each turn."""
    spectator_token: Annotated[str | None, Parameter(env_var="TURNYARD_SPECTATOR_TOKEN")] = None
    """Let holders of this token watch them: 16 to 128 letters, digits, - or _."""
    submissions: Flag = False
    """Let teams upload their bots, which are built and played in a sandbox. It needs Linux and bubblewrap."""
    scheduler: str | None = None
    """Take uploads, and build and play them on the workers of this Dask scheduler, such as tcp://HOST:8786."""


_NO_FLAGS = ServerFlags()


def serve(
    *,
    config: Path | None = None,
    flags: ServerFlags = _NO_FLAGS,
    limit: Repeatable = (),
    options: MatchFlags = NO_OPTIONS,
) -> None:
    """Host matches for bots that connect over TCP, until Ctrl-C.

    Example: `turnyard serve --game ants --seats 4 --host 0.0.0.0`

    Parameters
    ----------
    config
        A TOML file whose keys are these flags' names. A flag wins over its key.
    limit
        A limit as NAME=VALUE, such as connections=200 or memory_mib=512; repeatable.
    """
    with ignoring_hangups():
        settings = load_config(config, {**asdict(flags), **asdict(options)}, limit)
        server, policy = server_config(settings), policy_of(settings)
        configure_logging()
        with suppress(KeyboardInterrupt):
            run(partial(_host, server, policy, DataFolder(config=config, data=flags.data), Heap()))
    logger.info("stopped; unfinished matches resume at the next start")


async def _host(config: ServerConfig, policy: Policy, folder: DataFolder, heap: Heap) -> None:
    async with running_service(config, policy) as service, open_tasks() as nursery:
        await nursery.start(on_each_hangup, service.reload_certificate)
        print(_announcement(service, config, folder), flush=True)
        tune_interpreter()
        await heap.keep_trimming()


def _announcement(service: Service, config: ServerConfig, folder: DataFolder) -> str:
    policy = service.host.policy
    games_by_sizes: dict[str, list[str]] = {}
    for game in policy.plans:
        games_by_sizes.setdefault(", ".join(map(str, policy.sizes_for(game))), []).append(game)
    hosted = "; ".join(f"{', '.join(games)} for {sizes} seats" for sizes, games in games_by_sizes.items())
    lines = [
        f"Hosting {hosted}. Bots join with",
        "",
        f"    {service.join_line()}",
        "",
        *(
            ["or are uploaded with", "", f"    {service.joining.submit_line(service.site_url)}", ""]
            if service.submissions
            else []
        ),
        f"Site: {service.site_url}",
        f"Organiser: {service.site_url}/organiser, with a token from {folder.command('organiser', 'token')}",
        f"Logs: {config.data / 'logs'}",
    ]
    if service.host.matches:
        lines.append(f"Resumed {counted(len(service.host.matches), 'unfinished match')}.")
    if service.director.scheduler.paused:
        lines.append("The contest is paused. `turnyard contest resume` lets matches start.")
    if config.proxies:
        lines.append(f"To join through the proxy, bots give its URL in place of {service.bots}.")
        lines.append(f"It also replaces {service.site_url}, and its /connect has the lines to hand out.")
    if service.local_only and not config.proxies:
        lines.append("Only this machine can reach the server. Add --host 0.0.0.0 to let others in.")
    elif not service.local_only and service.tls is None:
        lines.append("Tokens cross the network unencrypted. Add --tls unless you trust it.")
    if service.tls and (warning := service.tls.warning()):
        lines.append(warning)
    if policy.seed is not None:
        lines.append(
            "With --seed, the first result reveals all later maps and luck. Leave it out in a contest."
        )
    return "\n".join(lines)
