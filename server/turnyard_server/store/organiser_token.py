"""The token of the organiser's page, and the sessions that it has opened. Only their hashes are kept."""

import hmac

from turnyard_runtime.tokens import new_token
from turnyard_server.store.accounts import hash_token
from turnyard_server.store.database import Database

SESSION_S = 12 * 3600
SESSIONS_MAX = 100


class OrganiserToken:
    """Every method blocks, and sees at once what a command has changed."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def exists(self) -> bool:
        with self._database.snapshot() as sql:
            return sql.execute("SELECT 1 FROM organiser").fetchone() is not None

    def issue(self) -> str:
        """Return a new token. It replaces the old one, and all sessions end."""
        self._replace(token := new_token())
        return token

    def revoke(self) -> None:
        self._replace(None)

    def sign_in(self, token: str, now_ms: int) -> str | None:
        """Return a new session's secret, or None if that is not the token."""
        with self._database.snapshot() as sql:  # So that a stranger never takes the lock for writing.
            (stored,) = sql.execute("SELECT token_hash FROM organiser").fetchone() or [b""]
        if not hmac.compare_digest(stored, hash_token(token)):
            return None
        session = new_token()
        with self._database.transaction() as sql:
            latest = "SELECT session_hash FROM organiser_sessions ORDER BY ends_ms DESC LIMIT ?"
            sql.execute(
                f"DELETE FROM organiser_sessions WHERE session_hash NOT IN ({latest})", (SESSIONS_MAX - 1,)
            )
            opened = sql.execute(  # A command may have just replaced the token.
                "INSERT INTO organiser_sessions SELECT ?, ? FROM organiser WHERE token_hash = ?",
                (hash_token(session), now_ms + SESSION_S * 1000, stored),
            )
        return session if opened.rowcount else None

    def is_signed_in(self, session: str, now_ms: int) -> bool:
        query = "SELECT 1 FROM organiser_sessions WHERE session_hash = ? AND ends_ms > ?"
        with self._database.snapshot() as sql:
            return sql.execute(query, (hash_token(session), now_ms)).fetchone() is not None

    def sign_out(self, session: str) -> None:
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM organiser_sessions WHERE session_hash = ?", (hash_token(session),))

    def _replace(self, token: str | None) -> None:
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM organiser")
            sql.execute("DELETE FROM organiser_sessions")
            if token is not None:
                sql.execute("INSERT INTO organiser VALUES (?)", (hash_token(token),))
