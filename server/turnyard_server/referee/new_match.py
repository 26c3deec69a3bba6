"""Gives each new match its id and its secrets."""

import secrets
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase

from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.events import Entrant
from turnyard_rules.match.fold import Match
from turnyard_server.referee.clock import unix_ms

GRADING = "grading"
GRADING_IDS = f"{GRADING}-[0-9]*"
"""A glob. A grading match is private, and its id says so even where the database is lost or behind."""


def new_match(
    plan: MatchPlan,
    entrants: Sequence[Entrant],
    seed: int | str | None = None,
    now_ms: int | None = None,
    id_prefix: str | None = None,
) -> Match:
    """Create a match whose id sorts by time. Without a seed it gets one that no bot can guess."""
    now_ms = unix_ms() if now_ms is None else now_ms
    stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now_ms / 1000))
    return plan.create(
        entrants,
        seed=secrets.randbits(128) if seed is None else seed,
        match_id=f"{id_prefix or plan.game.name[:30]}-{stamp}-{secrets.token_hex(4)}",
        salt=secrets.token_hex(16),
        now_ms=now_ms,
    )


def is_grading(match_id: str) -> bool:
    return fnmatchcase(match_id, GRADING_IDS)


def start_of(match_id: str) -> list[str]:
    """Return a key that sorts the ids of any games by their matches' start."""
    return match_id.rsplit("-", 3)[-3:]
