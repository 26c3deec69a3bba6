"""Who may see a match that is played under fog of war while that could still help a player."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Spectating:
    open_board: bool = False
    """Everyone may."""
    delay_s: int | None = None
    """Everyone may, this long after each turn."""
    token: str | None = None
    """Whoever has this token may."""
