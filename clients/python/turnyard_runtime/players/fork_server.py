"""Starts Python bots as forks of a process that has imported Turnyard's client, which saves them 0.3 s.

It works on Linux alone: Windows cannot fork, and macOS's own libraries do not survive it.
"""

import ast
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import warnings
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import trio

from turnyard_protocol.connection import LineBuffer
from turnyard_runtime.players.process_tree import ProcessTree, new_marker

if sys.platform != "win32":
    from turnyard_runtime.players.watchdog import MARKER, watchdog_of

assert sys.platform == "linux"

REPORT_BYTES_MAX = 100


class ForkServer:
    """Our end of `turnyard_client.preloaded`, which starts with the first bot and ends with this object."""

    def __init__(self, game: str, *modules: str) -> None:
        """Beside the client and the game, it imports the `modules`."""
        self._game, self._modules = game, modules

    async def start(self, command: Sequence[str] | str, folder: Path | None) -> ProcessTree:
        """Like `ProcessTree.start`, to which it leaves any command that a fork might run differently."""
        place = Path.cwd() / (folder or "")
        if not isinstance(command, str) and _suits_a_fork(command, place):
            marker = new_marker()
            watchdog_of(os.getpid()).watch(marker)
            with trio.CancelScope(shield=True):  # Never lose track of a process that has started.
                if process := await self._fork(marker, place, command):
                    return ProcessTree(process, marker)
            watchdog_of(os.getpid()).forget(marker)
        return await ProcessTree.start(command, folder)

    async def _fork(self, marker: str, folder: Path, command: Sequence[str]) -> "ForkedProcess | None":
        """Return None if the server fails to, as when it has been killed."""
        their_input, our_input = os.pipe()
        our_outputs, their_outputs = zip(os.pipe(), os.pipe(), os.pipe(), strict=True)
        theirs = (their_input, *their_outputs)
        streams = list(map(trio.lowlevel.FdStream, (our_input, *our_outputs)))
        with suppress(OSError):
            socket.send_fds(self._requests, [json.dumps([marker, str(folder), command]).encode()], theirs)
        for descriptor in theirs:
            os.close(descriptor)
        if await (process := ForkedProcess(command, *streams)).has_started():
            return process
        for stream in streams:
            stream.close()
        return None

    @cached_property
    def _requests(self) -> socket.socket:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            # Python sets up its three streams once, and does it for a socket as for the bots' pipes.
            server = subprocess.Popen(
                [sys.executable, "-P", "-m", "turnyard_client.preloaded", self._game, MARKER, *self._modules],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=theirs.fileno(),
                env=os.environ | {MARKER: new_marker()},
                start_new_session=True,
            )
        weakref.finalize(self, _stop, server, ours)
        return ours


class ForkedProcess:
    """Stands in for a `trio.Process`. It is the server's child, so we learn of its end through `report`."""

    pid: int

    def __init__(self, args: Sequence[str], *streams: trio.lowlevel.FdStream) -> None:
        self.args = args
        self.stdin, self.stdout, self.stderr, self._report = streams
        self.returncode: int | None = None
        self._lines, self._waiting = LineBuffer(REPORT_BYTES_MAX), trio.Lock()

    async def has_started(self) -> bool:
        if (pid := await self._read_report(b"pid")) is not None:
            self.pid = pid
        return pid is not None

    async def wait(self) -> int:
        async with self._waiting:
            if self.returncode is None:
                status = await self._read_report(b"status")
                self._report.close()
                self.returncode = -signal.SIGKILL if status is None else status  # The server was killed.
        return self.returncode

    async def _read_report(self, expected: bytes) -> int | None:
        while (line := self._lines.next_line()) is None:
            if not (data := await self._report.receive_some()):
                return None
            self._lines.feed(data)
        word, number = line.split()
        return int(number) if word == expected else None


def _stop(server: "subprocess.Popen[bytes]", requests: socket.socket) -> None:
    requests.close()
    server.kill()
    server.wait()


def _suits_a_fork(command: Sequence[str], folder: Path) -> bool:
    """Say whether the command is `python FILE.py ...`, with our Python, on a file that needs the client."""
    if len(command) < 2 or command[1].startswith("-") or not command[1].endswith(".py"):
        return False
    found = shutil.which(folder / command[0] if os.sep in command[0] else command[0])
    ours = Path(sys.executable)
    # Virtual environments share one program, and are told apart by its folder.
    is_ours = found is not None and ours.samefile(found) and ours.parent.samefile(Path(found).parent)
    return is_ours and _imports_turnyard_first(folder / command[1])


@lru_cache
def _imports_turnyard_first(file: Path) -> bool:
    """A statement before that import might set a variable or a path, which a loaded NumPy would not heed."""
    try:
        with warnings.catch_warnings(action="ignore"):  # The bot shows its own when it runs.
            statements = ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    for statement in statements:
        match statement:
            case ast.ImportFrom(module=str(name)) | ast.Import(names=[ast.alias(name=name), *_]):
                if name.startswith("turnyard_"):
                    return True
            case ast.Expr(value=ast.Constant()):  # A docstring.
                pass
            case _:
                break
    return False
