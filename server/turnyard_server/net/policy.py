"""What an organiser decides about a running server."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from turnyard_protocol.limits import Limits
from turnyard_rules.match.creation import MatchPlan


@dataclass(frozen=True)
class Policy:
    plans: Mapping[str, MatchPlan]
    """By name, for each game that is hosted."""
    seats: int = 2
    seed: int | None = None
    """Makes the series of matches repeatable, and so guessable."""
    closed: bool = False
    heartbeats: bool = True
    lag_cap_ms: int = 100
    grace_ms: int = 30_000
    """How long a recovered match waits for its bots."""
    limits: Limits = field(default_factory=Limits)
