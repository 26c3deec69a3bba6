"""Every team's uploaded versions and its challenges, on disk. The database is also the queue of builds."""

import errno
import hashlib
import shutil
import sqlite3
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Literal, NamedTuple, TypeAlias

from turnyard_protocol.messages import name_key
from turnyard_protocol.model import to_json
from turnyard_rules.errors import BadInput, Damaged, Refused, quoted
from turnyard_server.referee.clock import unix_ms
from turnyard_server.store.database import Database
from turnyard_server.store.disk import Disk
from turnyard_server.store.files import file_errors, write_whole
from turnyard_server.submissions.archives import hash_of_files, read_upload
from turnyard_server.submissions.building import Build, Program
from turnyard_server.submissions.languages import language_of
from turnyard_server.submissions.settings import SubmissionSettings

HOUR_MS = 3_600_000
SPARE_BYTES = 256 * 2**20  # No upload takes the last of the disk, which the database and tournaments need.

Status: TypeAlias = Literal["queued", "failed", "ready", "active"]
"""A `ready` version has passed its trial, and can be made the `active` one."""

VersionKey: TypeAlias = tuple[str, str, str]
"""A team's `name_key`, a game and a version."""

# A team's active version is the sound one that it asked for last, whenever its build happened to end.
_IS_ACTIVE = """
built = 'yes' AND requested = (
    SELECT max(requested) FROM versions AS own
    WHERE own.team = versions.team AND own.game = versions.game AND own.built = 'yes'
)
"""
_COLUMNS = f"""
number, name, game, version,
CASE WHEN built IS NULL THEN 'queued' WHEN built = 'no' THEN 'failed' WHEN {_IS_ACTIVE} THEN 'active'
ELSE 'ready' END,
submitted_ms, language, size, program, build_hash, source_hash
"""
_NEXT_REQUEST = "(SELECT coalesce(max(requested), 0) + 1 FROM versions)"
_OF_VERSION = "team = ? AND game = ? AND version = ?"


class BotVersion(NamedTuple):
    """One upload of one team. Its files never change."""

    number: int
    name: str
    """The team's."""
    game: str
    version: str
    status: Status
    submitted_ms: int
    language: str | None
    size: int
    """Of its source and its build on disk, in bytes."""
    program: Program | None
    build_hash: str | None
    source_hash: str | None = None

    @property
    def team(self) -> str:
        return name_key(self.name)


class Choice(NamedTuple):
    """A team's asking for a version to play, by uploading it or by going back to it."""

    name: str
    game: str
    version: str | None
    """None while its request is under way."""
    at_ms: int


class Challenge(NamedTuple):
    """An unrated match that a team has asked for. It is owed until it is `played`."""

    number: int
    game: str
    challenger: str
    opponent: str
    at_ms: int
    match: str | None
    played: bool


class VersionStore:
    """Keeps uploads in `submissions/` and their state in the contest's database. Every method blocks.

    A file is synced before the database names it, so a crash loses no upload that was accepted.
    """

    def __init__(self, data: Path, database: Database, settings: SubmissionSettings) -> None:
        self._folder, self._database, self._settings = data / "submissions", database, settings

    def count_upload(self, name: str) -> None:
        """Count an upload against its team's rate, or raise `Refused`. Call it before taking the bytes."""
        now_ms, most = unix_ms(), self._settings.uploads_per_hour
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM uploads WHERE at_ms NOT BETWEEN ? AND ?", (now_ms - HOUR_MS, now_ms))
            query = "SELECT count(*), min(at_ms) FROM uploads WHERE team = ?"
            count, first_ms = sql.execute(query, (name_key(name),)).fetchone()
            if count >= most:
                raise Refused(f"a team may upload {most} times an hour; {_wait_for(first_ms, now_ms)}")
            sql.execute("INSERT INTO uploads VALUES (?, ?)", (name_key(name), now_ms))

    def check_disk(self, more_bytes: int = 0) -> None:
        """Raise `Refused` if the disk is nearly full, or would be with so many bytes more."""
        if not self._has_room(more_bytes):
            raise Refused("the server's disk is nearly full; tell the organiser, and upload it again later")

    def _has_room(self, more_bytes: int) -> bool:
        return shutil.disk_usage(self._folder.parent).free - more_bytes >= SPARE_BYTES

    def scratch_file(self) -> IO[bytes]:
        """Open a nameless file for an upload to arrive in. The system's temporary folder may be memory."""
        return TemporaryFile(dir=self._folder.parent)

    def note_pending(self, name: str, game: str, at_ms: int) -> int:
        """Tell other processes of a choice that is not stored yet. Return a number for `forget_pending`."""
        with self._database.transaction() as sql:
            query = "INSERT INTO choices (team, game, name, at_ms) VALUES (?, ?, ?, ?)"
            return sql.execute(query, (name_key(name), game, name, at_ms)).lastrowid or 0

    def forget_pending(self, number: int | None) -> None:
        """None stands for all, which a crash may have left."""
        with self._database.transaction() as sql:
            sql.execute(
                "DELETE FROM choices WHERE version IS NULL AND number = coalesce(?, number)", (number,)
            )

    def add(self, name: str, game: str, upload: bytes, at_ms: int | None = None) -> BotVersion:
        """Queue an upload's build. The same files again make that version active, or build it once more."""
        at_ms, source = at_ms or unix_ms(), read_upload(upload, self._settings)
        key = name_key(name), game, source.version
        language = language_of(source.archive, self._settings, game)
        if (known := self.find(name, game, source.version)) is None:
            self.check_disk(len(source.archive))
            self._check_quota(name, len(source.archive))
        elif known.source_hash not in (None, source.sha256):
            raise BadInput(f"other files of yours are already version {source.version}; change any file")
        self._write(self._path(*key, "source"), source.archive)  # Again too, which mends a lost file.
        with self._database.transaction() as sql:
            sql.execute(
                "INSERT OR IGNORE INTO versions "
                "(team, game, version, name, submitted_ms, language, size, source_hash, requested) "
                f"VALUES (?, ?, ?, ?, ?, ?, ?, ?, {_NEXT_REQUEST})",
                (*key, name, at_ms, language, len(source.archive), source.sha256),
            )
            sql.execute(f"UPDATE versions SET built = nullif(built, 'no') WHERE {_OF_VERSION}", key)
            _choose(sql, key, at_ms)
        return self.get(name, game, source.version)

    def activate(self, name: str, game: str, version: str, at_ms: int | None = None) -> BotVersion:
        """Go back to a version that has passed its trial."""
        if (found := self.get(name, game, version)).program is None:
            raise BadInput(f"{version} has not passed its trial, so it cannot play")
        with self._database.transaction() as sql:
            _choose(sql, (found.team, game, version), at_ms or unix_ms())
        return self.get(name, game, version)

    def remove(self, name: str, game: str, version: str, *, even_queued: bool = False) -> None:
        """Delete a version's files, to make room. Its matches and its rating stay."""
        found = self.get(name, game, version)
        with self._database.transaction() as sql:
            spare = f"CASE WHEN built IS NULL THEN ? ELSE NOT ({_IS_ACTIVE}) END"
            query = f"DELETE FROM versions WHERE number = ? AND {spare}"
            if not sql.execute(query, (found.number, even_queued)).rowcount:
                raise BadInput(f"{version} is {found.status}, so it cannot be deleted")
            _forget_unless_passed(sql, found)
        for kind in ("source", "build"):
            self._path(found.team, game, version, kind).unlink(missing_ok=True)

    def store_build(self, version: BotVersion, build: Build) -> None:
        """Record how a build and its trial ended. A build that exceeds the team's quota has failed.

        A full disk raises `OSError` and leaves it queued, since after a deadline a failure would be final.
        """
        if build.program is None:
            self._fail(version, build.log)
            return
        if not self._has_room(len(build.archive)):
            raise OSError(errno.ENOSPC, "the disk is nearly full")
        source_size = self.source_path(version).stat().st_size
        try:
            self._check_quota(version.name, source_size + len(build.archive) - version.size)
        except Refused as error:
            self._fail(version, f"{build.log}\nIt was built, but {error}.\n")
            return
        self._write(self._path(version.team, version.game, version.version, "build"), build.archive)
        built = (
            to_json(build.program),
            hashlib.sha256(build.archive).hexdigest(),
            source_size + len(build.archive),
        )
        with self._database.transaction() as sql:
            sql.execute(
                "UPDATE versions SET built = 'yes', program = ?, build_hash = ?, size = ?, log = ? "
                "WHERE number = ?",
                (*built, build.log, version.number),
            )
            key = version.team, version.game, version.version
            sql.execute(f"UPDATE choices SET passed = 1 WHERE {_OF_VERSION}", key)

    def rebuild(self, version: BotVersion) -> None:
        """Queue a version whose build has been lost."""
        with self._database.transaction() as sql:
            change = "built = NULL, program = NULL, build_hash = NULL"
            sql.execute(f"UPDATE versions SET {change} WHERE number = ?", (version.number,))

    def _fail(self, version: BotVersion, log: str) -> None:
        with self._database.transaction() as sql:
            change = "built = 'no', program = NULL, build_hash = NULL, log = ?"
            sql.execute(f"UPDATE versions SET {change} WHERE number = ?", (log, version.number))
            _forget_unless_passed(sql, version)

    def find(self, name: str, game: str, version: str) -> BotVersion | None:
        return next(iter(self._select(_OF_VERSION, name_key(name), game, version)), None)

    def get(self, name: str, game: str, version: str) -> BotVersion:
        if (found := self.find(name, game, version)) is None:
            raise BadInput(f"{name} has no version {quoted(version)}")
        return found

    def choices(self, name: str | None = None) -> list[Choice]:
        """Return one team's or all, the latest first. They are of versions that passed, or still may.

        Those under way come before all others, since they will take effect last.
        """
        condition, values = ("1", ()) if name is None else ("team = ?", (name_key(name),))
        order = "version IS NULL DESC, number DESC"
        query = f"SELECT {', '.join(Choice._fields)} FROM choices WHERE {condition} ORDER BY {order}"
        with self._database.snapshot() as sql:
            return list(map(Choice._make, sql.execute(query, values)))

    def of_team(self, name: str) -> list[BotVersion]:
        """Return its versions, the latest first."""
        return self._select("team = ? ORDER BY number DESC", name_key(name))

    def all(self) -> list[BotVersion]:
        return self._select("1 ORDER BY team, number DESC")

    def queued(self) -> list[BotVersion]:
        return self._select("built IS NULL ORDER BY requested")

    def active(self, name: str | None = None) -> list[BotVersion]:
        """Return the active versions of one team, or of all."""
        return (
            self._select(_IS_ACTIVE)
            if name is None
            else self._select(f"team = ? AND {_IS_ACTIVE}", name_key(name))
        )

    def log_of(self, version: BotVersion) -> str:
        with self._database.snapshot() as sql:
            (log,) = sql.execute(
                "SELECT log FROM versions WHERE number = ?", (version.number,)
            ).fetchone() or [""]
        return str(log)

    def source_path(self, version: BotVersion) -> Path:
        return self._path(version.team, version.game, version.version, "source")

    def source_hash(self, version: BotVersion) -> str:
        """Return the SHA-256 of its files. An older database did not hold it."""
        with file_errors(self.source_path(version)):
            return version.source_hash or hash_of_files(self.read(version, "source"))

    def read(self, version: BotVersion, kind: Literal["source", "build"]) -> bytes:
        """Raises `OSError`, or `Damaged` for a build that is not the one that was stored."""
        archive = self._path(version.team, version.game, version.version, kind).read_bytes()
        if kind == "build" and hashlib.sha256(archive).hexdigest() != version.build_hash:
            raise Damaged(f"the build of {version.name}'s version {version.version} is damaged")
        return archive

    def challenge(self, name: str, game: str, opponent: str) -> None:
        """Raises `Refused` beyond the team's rate. At most an hour's worth wait, and older ones lapse."""
        now_ms, most = unix_ms(), self._settings.challenges_per_hour
        with self._database.transaction() as sql:
            query = (
                "SELECT count(*), min(at_ms) FROM challenges WHERE challenger = ? AND at_ms BETWEEN ? AND ?"
            )
            count, first_ms = sql.execute(query, (name, now_ms - HOUR_MS, now_ms)).fetchone()
            if count >= most:
                raise Refused(f"a team may make {most} challenges an hour; {_wait_for(first_ms, now_ms)}")
            query = "INSERT INTO challenges (game, challenger, opponent, at_ms) VALUES (?, ?, ?, ?)"
            sql.execute(query, (game, name, opponent, now_ms))
            owed = "SELECT number FROM challenges WHERE NOT played AND challenger = ? ORDER BY number DESC"
            sql.execute(
                f"UPDATE challenges SET played = 1 WHERE number IN ({owed} LIMIT -1 OFFSET ?)", (name, most)
            )

    def close_challenge(self, challenge: Challenge, match: str | None) -> None:
        with self._database.transaction() as sql:
            sql.execute(
                "UPDATE challenges SET match = ?, played = 1 WHERE number = ?", (match, challenge.number)
            )

    def owed_challenges(self) -> list[Challenge]:
        return self._challenges("NOT played ORDER BY number")

    def challenges_of(self, name: str, most: int) -> list[Challenge]:
        """Return the latest that a team has made or been given."""
        return self._challenges(
            "challenger = ? OR opponent = ? ORDER BY number DESC LIMIT ?", name, name, most
        )

    def _challenges(self, condition: str, *values: object) -> list[Challenge]:
        with self._database.snapshot() as sql:
            query = f"SELECT {', '.join(Challenge._fields)} FROM challenges WHERE {condition}"
            return [Challenge._make((*row[:-1], bool(row[-1]))) for row in sql.execute(query, values)]

    def _select(self, condition: str, *values: object) -> list[BotVersion]:
        query = f"SELECT {_COLUMNS} FROM versions WHERE {condition}"
        with self._database.snapshot() as sql:
            return [_version_of(row) for row in sql.execute(query, values)]

    def _check_quota(self, name: str, more_bytes: int) -> None:
        with self._database.snapshot() as sql:
            (used,) = sql.execute(
                "SELECT total(size) FROM versions WHERE team = ?", (name_key(name),)
            ).fetchone()
        if used + more_bytes > self._settings.team_mib * 2**20:
            raise Refused(
                f"a team's versions may take {self._settings.team_mib} MiB in all; "
                "delete old ones on the team's page"
            )

    def _path(self, team: str, game: str, version: str, kind: str) -> Path:
        owner = hashlib.sha256(team.encode()).hexdigest()[:16]  # A name never becomes a file name.
        return self._folder / f"{version}.{game}.{owner}.{kind}.zip"

    def _write(self, path: Path, content: bytes) -> None:
        write_whole(path, [content], private=True)
        for folder in (self._folder, self._folder.parent):
            Disk().sync_folder(folder)


def _version_of(row: sqlite3.Row) -> BotVersion:
    version = BotVersion._make(row)
    program = row[BotVersion._fields.index("program")]
    return version._replace(program=Program.model_validate_json(program) if program else None)


def _choose(sql: sqlite3.Connection, key: VersionKey, at_ms: int) -> None:
    sql.execute(f"UPDATE versions SET requested = {_NEXT_REQUEST} WHERE {_OF_VERSION}", key)
    sql.execute(
        "INSERT INTO choices (team, game, version, name, at_ms, passed) "
        f"SELECT team, game, version, name, ?, built IS 'yes' FROM versions WHERE {_OF_VERSION}",
        (at_ms, *key),
    )


def _forget_unless_passed(sql: sqlite3.Connection, version: BotVersion) -> None:
    """A version that once played stays chosen, so that no earlier one takes its place unnoticed."""
    key = version.team, version.game, version.version
    sql.execute(f"DELETE FROM choices WHERE {_OF_VERSION} AND NOT passed", key)


def _wait_for(first_ms: int, now_ms: int) -> str:
    return f"try again in {(first_ms + HOUR_MS - now_ms) // 60_000 + 1} min"
