"""A match as a log of events, and the fold that turns them into state. docs/log-format.md has the format."""

from turnyard_rules.match.fold import Match
from turnyard_rules.match.log import MatchLog

__all__ = ["Match", "MatchLog"]
