"""The few things that the server asks of a disk. The simulation supplies one that forgets and fails."""

import errno
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias, TypeVar, get_args

import trio

from turnyard_server.store.notes import append_to_file

Value = TypeVar("Value")
Pool: TypeAlias = Literal["sync", "bulk", "opening", "accounts", "rejoining", "reading"]
"""Each has threads of its own, so that saving a turn never waits for a map or a stranger."""

SYNC_THREADS = 32  # The other pools have one. The file system joins syncs that overlap.

_BINARY = getattr(os, "O_BINARY", 0)
_SYNCED = 0
if sys.platform == "linux":
    _SYNCED = os.O_DSYNC  # Each write then syncs, as `fdatasync` would.


class _OpenFile(NamedTuple):
    descriptor: int
    inode: int


class FileChanged(Exception):
    """A file that only this server may write was deleted, cut short or added to."""


class Disk:
    """A server's access to its files. Every method blocks, so call it through `offload`."""

    def __init__(self) -> None:
        self._pools = {pool: trio.CapacityLimiter(1) for pool in get_args(Pool)}
        self._syncing = trio.Semaphore(SYNC_THREADS)
        self._extended: dict[Path, _OpenFile] = {}

    async def offload(self, pool: Pool, work: Callable[[], Value]) -> Value:
        if pool != "sync":
            return await trio.to_thread.run_sync(work, limiter=self._pools[pool])
        # This is done for every turn, and `to_thread` costs several times as much as the sync itself.
        if self._syncing.value:
            await trio.lowlevel.checkpoint_if_cancelled()
            self._syncing.acquire_nowait()
        else:
            await self._syncing.acquire()
        task, loop = trio.lowlevel.current_task(), trio.lowlevel.current_trio_token()
        try:
            trio.lowlevel.start_thread_soon(work, partial(loop.run_sync_soon, trio.lowlevel.reschedule, task))
            value: Value = await trio.lowlevel.wait_task_rescheduled(lambda _: trio.lowlevel.Abort.FAILED)
        finally:
            self._syncing.release()
        return value

    def write(
        self, path: Path, offset: int, data: bytes, *, cut: bool = False, private: bool = False
    ) -> None:
        """Put `data` at `offset`, creating the file if need be, and sync it. `cut` drops all that follows."""
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | _BINARY, 0o600 if private else 0o644)
        try:
            _write_at(descriptor, data, offset)
            if cut:  # Only now, so that writing a line again never loses it.
                os.ftruncate(descriptor, offset + len(data))
            _sync(descriptor)
        finally:
            os.close(descriptor)

    def extend(self, path: Path, size: int, data: bytes) -> None:
        """Add `data` to a file of `size` bytes and sync it, or raise `FileChanged`. It may be retried.

        The file stays open until `release`.
        """
        # As few system calls as can be: after each, this thread takes the interpreter from the event loop.
        try:
            found = path.stat()
            if (file := self._extended.get(path)) is None or file.inode != found.st_ino:
                self.release(path)
                file = _OpenFile(os.open(path, os.O_WRONLY | _BINARY | _SYNCED), found.st_ino)
                self._extended[path] = file
        except FileNotFoundError as error:
            raise FileChanged("it was deleted or moved") from error
        if not size <= found.st_size <= size + len(data):
            raise FileChanged("another program has changed it")
        _write_at(file.descriptor, data, size)
        if not _SYNCED:
            _sync(file.descriptor)

    def release(self, path: Path) -> None:
        """Close a file that `extend` has opened. This does not block."""
        if file := self._extended.pop(path, None):
            os.close(file.descriptor)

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
        """List a folder's files. A missing folder has none."""
        if not folder.exists():
            return []
        with os.scandir(folder) as entries:
            return sorted(entry.name for entry in entries if entry.is_file())

    def exists(self, path: Path) -> bool:
        return path.exists()

    def read(self, path: Path) -> bytes:
        return path.read_bytes()

    def move(self, path: Path, target: Path) -> None:
        path.replace(target)

    def remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)


def _write_at(descriptor: int, data: bytes, offset: int) -> None:
    while data:
        if sys.platform == "win32":
            os.lseek(descriptor, offset, os.SEEK_SET)
            written = os.write(descriptor, data)
        else:
            written = os.pwrite(descriptor, data, offset)
        data, offset = data[written:], offset + written


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:  # Network and exFAT volumes cannot do it.
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
    os.fsync(descriptor)
