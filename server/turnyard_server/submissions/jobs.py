"""A runner's two jobs: to build an upload, and to play one seat of a match.

Each runs in a process of its own, so that what one bot writes cannot delay another's answers. The job comes
pickled from the server, which is trusted. What goes back is plain files, since a bot had a hand in them.
"""

import os
import pickle
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import trio

from turnyard_protocol.model import to_json
from turnyard_rules.errors import BadInput, WorkerLost
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.registry import load_game
from turnyard_runtime.dialling import Endpoint
from turnyard_runtime.players.child import ChildPlayer
from turnyard_runtime.players.launch import Launch, launched
from turnyard_runtime.players.player import Player
from turnyard_runtime.remote import Server, play_remote
from turnyard_runtime.signals import run
from turnyard_runtime.tasks import open_tasks
from turnyard_server.submissions.building import Program, bot_spec, build
from turnyard_server.submissions.sandbox import Sandbox, is_sandbox_failure

JOB, SOURCE, BUILD, PROGRAM, LOG, OUTPUT = (
    "job",
    "source.zip",
    "build.zip",
    "program.json",
    "log.txt",
    "output.txt",
)
HELLO_PATIENCE_S = 30.0


class BuildJob(NamedTuple):
    """Build the folder's `SOURCE` and play its trial. Leave `LOG`, and if it passed `BUILD` and `PROGRAM`."""

    plan: MatchPlan
    sandbox: Sandbox
    cores: tuple[int, ...]

    @property
    def game(self) -> str:
        return self.plan.game.name

    async def run(self, folder: Path) -> None:
        source = await trio.Path(folder / SOURCE).read_bytes()
        await trio.Path(scratch := folder / "scratch").mkdir()
        built = await build(source, self.plan, self.sandbox, scratch, cores=self.cores)
        await trio.Path(folder / LOG).write_bytes(built.log.encode(errors="replace"))
        if built.program is not None:
            await trio.Path(folder / BUILD).write_bytes(built.archive)
            await trio.Path(folder / PROGRAM).write_bytes(to_json(built.program))


class Ticket(NamedTuple):
    """All that it takes to hold one seat on a server, with the bot for it."""

    name: str
    token: str
    """Good for that seat alone."""
    program: Program
    build_hash: str


class ServerAddress(NamedTuple):
    """Where a runner connects its bots."""

    address: str
    fingerprint: str | None

    def endpoint(self) -> Endpoint:
        return Endpoint.parse(self.address, fingerprint=self.fingerprint)


class SeatJob(NamedTuple):
    """Start a bot in the sandbox, play its seat as `connect` would, and leave its `OUTPUT`."""

    game: str
    server: ServerAddress
    ticket: Ticket
    bot_folder: Path
    sandbox: Sandbox
    cores: tuple[int, ...]

    async def run(self, folder: Path) -> None:
        game, remarks = load_game(self.game), list[str]()
        spec = bot_spec(self.ticket.program, self.bot_folder, game, self.sandbox, cores=self.cores)
        started = trio.Event()
        # A seat whose connection breaks is not taken back: its match is played again.
        server = Server(
            self.server.endpoint().dial,
            self.ticket.name,
            self.ticket.token,
            0,
            on_start=lambda _: started.set(),
        )
        launch = Launch(spec, remarks.append, folder / OUTPUT)
        async with launched(game, [launch], patience_s=HELLO_PATIENCE_S) as (player,):
            _check_sandbox(player)
            try:
                await play_remote(server, game, player)
            except BadInput as error:
                if not started.is_set():
                    raise
                remarks.append(f"was disconnected: {error}")
        _check_sandbox(player)
        # The rest of the remarks only point at the output itself.
        lines = [
            remark.partition(". Its standard error")[0]
            for remark in remarks
            if not remark.startswith("printed")
        ]
        async with await trio.open_file(folder / OUTPUT, "ab") as output:
            await output.write(
                "".join(f"\n[Turnyard] The bot {line}\n" for line in lines).encode(errors="replace")
            )


def _check_sandbox(player: Player) -> None:
    """Fail the job if the bot was ended by a fault of the sandbox, so that its team is not charged."""
    if isinstance(player, ChildPlayer) and player.death and is_sandbox_failure(player.death):
        raise WorkerLost(player.death)


async def _run_until_abandoned(job: BuildJob | SeatJob, folder: Path) -> None:
    async def stop_once_input_ends(scope: trio.CancelScope) -> None:
        await trio.lowlevel.wait_readable(sys.stdin)  # The runner has closed it, or has died.
        scope.cancel()

    async with open_tasks() as nursery:
        nursery.start_soon(stop_once_input_ends, nursery.cancel_scope)
        await job.run(folder)
        nursery.cancel_scope.cancel()


def main() -> None:
    """Run the job in the folder that the first argument names, on the cores that the others do."""
    folder = Path(sys.argv[1])
    if sys.platform == "linux":  # So that it takes no time from the bots of other jobs.
        os.sched_setaffinity(0, map(int, sys.argv[2:]))
    os.dup2(2, 1)  # The runner reads only that one.
    try:
        with suppress(KeyboardInterrupt):
            run(partial(_run_until_abandoned, pickle.loads((folder / JOB).read_bytes()), folder))
            return
    except BadInput as error:
        sys.exit(str(error))
    sys.exit("it was stopped by a signal")
