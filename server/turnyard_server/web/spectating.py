"""Who may see a match that is played under fog of war while that could still help a player."""

from collections import deque
from dataclasses import dataclass

import trio

from turnyard_rules.match.fold import Match


@dataclass(frozen=True)
class Spectating:
    open_board: bool = False
    """Everyone may."""
    delay_s: int | None = None
    """Everyone may, this long after each turn."""
    token: str | None = None
    """Whoever has this token may."""
    open_notes: bool = False
    """Everyone who may watch also sees every bot's notes, as in the demo."""


class Delay:
    """Knows which turns were saved too lately to be shown."""

    def __init__(self, seconds: int) -> None:
        self._seconds, self._started_at = seconds, trio.current_time()
        self._fresh: deque[tuple[float, str]] = deque()
        self._fresh_turns: dict[str, deque[int]] = {}

    def observe(self, match: Match) -> None:
        self._ripen()
        if match.game.fog_of_war:
            self._fresh.append((trio.current_time(), match.created.match))
            self._fresh_turns.setdefault(match.created.match, deque()).append(match.turn)

    def last_turn(self, match_id: str, saved_turn: int) -> int:
        """Return the last turn that may be shown, or -1."""
        self._ripen()
        if trio.current_time() < self._started_at + self._seconds:
            return -1  # Nobody knows when the turns from before a restart were saved.
        fresh = self._fresh_turns.get(match_id)
        return fresh[0] - 1 if fresh else saved_turn

    def _ripen(self) -> None:
        while self._fresh and self._fresh[0][0] + self._seconds <= trio.current_time():
            _, match_id = self._fresh.popleft()
            self._fresh_turns[match_id].popleft()
            if not self._fresh_turns[match_id]:
                del self._fresh_turns[match_id]
