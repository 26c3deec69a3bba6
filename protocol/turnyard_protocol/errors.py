"""What can go wrong on a connection. The peer's mistakes and our own are different exceptions."""

from enum import StrEnum


class Code(StrEnum):
    """Stable reasons for an error message."""

    MALFORMED = "malformed"
    INVALID = "invalid"
    UNEXPECTED = "unexpected"
    OUT_OF_TURN = "out_of_turn"
    LATE = "late"
    REPEATED = "repeated"
    TOO_LONG = "too_long"
    TOO_FAST = "too_fast"
    TOO_SLOW = "too_slow"
    UNSUPPORTED_PROTOCOL = "unsupported_protocol"
    UNKNOWN_GAME = "unknown_game"
    UNKNOWN_MATCH = "unknown_match"
    UNAUTHORISED = "unauthorised"
    REPLACED = "replaced"
    BUSY = "busy"


# After these the conversation goes on; any other ends it.
SURVIVABLE = frozenset(
    {Code.MALFORMED, Code.INVALID, Code.UNEXPECTED, Code.OUT_OF_TURN, Code.LATE, Code.REPEATED}
)


class PeerError(Exception):
    """The other end broke the protocol or a limit, or cannot be served."""

    def __init__(self, code: Code, message: str, path: str = "") -> None:
        super().__init__(f"{path}: {message}" if path else message)
        self.code, self.message, self.path = code, message, path


class LocalError(Exception):
    """This end tried to send what the protocol does not allow now: a bug in the caller."""
