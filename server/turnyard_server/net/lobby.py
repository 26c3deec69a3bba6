"""The bots that wait for a match, and who is seated next."""

from turnyard_protocol.messages import name_key
from turnyard_server.net.remote_seat import RemoteSeat


class Lobby:
    def __init__(self, seats: int) -> None:
        self._seats = seats
        self.waiting: list[RemoteSeat] = []

    def join(self, seat: RemoteSeat) -> None:
        self.waiting.append(seat)

    def leave(self, seat: RemoteSeat) -> bool:
        """Take a bot out of the queue, and say whether it was still there."""
        if present := seat in self.waiting:
            self.waiting.remove(seat)
        return present

    def next_table(self) -> list[RemoteSeat] | None:
        """Take out the first full table, in order of arrival. A team never plays itself."""
        tables: dict[str, dict[str, RemoteSeat]] = {}
        for seat in self.waiting:
            table = tables.setdefault(seat.game, {})
            table.setdefault(name_key(seat.entrant.name), seat)
            if len(table) == self._seats:
                for chosen in table.values():
                    self.waiting.remove(chosen)
                return list(table.values())
        return None
