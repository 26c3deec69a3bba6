"""Cuts a byte stream into lines of bounded length."""

from turnyard_protocol.errors import Code, PeerError


class LineBuffer:
    def __init__(self, line_bytes_max: int) -> None:
        self.line_bytes_max = line_bytes_max
        self._data = bytearray()
        self._searched = 0  # So that a line arriving byte by byte is not scanned over and over.

    def feed(self, data: bytes | bytearray) -> None:
        self._data += data

    def next_line(self) -> bytes | None:
        """Return the next line with its line end, or None until it is whole."""
        end = self._data.find(b"\n", self._searched, self.line_bytes_max)
        if end < 0:
            if len(self._data) >= self.line_bytes_max:
                raise PeerError(Code.TOO_LONG, f"A line may have at most {self.line_bytes_max} bytes now")
            self._searched = len(self._data)
            return None
        line = bytes(self._data[: end + 1])
        del self._data[: end + 1]
        self._searched = 0
        return line
