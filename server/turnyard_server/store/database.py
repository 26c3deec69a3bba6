"""Opens a SQLite database and brings its schema up to date."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from turnyard_rules.errors import BadInput


class Database:
    """One connection that any thread may use. Other processes may use the file at the same time."""

    def __init__(self, path: Path | None, migrations: Sequence[str]) -> None:
        """Migration k, a list of statements, leads from version k to k + 1. No path means in memory."""
        self._lock = threading.Lock()
        try:
            self._connection = sqlite3.connect(
                path or ":memory:", timeout=10, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise BadInput(f"{path}: the database cannot be opened; run as the user who owns it") from error
        try:
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.execute("PRAGMA synchronous = FULL")
            self._migrate(migrations)
        except sqlite3.DatabaseError as error:
            self.close()
            raise BadInput(
                f"{path}: the database cannot be used ({error}); restore it from a backup"
            ) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """Read one consistent state, without waiting for another connection's writer."""
        with self._lock, self._connection:
            self._connection.execute("BEGIN")
            yield self._connection

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _migrate(self, migrations: Sequence[str]) -> None:
        with self.transaction() as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > len(migrations):
                raise sqlite3.DatabaseError("a later Turnyard wrote it")
            for statement in (part for script in migrations[version:] for part in script.split(";")):
                connection.execute(statement)
            if version < len(migrations):
                connection.execute(f"PRAGMA user_version = {len(migrations)}")
