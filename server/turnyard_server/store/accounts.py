"""Who owns which name. Only the hashes of tokens are kept."""

import difflib
import hashlib
import hmac
import sqlite3
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from turnyard_protocol.errors import Code, PeerError
from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput, quoted
from turnyard_runtime.tokens import new_token
from turnyard_server.store.confusables import appearances, invisible_part, seems_to_start_with
from turnyard_server.store.database import Database
from turnyard_server.store.spreadsheets import unguarded

FILE_NAME = "contest.sqlite3"
MIGRATIONS = (
    """
    CREATE TABLE teams (
        key TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        token_hash BLOB,
        issued INTEGER NOT NULL
    )
    """,
    "CREATE TABLE decisions (number INTEGER PRIMARY KEY, decision BLOB NOT NULL)",
    "CREATE TABLE tournament_settings (tournament TEXT PRIMARY KEY, settings BLOB NOT NULL)",
    """
    CREATE TABLE versions (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        team TEXT NOT NULL, game TEXT NOT NULL, version TEXT NOT NULL, name TEXT NOT NULL,
        submitted_ms INTEGER NOT NULL, language TEXT, size INTEGER NOT NULL, requested INTEGER NOT NULL,
        built TEXT, program BLOB, build_hash TEXT, log TEXT NOT NULL DEFAULT '',
        UNIQUE (team, game, version)
    );
    CREATE INDEX versions_by_request ON versions (requested);
    CREATE INDEX versions_queued ON versions (requested) WHERE built IS NULL;
    CREATE TABLE uploads (team TEXT NOT NULL, at_ms INTEGER NOT NULL);
    CREATE TABLE challenges (
        number INTEGER PRIMARY KEY, game TEXT NOT NULL, challenger TEXT NOT NULL, opponent TEXT NOT NULL,
        at_ms INTEGER NOT NULL, match TEXT, played INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX challenges_owed ON challenges (number) WHERE NOT played
    """,
    """
    ALTER TABLE versions ADD COLUMN source_hash TEXT;
    CREATE TABLE choices (
        number INTEGER PRIMARY KEY, team TEXT NOT NULL, game TEXT NOT NULL, version TEXT, name TEXT NOT NULL,
        at_ms INTEGER NOT NULL, passed INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX choices_by_version ON choices (team, game, version);
    INSERT INTO choices (team, game, version, name, at_ms, passed)
    SELECT team, game, version, name, submitted_ms, built IS 'yes' FROM versions
    WHERE built IS NOT 'no' ORDER BY requested
    """,
    """
    CREATE TABLE milestones (
        number INTEGER PRIMARY KEY, name TEXT NOT NULL, milestone BLOB NOT NULL, failed_build TEXT
    );
    CREATE TABLE grading_secret (number INTEGER PRIMARY KEY, secret TEXT NOT NULL);
    CREATE TABLE graded_matches (
        number INTEGER PRIMARY KEY, match TEXT NOT NULL UNIQUE, team TEXT NOT NULL, version TEXT NOT NULL,
        case_key TEXT NOT NULL, result TEXT NOT NULL, fault TEXT, opponent_crashed INTEGER NOT NULL
    );
    CREATE INDEX graded_matches_by_version ON graded_matches (team, version)
    """,
    """
    CREATE TABLE organiser (token_hash BLOB NOT NULL);
    CREATE TABLE organiser_sessions (session_hash BLOB PRIMARY KEY, ends_ms INTEGER NOT NULL)
    """,
)
HOUSE_PREFIX = "house:"
_CLOSED = "This contest needs the name and token that the organiser issued"
_RESERVED = f"Names that begin with {HOUSE_PREFIX} are the server's own; choose another"


class Team(NamedTuple):
    name: str
    issued: bool
    """Whether the organiser gave it its token. Otherwise it claimed its name."""
    revoked: bool

    @property
    def token_status(self) -> str:
        return "revoked" if self.revoked else "issued" if self.issued else "claimed"


def is_house(name: str) -> bool:
    return name_key(name).startswith(HOUSE_PREFIX)


class Accounts:
    """The teams' names and tokens in the contest's database. Every method blocks."""

    def __init__(self, data: Path | None) -> None:
        self.database = Database(data and data / FILE_NAME, MIGRATIONS)
        # Kept in memory, because the keys change with the version of Unicode. Threads only add to it.
        self._by_appearance: dict[Hashable, str] = {}
        self._last_row_seen = 0

    def admit(self, name: str, token: str | None, *, closed: bool, names_max: int) -> tuple[str, str | None]:
        """Return the name as its team spells it, and a token if one had to be made. Raises `PeerError`."""
        if is_house(name):
            raise PeerError(Code.UNAUTHORISED, _RESERVED)
        with self.database.snapshot() as connection:
            team = _find_holder(connection, name, token or "")
            if team is None and not closed:
                self._check_claim(connection, name, names_max)
        if team is None and not closed:
            with self.database.transaction() as connection:
                if (team := _find(connection, name)) is None:  # Another claim may have come in between.
                    self._check_claim(connection, name, names_max)
                    proof = token or new_token()
                    connection.execute(
                        "INSERT INTO teams VALUES (?, ?, ?, 0)", (name_key(name), name, hash_token(proof))
                    )
                    return name, None if token else proof
        spelling, token_hash, issued = team or (name, None, False)
        if hmac.compare_digest(token_hash or b"", hash_token(token or "")) and (issued or not closed):
            return spelling, None
        if closed:
            raise PeerError(Code.UNAUTHORISED, _CLOSED + self._name_for(token))
        raise PeerError(Code.UNAUTHORISED, f"The name {spelling} is taken; give its token, or choose another")

    def team_of(self, name: str, token: str) -> str | None:
        """Return the team's own spelling of its name, if the token is its token. It claims nothing."""
        with self.database.snapshot() as connection:
            spelling, token_hash, _ = _find_holder(connection, name, token) or (None, None, False)
        return spelling if hmac.compare_digest(token_hash or b"", hash_token(token)) else None

    def issue(self, names: Sequence[str], *, replace: bool = False) -> list[str | None]:
        """Return a new token for each name, or None where one that was issued before still holds."""
        with self.issuing(names, replace=replace) as tokens:
            return tokens

    @contextmanager
    def issuing(self, names: Sequence[str], *, replace: bool = False) -> Iterator[list[str | None]]:
        """Yield what `issue` returns. The tokens are stored only if the block ends without an error."""
        tokens: list[str | None] = []
        with self.database.transaction() as connection:
            self._check_list(connection, names)
            for name in names:
                query = "SELECT 1 FROM teams WHERE key = ? AND issued AND token_hash IS NOT NULL"
                if not replace and connection.execute(query, (name_key(name),)).fetchone():
                    tokens.append(None)
                    continue
                tokens.append(token := new_token())
                connection.execute(
                    "INSERT INTO teams VALUES (?, ?, ?, 1) "
                    "ON CONFLICT (key) DO UPDATE SET token_hash = excluded.token_hash, issued = 1",
                    (name_key(name), name, hash_token(token)),
                )
            yield tokens

    def check_names(self, names: Sequence[str]) -> None:
        """Raise the `BadInput` that `issue` would, without issuing anything."""
        with self.database.snapshot() as connection:
            self._check_list(connection, names)

    def revoke(self, names: Sequence[str]) -> None:
        """Revoke the names' tokens. The names stay taken."""
        with self.database.transaction() as connection:
            keys = [(name_key(name),) for name in names]
            connection.executemany("UPDATE teams SET token_hash = NULL WHERE key = ?", keys)

    def reserve(self, names: Sequence[str]) -> None:
        """Take names for teams that have no token yet."""
        with self.database.transaction() as connection:
            rows = [(name_key(name), name) for name in names]
            connection.executemany("INSERT OR IGNORE INTO teams VALUES (?, ?, NULL, 0)", rows)

    def revoked(self) -> set[str]:
        """Return the `name_key` of each team without a token."""
        with self.database.snapshot() as connection:
            return {key for (key,) in connection.execute("SELECT key FROM teams WHERE token_hash IS NULL")}

    def teams(self) -> list[Team]:
        with self.database.snapshot() as connection:
            rows = connection.execute("SELECT name, issued, token_hash IS NULL FROM teams ORDER BY key")
            return [Team(name, bool(issued), bool(revoked)) for name, issued, revoked in rows]

    def spellings(self, names: Sequence[str]) -> list[str]:
        """Return the names as their teams spell them. Raises `BadInput` for one that nobody holds."""
        teams = {name_key(team.name): team.name for team in self.teams()}
        for name in names:
            if name_key(name) not in teams:
                close = difflib.get_close_matches(name_key(name), teams, n=1)
                advice = f"did you mean {teams[close[0]]}?" if close else "see `turnyard teams list`"
                raise BadInput(f"there is no team {quoted(name)}; {advice}")
        return [teams[name_key(name)] for name in names]

    def _check_claim(self, connection: sqlite3.Connection, name: str, names_max: int) -> None:
        if connection.execute("SELECT count(*) FROM teams").fetchone()[0] >= names_max:
            raise PeerError(Code.UNAUTHORISED, "This server takes no more names; ask the organiser")
        if objection := _objection(name, self._taken(connection)):
            raise PeerError(Code.UNAUTHORISED, f"This name is refused: {objection}; choose another")

    def _check_list(self, connection: sqlite3.Connection, names: Sequence[str]) -> None:
        """Check the new names against those that are taken, and against each other."""
        taken = dict(self._taken(connection))
        for name in names:
            if is_house(name):
                raise BadInput(f"{name}: {_RESERVED}")
            if _find(connection, name) is None:
                if objection := _objection(name, taken):
                    raise BadInput(f"the name {name} is refused: {objection}; choose another")
                taken |= dict.fromkeys(appearances(name), name)

    def _taken(self, connection: sqlite3.Connection) -> dict[Hashable, str]:
        """Return the names by their `appearances`. Call it before inserting, which may be rolled back."""
        # A name is never deleted or respelt, so only new rows need reading, whichever process added them.
        query = "SELECT rowid, name FROM teams WHERE rowid > ? ORDER BY rowid"
        for row, name in connection.execute(query, (self._last_row_seen,)):
            self._by_appearance |= dict.fromkeys(appearances(name), name)
            self._last_row_seen = row
        return self._by_appearance

    def _name_for(self, token: str | None) -> str:
        """Return a hint for a team that has its token and has misspelt its name."""
        with self.database.snapshot() as connection:
            query = "SELECT name FROM teams WHERE issued AND token_hash = ?"
            owner = connection.execute(query, (hash_token(token or ""),)).fetchone()
        return f"; this token is for the name {owner[0]}" if owner else ""


def _find(connection: sqlite3.Connection, name: str) -> tuple[str, bytes | None, int] | None:
    query = "SELECT name, token_hash, issued FROM teams WHERE key = ?"
    team: tuple[str, bytes | None, int] | None = connection.execute(query, (name_key(name),)).fetchone()
    return team


def _find_holder(
    connection: sqlite3.Connection, name: str, token: str
) -> tuple[str, bytes | None, int] | None:
    """Also take the name as the sheet of tokens spells it, such as '-x for -x, from whoever has its token."""
    if (plain := unguarded(name)) != name:
        team = _find(connection, plain)
        if team and hmac.compare_digest(team[1] or b"", hash_token(token)):
            return team
    return _find(connection, name)


def _objection(name: str, taken: dict[Hashable, str]) -> str | None:
    """Say why a name that nobody holds may not be given out."""
    if seems_to_start_with(name, HOUSE_PREFIX):
        return f"it seems to begin with {HOUSE_PREFIX} as the server's own do"
    if problem := invisible_part(name):
        return problem
    for key in appearances(name):
        if key in taken and name_key(taken[key]) != name_key(name):
            return f"it looks like the team {taken[key]}"
    return None


def hash_token(token: str) -> bytes:
    # A token is long and random, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).digest()
