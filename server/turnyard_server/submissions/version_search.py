"""Searches all teams' versions at once, without loading them all. Every function blocks."""

from turnyard_protocol.messages import name_key
from turnyard_server.store.database import Database

BUILD_RESULTS = {"passed": "yes", "failed": "no", "queued": None}
"""How the database has each."""


def find_versions(
    database: Database, text: str, result: str, offset: int, limit: int
) -> tuple[list[tuple[str, str, str]], int]:
    """Return a page of (team, game, version), the latest first, and how many there are in all.

    `text` is part of a team's name, or a whole version. `result` is one of `BUILD_RESULTS`, or empty for any.
    """
    chosen = "FROM versions WHERE (instr(team, :text) OR version = :text) AND (:any OR built IS :built)"
    values = {"text": name_key(text), "any": not result, "built": BUILD_RESULTS.get(result)}
    with database.snapshot() as sql:
        (total,) = sql.execute(f"SELECT count(*) {chosen}", values).fetchone()
        page = sql.execute(
            f"SELECT name, game, version {chosen} ORDER BY number DESC LIMIT :limit OFFSET :offset",
            {**values, "limit": limit, "offset": offset},
        )
        return page.fetchall(), total


def teams_whose_latest_failed(database: Database) -> set[str]:
    """Return them by `name_key`."""
    query = (
        "SELECT team FROM (SELECT team, built, max(requested) FROM versions GROUP BY team) WHERE built = 'no'"
    )
    with database.snapshot() as sql:
        return {team for (team,) in sql.execute(query)}
