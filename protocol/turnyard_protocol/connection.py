"""The conversation as a state machine: bytes go in, checked messages come out, and the reverse.

One connection serves one match. Both ends follow the same table, so whatever one may send the other
accepts. A `PeerError` leaves the machine as it was; the caller decides whether to go on.
"""

import re
from enum import Enum
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from turnyard_protocol.dialect import Dialect
from turnyard_protocol.errors import SURVIVABLE, Code, LocalError, PeerError
from turnyard_protocol.limits import GREETING_BYTES_MAX, LINE_BYTES_MAX, ORDERS_MAX, STRINGS_MAX
from turnyard_protocol.messages import (
    PROTOCOL_VERSION,
    Answer,
    BotMessage,
    Error,
    Hello,
    ServerMessage,
    Start,
    Turn,
    Update,
)
from turnyard_protocol.model import Model, first_problem, to_json
from turnyard_protocol.rows import read_json_rows


class Phase(Enum):
    GREETING = "before hello"
    ADMITTING = "before welcome"
    READMITTING = "before the welcome back"
    WAITING = "while waiting for a match"
    PLAYING = "during a match"
    OVER = "after the result"


_GREETING, _ADMITTING, _READMITTING, _WAITING, _PLAYING, _OVER = Phase

_OPEN_A_TURN = (Turn, Start, Update)
_BEFORE_ORDERS = re.compile(rb'\{(?: ?"(?:type|match|turn)": ?(?:"[\w-]*+"|\d++),){0,3} ?"orders":')

TRANSITIONS: dict[tuple[Phase, str], Phase] = {
    (_GREETING, "hello"): _ADMITTING,  # Or READMITTING, if it resumes.
    (_ADMITTING, "welcome"): _WAITING,
    (_READMITTING, "welcome"): _PLAYING,
    (_WAITING, "start"): _PLAYING,
    (_PLAYING, "start"): _PLAYING,  # Asked again after a rejoin.
    (_PLAYING, "turn"): _PLAYING,
    (_PLAYING, "update"): _PLAYING,
    (_PLAYING, "answer"): _PLAYING,
    (_PLAYING, "finish"): _PLAYING,
    (_PLAYING, "result"): _OVER,
    (_OVER, "answer"): _OVER,  # It was sent before the result arrived.
    **{(phase, kind): phase for phase in (_WAITING, _PLAYING, _OVER) for kind in ("ping", "pong")},
    **{(phase, "error"): phase for phase in Phase},
}


class LineBuffer:
    """Holds received bytes until a line is whole. Too long a line raises `PeerError`."""

    def __init__(self, line_bytes_max: int) -> None:
        self.line_bytes_max = line_bytes_max
        self._data = bytearray()
        self._searched = 0  # So that a line arriving byte by byte is not scanned over and over.

    def __bytes__(self) -> bytes:
        return bytes(self._data)

    def __len__(self) -> int:
        return len(self._data)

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


class _End:
    """What both ends share: the phase, and the bytes not yet read."""

    def __init__(self, line_bytes_max: int) -> None:
        self.phase = Phase.GREETING
        self._lines = LineBuffer(line_bytes_max)

    @property
    def unread(self) -> bytes:
        """What has been received, but not yet taken as a message."""
        return bytes(self._lines)

    @property
    def unread_bytes(self) -> int:
        return len(self._lines)

    def receive_data(self, data: bytes | bytearray) -> None:
        self._lines.feed(data)

    def _send(self, message: BotMessage | ServerMessage) -> bytes:
        if (phase := self._phase_after(message)) is None:
            raise LocalError(f"{message.type} cannot be sent {self.phase.value}")
        self.phase = phase
        return to_json(message, newline=True)

    def _accept(self, message: BotMessage | ServerMessage) -> None:
        if (phase := self._phase_after(message)) is None:
            raise PeerError(Code.UNEXPECTED, f"No {message.type} is expected {self.phase.value}", "type")
        self.phase = phase

    def _phase_after(self, message: BotMessage | ServerMessage) -> Phase | None:
        phase = TRANSITIONS.get((self.phase, message.type))
        return Phase.READMITTING if phase and message.type == "hello" and message.resume else phase


class ServerEnd(_End):
    """The end that runs the match. Set `dialect` once the hello has named the game."""

    def __init__(self, line_bytes_max: int = LINE_BYTES_MAX) -> None:
        super().__init__(GREETING_BYTES_MAX)
        self.dialect: Dialect | None = None
        self.last_line = b""
        self.orders_max = ORDERS_MAX
        self._line_bytes_max = line_bytes_max
        self._latest: Start | Turn | Update | None = None
        self._answered = False

    def send(self, message: ServerMessage) -> bytes:
        data = self._send(message)
        if isinstance(message, _OPEN_A_TURN):
            self._latest, self._answered = message, False
        if self.phase is Phase.PLAYING:
            self._lines.line_bytes_max = self._line_bytes_max
        return data

    def refuse(self, error: PeerError, *, fatal: bool = False) -> bytes:
        fatal = fatal or error.code not in SURVIVABLE
        return self.send(Error(code=error.code.value, path=error.path, message=error.message, fatal=fatal))

    def next_message(self) -> BotMessage | None:
        """Return the bot's next message, or None until one is whole. An answer is to the last question."""
        if (line := self._lines.next_line()) is None:
            return None
        self.last_line = line
        if len(line) > 2 * STRINGS_MAX and line.count(b'"') - line.count(b'\\"') > 2 * STRINGS_MAX:
            raise PeerError(Code.MALFORMED, f"A message may have at most {STRINGS_MAX} fields and strings")
        if self.dialect is None:
            message: BotMessage = _read_hello(line)
        else:
            message = _read_usual_answer(self.dialect, line) or _read(self.dialect.from_bot, line)
        if message.type == "answer":
            self._check_answer(message)
        self._accept(message)
        return message

    def _check_answer(self, answer: Answer) -> None:
        if self._latest is None:
            raise PeerError(Code.OUT_OF_TURN, "No turn has been asked yet")
        match, turn = self._latest.match, self._latest.turn
        if answer.match != match:
            raise PeerError(Code.OUT_OF_TURN, f"This connection plays match {match}", "match")
        if answer.turn > turn:
            raise PeerError(
                Code.OUT_OF_TURN, f"Turn {answer.turn} has not been asked; turn {turn} has", "turn"
            )
        if answer.turn < turn:
            raise PeerError(Code.LATE, f"Turn {answer.turn} is over; turn {turn} has been asked", "turn")
        if self._latest.type == "update":
            raise PeerError(Code.OUT_OF_TURN, f"This seat does not move in turn {turn}", "turn")
        if self._answered:
            raise PeerError(Code.REPEATED, f"Turn {turn} has its answer; the first one stands", "turn")
        if len(answer.orders) > self.orders_max:
            raise PeerError(Code.INVALID, f"This answer may have at most {self.orders_max} orders", "orders")
        self._answered = True


class BotEnd(_End):
    """The bot's end. A bad message from the server raises `PeerError`."""

    def __init__(self, dialect: Dialect) -> None:
        super().__init__(LINE_BYTES_MAX)
        self._dialect = dialect

    def send(self, message: BotMessage) -> bytes:
        return self._send(message)

    def next_message(self) -> ServerMessage | None:
        """Return the server's next message, skipping any of a type that a later version added."""
        while (line := self._lines.next_line()) is not None:
            try:
                message: ServerMessage = _read(self._dialect.from_server, line)
            except _UnknownType:
                continue
            self._accept(message)
            return message
        return None


class _UnknownType(PeerError):
    pass


class _Envelope(Model):
    type: str
    protocol: int | None = None


def _read_hello(line: bytes) -> Hello:
    # Check the version first, or a later version's hello would be refused for its new fields.
    envelope = _read(_adapter(_Envelope), line)
    if envelope.type != "hello":
        raise PeerError(Code.UNEXPECTED, "The first message must be a hello", "type")
    if envelope.protocol not in (None, PROTOCOL_VERSION):
        raise PeerError(Code.UNSUPPORTED_PROTOCOL, f"This end speaks version {PROTOCOL_VERSION}", "protocol")
    hello: Hello = _read(_adapter(Hello), line, tagged=False)
    return hello


def _read_usual_answer(dialect: Dialect, line: bytes) -> Answer | None:
    """Read the orders straight into an array, and leave pydantic the rest of the line.

    Returns None for a line that is unusual or wrong, so that pydantic reads all of it and names the fault.
    """
    if not dialect.order_columns or not (before := _BEFORE_ORDERS.match(line)):
        return None
    if not (found := read_json_rows(line, before.end(), len(dialect.order_columns))):
        return None
    orders, after = found[0], line[found[1] :]
    if len(orders) > ORDERS_MAX or b'"orders"' in after or b"\\" in after:  # The key might come again.
        return None
    try:
        answer = dialect.from_bot.validate_json(b"%bnull%b" % (before[0], after))
    except ValidationError:
        return None
    assert isinstance(answer, Answer), "no other message has orders"
    vars(answer)["orders"] = orders  # It is frozen, but nobody has seen it yet.
    return answer


@cache
def _adapter(model: Any) -> TypeAdapter[Any]:
    return TypeAdapter(model)


def _read(adapter: TypeAdapter[Any], line: bytes, *, tagged: bool = True) -> Any:
    try:
        return adapter.validate_json(line)
    except ValidationError as error:
        kind = error.errors(include_url=False, include_input=False, include_context=False)[0]["type"]
        path, sentence = first_problem(error)
        if kind == "union_tag_invalid":
            raise _UnknownType(Code.INVALID, "There is no such type of message", "type") from None
        if not path or path == "type":
            detail = f" ({sentence})" if kind == "json_invalid" else ""
            raise PeerError(Code.MALFORMED, f"Each line must be a JSON object with a type{detail}") from None
        # A union puts the message's type before the path.
        raise PeerError(Code.INVALID, sentence, (tagged and path.partition(".")[2]) or path) from None
