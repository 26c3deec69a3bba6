"""Which teams are there for one game: waiting, playing, or between two connections."""

from collections import Counter
from math import inf

import trio

from turnyard_server.net.remote_seat import RemoteSeat

RETURN_S = 5.0  # A bot is started afresh for each match, and then connects again.


class Attendance:
    """Teams are given by their `name_key`. Private rooms do not count."""

    def __init__(self) -> None:
        self.playing: Counter[str] = Counter()
        self.names: dict[str, str] = {}
        self._seats: Counter[str] = Counter()
        self._left_at: dict[str, float] = {}  # The latest last.

    def come(self, seat: RemoteSeat, *, playing: bool = False) -> None:
        self.names[seat.team] = seat.entrant.name
        self._seats[seat.team] += 1
        if playing:
            self.playing[seat.team] += 1

    def go(self, seat: RemoteSeat, *, playing: bool = False) -> None:
        for counter in (self._seats, self.playing) if playing else (self._seats,):
            counter[seat.team] -= 1
            if not counter[seat.team]:
                del counter[seat.team]
        self._left_at.pop(seat.team, None)
        self._left_at[seat.team] = trio.current_time()

    def away_s(self, team: str) -> float:
        return 0.0 if team in self._seats else trio.current_time() - self._left_at.get(team, -inf)

    def around(self) -> set[str]:
        teams, since = set(self._seats), trio.current_time() - RETURN_S
        for team, left_at in reversed(self._left_at.items()):
            if left_at < since:
                break
            teams.add(team)
        return teams
