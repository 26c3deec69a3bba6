"""Opens a SQLite database and brings its schema up to date."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from turnyard_rules.errors import BadInput, Damaged, FileError, InUse, Unsupported

LOCK_PATIENCE_S = 10

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_NO_ACCESS = "cannot be opened for writing; check its rights and the disk, and run as the user who owns it"
_TROUBLES: dict[int, tuple[type[BadInput], str]] = {
    sqlite3.SQLITE_BUSY: (InUse, "is locked by another process; let that finish, and try again"),
    sqlite3.SQLITE_FULL: (FileError, "cannot be written, because the disk is full; free some space"),
    sqlite3.SQLITE_IOERR: (FileError, "cannot be used, because the disk is full or failing; check it"),
    sqlite3.SQLITE_CANTOPEN: (FileError, _NO_ACCESS),
    sqlite3.SQLITE_READONLY: (FileError, _NO_ACCESS),
    sqlite3.SQLITE_PERM: (FileError, _NO_ACCESS),
    **dict.fromkeys(_DAMAGE, (Damaged, "is damaged; bring back a backup with `turnyard restore`")),
}


class Database:
    """A file that any thread may use, and other processes too. Reading never waits for a writer.

    Opening raises `BadInput`. Later failures are SQLite's own, which `explained` puts in words.
    """

    def __init__(self, path: Path | None, migrations: Sequence[str], *, migrate: bool = True) -> None:
        """Migration k, a list of statements, leads from version k to k + 1. No path means in memory."""
        with ExitStack() as opened:
            try:
                self._writer = self._reader = _SharedConnection(path)
                opened.callback(self.close)
                self._reader = _SharedConnection(path) if path else self._writer
                if (version := self.version()) > len(migrations):
                    raise Unsupported(f"{path}: a later Turnyard wrote this database; upgrade to use it")
                if migrate and version < len(migrations):
                    self._migrate(migrations)
            except sqlite3.Error as error:
                raise explained(error, f"{path}: the database") from error
            opened.pop_all()

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._writer.begin("BEGIN IMMEDIATE")

    def snapshot(self) -> AbstractContextManager[sqlite3.Connection]:
        """Read one consistent state."""
        return self._reader.begin("BEGIN")

    def image(self) -> bytes:
        """Return the database as one whole file, with all that was committed."""
        with self.snapshot() as connection:
            return connection.serialize()

    def version(self) -> int:
        """Return how many migrations it has had."""
        with self.snapshot() as connection:
            return _version(connection)

    def is_sound(self) -> bool:
        """Check every page."""
        try:
            with self.snapshot() as connection:
                return bool(connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
        except sqlite3.Error as error:
            if is_damage(error):
                return False
            raise

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    def _migrate(self, migrations: Sequence[str]) -> None:
        with self.transaction() as connection:
            for script in migrations[_version(connection) :]:  # Another process may have been first.
                for statement in script.split(";"):
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(migrations)}")


def explained(error: sqlite3.Error, subject: str) -> BadInput:
    """Return an error of the right kind, whose sentence goes on from `subject` with the cause."""
    kind, trouble = _TROUBLES.get(_primary_code(error), (BadInput, f"cannot be used ({error})"))
    return kind(f"{subject} {trouble}")


def is_damage(error: sqlite3.Error) -> bool:
    return _primary_code(error) in _DAMAGE


def _primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class _SharedConnection:
    """A connection that threads take turns at."""

    def __init__(self, path: Path | None) -> None:
        self._lock = threading.Lock()
        self._sql = sqlite3.connect(
            path or ":memory:", timeout=LOCK_PATIENCE_S, isolation_level=None, check_same_thread=False
        )
        try:
            # Without fullfsync, a commit on macOS stops at the drive's cache.
            for setting in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON"):
                self._sql.execute(f"PRAGMA {setting}")
        except sqlite3.Error:
            self._sql.close()
            raise

    @contextmanager
    def begin(self, statement: str) -> Iterator[sqlite3.Connection]:
        with self._lock, self._sql:
            self._sql.execute(statement)
            yield self._sql

    def close(self) -> None:
        with self._lock:
            self._sql.close()


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
