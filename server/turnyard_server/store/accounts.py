"""Who owns which name. Only the hashes of tokens are kept."""

import hashlib
import hmac
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from turnyard_client.tokens import new_token
from turnyard_protocol.errors import Code, PeerError
from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput
from turnyard_server.store.database import Database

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
)
HOUSE_PREFIX = "house:"
_CLOSED = "This contest needs the name and token that the organiser issued"
_RESERVED = f"Names that begin with {HOUSE_PREFIX} are the server's own; choose another"


class Team(NamedTuple):
    name: str
    issued: bool
    """Whether the organiser gave it its token. Otherwise it claimed its name."""
    revoked: bool


def is_house(name: str) -> bool:
    return name_key(name).startswith(HOUSE_PREFIX)


class Accounts:
    """Every method blocks."""

    def __init__(self, data: Path | None) -> None:
        self.database = Database(data and data / FILE_NAME, MIGRATIONS)

    def admit(self, name: str, token: str | None, *, closed: bool, names_max: int) -> tuple[str, str | None]:
        """Return the name as its team spells it, and a token if one had to be made. Raises `PeerError`."""
        if is_house(name):
            raise PeerError(Code.UNAUTHORISED, _RESERVED)
        with self.database.transaction() as connection:
            query = "SELECT name, token_hash, issued FROM teams WHERE key = ?"
            team = connection.execute(query, (name_key(name),)).fetchone()
            if team is None and not closed:
                if connection.execute("SELECT count(*) FROM teams").fetchone()[0] >= names_max:
                    raise PeerError(Code.UNAUTHORISED, "This server takes no more names; ask the organiser")
                proof = token or new_token()
                connection.execute(
                    "INSERT INTO teams VALUES (?, ?, ?, 0)", (name_key(name), name, _hash(proof))
                )
                return name, None if token else proof
        spelling, token_hash, issued = team or (name, None, False)
        if hmac.compare_digest(token_hash or b"", _hash(token or "")) and (issued or not closed):
            return spelling, None
        if closed:
            raise PeerError(Code.UNAUTHORISED, _CLOSED + self._name_for(token))
        raise PeerError(Code.UNAUTHORISED, f"The name {spelling} is taken; give its token, or choose another")

    def team_of(self, name: str, token: str) -> str | None:
        """Return the team's own spelling of its name, if the token is its token. It claims nothing."""
        with self.database.transaction() as connection:
            query = "SELECT name, token_hash FROM teams WHERE key = ?"
            spelling, token_hash = connection.execute(query, (name_key(name),)).fetchone() or (None, None)
        return spelling if hmac.compare_digest(token_hash or b"", _hash(token)) else None

    def issue(self, names: Sequence[str], *, replace: bool = False) -> list[str | None]:
        """Return a new token for each name, or None where one that was issued before still holds."""
        tokens: list[str | None] = []
        with self.database.transaction() as connection:
            for name in names:
                if is_house(name):
                    raise BadInput(f"{name}: {_RESERVED}")
                query = "SELECT 1 FROM teams WHERE key = ? AND issued AND token_hash IS NOT NULL"
                if not replace and connection.execute(query, (name_key(name),)).fetchone():
                    tokens.append(None)
                    continue
                tokens.append(token := new_token())
                connection.execute(
                    "INSERT INTO teams VALUES (?, ?, ?, 1) "
                    "ON CONFLICT (key) DO UPDATE SET token_hash = excluded.token_hash, issued = 1",
                    (name_key(name), name, _hash(token)),
                )
        return tokens

    def revoke(self, names: Sequence[str]) -> None:
        """Void the names' tokens. The names stay taken."""
        with self.database.transaction() as connection:
            keys = [(name_key(name),) for name in names]
            connection.executemany("UPDATE teams SET token_hash = NULL WHERE key = ?", keys)

    def revoked(self) -> set[str]:
        """Return the `name_key` of each team without a token."""
        with self.database.transaction() as connection:
            return {key for (key,) in connection.execute("SELECT key FROM teams WHERE token_hash IS NULL")}

    def teams(self) -> list[Team]:
        with self.database.transaction() as connection:
            rows = connection.execute("SELECT name, issued, token_hash IS NULL FROM teams ORDER BY key")
            return [Team(name, bool(issued), bool(revoked)) for name, issued, revoked in rows]

    def _name_for(self, token: str | None) -> str:
        """Return a hint for a team that has its token and has misspelt its name."""
        with self.database.transaction() as connection:
            query = "SELECT name FROM teams WHERE issued AND token_hash = ?"
            owner = connection.execute(query, (_hash(token or ""),)).fetchone()
        return f"; this token is for the name {owner[0]}" if owner else ""


def _hash(token: str) -> bytes:
    # A token is long and random, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).digest()
