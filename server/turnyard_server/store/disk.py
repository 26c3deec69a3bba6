"""The few things that the server asks of a disk. The simulation supplies one that forgets and fails."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar

import trio

from turnyard_server.store.notes import append_to_file

Value = TypeVar("Value")
Lane: TypeAlias = Literal["sync", "bulk", "accounts", "rejoining", "reading"]

# No turn's sync queues behind a map being made or a log being sealed, and neither behind strangers.
_THREADS: dict[Lane, int] = {"sync": 32, "bulk": 1, "accounts": 1, "rejoining": 1, "reading": 1}


class Disk:
    """Every method blocks, so call them through `offload`. Nothing lasts until it is synced."""

    def __init__(self) -> None:
        self._lanes = {lane: trio.CapacityLimiter(threads) for lane, threads in _THREADS.items()}

    async def offload(self, lane: Lane, work: Callable[[], Value]) -> Value:
        return await trio.to_thread.run_sync(work, limiter=self._lanes[lane])

    def write(self, path: Path, offset: int, data: bytes, *, cut: bool = False) -> None:
        """Put `data` at `offset`, creating the file if need be, and sync it. `cut` drops all that follows."""
        # As few system calls as can be: after each, this thread takes the interpreter from the event loop.
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o644)
        try:
            while data:
                written = _write_at(descriptor, data, offset)
                data, offset = data[written:], offset + written
            if cut:
                os.ftruncate(descriptor, offset)  # Only now, so that writing a line again never loses it.
            _sync(descriptor)
        finally:
            os.close(descriptor)

    def append(self, path: Path, data: bytes, bytes_max: int) -> None:
        """Add to a file, unless that would make it too large. It is not synced."""
        append_to_file(path, data, bytes_max)

    def sync_folder(self, folder: Path) -> None:
        if sys.platform != "win32":  # Windows journals names itself, and cannot open a folder.
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                _sync(descriptor)
            finally:
                os.close(descriptor)

    def make_folder(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)

    def names(self, folder: Path) -> list[str]:
        return sorted(path.name for path in folder.iterdir())

    def read(self, path: Path) -> bytes:
        return path.read_bytes()

    def move(self, path: Path, target: Path) -> None:
        path.replace(target)

    def remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)


def _write_at(descriptor: int, data: bytes, offset: int) -> int:
    if sys.platform == "win32":
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.write(descriptor, data)
    return os.pwrite(descriptor, data, offset)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)
