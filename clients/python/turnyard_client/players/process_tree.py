"""Starts a command so that it and all its descendants can be ended. What differs by platform is here."""

import os
import secrets
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio

_MARKER = "TURNYARD_BOT"


def split_command(command: str) -> list[str]:
    """Split a command into words by this platform's quoting rules. Raises `ValueError`."""
    if sys.platform == "win32":
        from turnyard_client.players import windows

        return windows.split_command(command)
    return shlex.split(command)


def join_command(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def own_process_group() -> dict[str, Any]:
    """Return the options of `Popen` that put a process out of reach of the terminal's Ctrl-C."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


class ProcessTree:
    def __init__(self, process: trio.Process, marker: str) -> None:
        self.process = process
        self._marker = marker
        if sys.platform == "win32":
            from turnyard_client.players import windows

            self._job = windows.Job(process.pid)

    @classmethod
    async def start(cls, words: Sequence[str], folder: Path | None = None) -> "ProcessTree":
        """Start the command with all three streams piped."""
        marker = secrets.token_hex(8)
        with trio.CancelScope(shield=True):  # Never lose track of a process that has started.
            process = await trio.lowlevel.open_process(
                words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**os.environ, _MARKER: marker},
                cwd=folder,
                **own_process_group(),
            )
        return cls(process, marker)

    def kill(self) -> None:
        if sys.platform == "win32":
            self._job.terminate()
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            if sys.platform == "linux":
                self._kill_strays()

    def _kill_strays(self) -> None:
        """End descendants that left the process group. They still carry our mark in their environment."""
        mark = f"{_MARKER}={self._marker}".encode()
        with suppress(OSError):
            newest = int(Path("/proc/loadavg").read_text().split()[-1])
            oldest = self.process.pid if self.process.pid <= newest else 0  # Unless the numbers wrapped.
            for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):  # noqa: PTH208
                with suppress(OSError):
                    if pid > oldest and mark in Path(f"/proc/{pid}/environ").read_bytes():
                        os.kill(pid, 9)
