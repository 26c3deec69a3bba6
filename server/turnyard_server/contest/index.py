"""The disposable index of matches and ratings. It holds nothing that the logs and decisions do not."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain
from pathlib import Path

from pydantic import ValidationError

from turnyard_protocol.messages import name_key
from turnyard_protocol.model import to_json
from turnyard_rules.errors import BadInput, InUse
from turnyard_server.contest import history
from turnyard_server.contest.history import History
from turnyard_server.contest.records import MatchRecord
from turnyard_server.referee.new_match import GRADING_IDS
from turnyard_server.store.database import Database, is_damage
from turnyard_server.store.summary import Query

FILE_NAME = "index.sqlite3"
MIGRATIONS = (
    """
    CREATE TABLE matches (
        id TEXT PRIMARY KEY, game TEXT, seats INTEGER, ended_at_ms INTEGER,
        ladder INTEGER, tournament TEXT, repeats TEXT, void INTEGER, rated INTEGER, record BLOB
    );
    CREATE INDEX matches_by_time ON matches (ended_at_ms, id, seats);
    CREATE INDEX matches_by_game ON matches (game, ended_at_ms, id, seats);
    CREATE INDEX matches_by_tournament ON matches (tournament) WHERE tournament IS NOT NULL;
    CREATE INDEX matches_repeating ON matches (repeats) WHERE repeats IS NOT NULL;
    CREATE INDEX matches_void ON matches (id) WHERE void;
    CREATE TABLE entries (
        team TEXT, ended_at_ms INTEGER, id TEXT, game TEXT, seats INTEGER,
        PRIMARY KEY (team, ended_at_ms, id)
    ) WITHOUT ROWID;
    """
    + history.SCHEMA,
)
TIMED_MATCHES = 200


class IndexDamaged(sqlite3.DatabaseError):
    """The index cannot be trusted until it has been built again."""

    def __init__(self) -> None:
        super().__init__("the index of matches is damaged, and is built again from the logs")


class Index:
    """The finished matches and their ratings, in SQLite. A server and a command may share the file.

    Every method blocks. Once a query meets damage, all of them raise until `replace` has filled a new file.
    """

    def __init__(self, path: Path | None = None) -> None:
        """Open an index. One that is damaged, or from a later Turnyard, is exchanged for an empty one."""
        self.damaged = False
        self._path = path
        try:
            self._database = Database(path, MIGRATIONS)
        except InUse:
            raise
        except BadInput:
            self._database = self._new_database()
        if not self._database.is_sound():
            self._database.close()
            self._database = self._new_database()

    @classmethod
    def open(cls, data: Path) -> "Index":
        return cls(data / FILE_NAME)

    def close(self) -> None:
        self._database.close()
        if self.damaged:  # The next to open it might not notice.
            self._new_database().close()

    def update(
        self, void: Collection[str], added: Iterable[MatchRecord] = (), gone: Iterable[str] = ()
    ) -> None:
        """Take in matches and set which are void. All is rated in order of end time, then of id."""
        with self._guarded(self._database.transaction) as sql:
            _update(sql, void, added, set(gone))

    def replace(self, void: Collection[str], records: Iterable[MatchRecord]) -> None:
        """Start over with these matches. Readers never see the new index before it is whole."""
        if self.damaged:
            self._database.close()
            self._database = self._new_database()
        with self._database.transaction() as sql:
            for table in ("matches", "entries", *history.TABLES):
                sql.execute(f"DELETE FROM {table}")
            _update(sql, void, records, set())
        self.damaged = False

    def last_end_ms(self) -> int:
        with self._snapshot() as sql:
            return int(sql.execute("SELECT max(ended_at_ms) FROM matches").fetchone()[0] or 0)

    def find(self, query: Query) -> tuple[Sequence[MatchRecord], int]:
        """Grading matches are private, so they are never listed."""
        wanted = {"team": query.name and name_key(query.name), "game": query.game, "seats": query.seats}
        given = {column: value for column, value in wanted.items() if value}
        source = "entries" if query.name else "matches"
        conditions = [f"id NOT GLOB '{GRADING_IDS}'", *(f"{column} = :{column}" for column in given)]
        chosen = f"FROM {source} WHERE {' AND '.join(conditions)}"
        with self._snapshot() as sql:
            (total,) = sql.execute(f"SELECT count(*) {chosen}", given).fetchone()
            page = sql.execute(
                f"SELECT id {chosen} ORDER BY ended_at_ms DESC, id DESC LIMIT :limit OFFSET :offset",
                {**given, "limit": query.limit, "offset": min(query.offset, total)},
            )
            records = [record for (match,) in page.fetchall() for record in _records(sql, "id = ?", match)]
        return records, total

    def ids(self) -> set[str]:
        with self._snapshot() as sql:
            return {match for (match,) in sql.execute("SELECT id FROM matches")}

    def games(self) -> list[str]:
        """List the games that have a ladder."""
        with self._snapshot() as sql:
            return [game for (game,) in sql.execute("SELECT DISTINCT game FROM teams ORDER BY game")]

    def record(self, match: str) -> MatchRecord | None:
        return next(iter(self._select("id = ?", match)), None)

    def ending_in(self, end: str) -> list[MatchRecord]:
        """Return the matches whose ids end so, but no more than two."""
        return self._select("substr(id, ?) = ? LIMIT 2", -len(end), end)

    def repeat_of(self, match: str) -> MatchRecord | None:
        return next(iter(self._select("repeats = ?", match)), None)

    def of_tournament(self, name: str, known: Iterable[MatchRecord] = ()) -> list[MatchRecord]:
        """Return its matches in the order in which they ended. Those in `known` are not parsed again."""
        parsed = {_rating_order(record): record for record in known}
        query = "SELECT ended_at_ms, id, record FROM matches WHERE tournament = ?"
        with self._snapshot() as sql:
            return [
                parsed.get((ended_at_ms, match)) or MatchRecord.model_validate_json(stored)
                for ended_at_ms, match, stored in sorted(sql.execute(query, (name,)))
            ]

    def count_of_tournament(self, name: str) -> int:
        with self._snapshot() as sql:
            (count,) = sql.execute("SELECT count(*) FROM matches WHERE tournament = ?", (name,)).fetchone()
        return int(count)

    def typical_match_s(self, game: str, seats: int) -> float | None:
        """Return how long the latest matches took on average, preferring those with this many seats."""
        latest = self._select("game = ? ORDER BY ended_at_ms DESC LIMIT ?", game, TIMED_MATCHES)
        played = [record for record in latest if not record.stake.absent]
        timed = [record for record in played if len(record.entrants) == seats] or played
        return sum(r.ended_at_ms - r.started_at_ms for r in timed) / 1000 / len(timed) if timed else None

    @contextmanager
    def ladder(self, game: str) -> Iterator[History]:
        with self._snapshot() as sql:
            yield History(sql, game)

    def _select(self, condition: str, *values: object) -> list[MatchRecord]:
        with self._snapshot() as sql:
            return list(_records(sql, condition, *values))

    def _snapshot(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._guarded(self._database.snapshot)

    @contextmanager
    def _guarded(
        self, begin: Callable[[], AbstractContextManager[sqlite3.Connection]]
    ) -> Iterator[sqlite3.Connection]:
        if self.damaged:
            raise IndexDamaged
        try:
            with begin() as sql:
                yield sql
        except (sqlite3.DatabaseError, ValidationError) as error:
            if not isinstance(error, ValidationError) and not is_damage(error):
                raise
            self.damaged = True
            raise IndexDamaged from error

    def _new_database(self) -> Database:
        """Delete the file and make another. If the disk allows none, the index lives in memory."""
        if self._path is not None:
            with suppress(BadInput, OSError):
                for suffix in ("", "-wal", "-shm"):
                    self._path.with_name(self._path.name + suffix).unlink(missing_ok=True)
                return Database(self._path, MIGRATIONS)
        return Database(None, MIGRATIONS)


def _records(sql: sqlite3.Connection, condition: str, *values: object) -> Iterator[MatchRecord]:
    rows = sql.execute(f"SELECT record FROM matches WHERE {condition}", values)
    return (MatchRecord.model_validate_json(stored) for (stored,) in rows)


def _update(
    sql: sqlite3.Connection, void: Collection[str], added: Iterable[MatchRecord], gone: set[str]
) -> None:
    inserted = (record for record in added if _insert(sql, record, record.match in void))
    # A match that is gone is voided first, which takes it out of the ratings.
    changed = chain(inserted, _mark_void(sql, {*void, *gone}))
    earliest: dict[str, MatchRecord] = {}
    for record in (record for record in changed if record.stake.counts_for == "ladder"):
        earliest[record.game] = min(earliest.get(record.game, record), record, key=_rating_order)
    for record in earliest.values():
        _rate_from(sql, record)
    for match in gone:
        _delete(sql, match)


def _mark_void(sql: sqlite3.Connection, void: set[str]) -> Iterator[MatchRecord]:
    """Make these the void matches, and yield those for which that is a change."""
    marked = {match for (match,) in sql.execute("SELECT id FROM matches WHERE void")}
    for match in marked ^ void:
        sql.execute("UPDATE matches SET void = ? WHERE id = ?", (match in void, match))
        yield from _records(sql, "id = ?", match)


def _rating_order(record: MatchRecord) -> tuple[int, str]:
    return record.ended_at_ms, record.match


def _insert(sql: sqlite3.Connection, record: MatchRecord, void: bool) -> bool:
    stake, seats = record.stake, len(record.entrants)
    row = (record.match, record.game, seats, record.ended_at_ms, stake.counts_for == "ladder")
    inserted = sql.execute(
        "INSERT OR IGNORE INTO matches VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
        (*row, stake.tournament, stake.repeats, void, to_json(record)),
    )
    sql.executemany(
        "INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?)",
        [(name_key(name), record.ended_at_ms, record.match, record.game, seats) for name in record.names],
    )
    return inserted.rowcount > 0


def _delete(sql: sqlite3.Connection, match: str) -> None:
    for record in list(_records(sql, "id = ?", match)):
        sql.executemany(
            "DELETE FROM entries WHERE team = ? AND ended_at_ms = ? AND id = ?",
            [(name_key(name), record.ended_at_ms, match) for name in record.names],
        )
    sql.execute("DELETE FROM matches WHERE id = ?", (match,))


def _rate_from(sql: sqlite3.Connection, first: MatchRecord) -> None:
    """Rate a game's ladder again, from this match on."""
    ladder, start = History(sql, first.game), (first.game, *_rating_order(first))
    since = "game = ? AND (ended_at_ms, id) >= (?, ?)"
    for record in _records(sql, f"{since} AND rated", *start):
        ladder.take_back(record)
    sql.execute(f"UPDATE matches SET rated = ladder AND NOT void WHERE {since}", start)
    for record in _records(sql, f"{since} AND rated ORDER BY ended_at_ms, id", *start):
        ladder.add(record)
