"""Reads text files as people really save them."""

import codecs
import re
from collections.abc import Iterator

from turnyard_rules.errors import BadInput, quoted

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # Before UTF-16, whose mark it starts with.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")


def decode_text(data: bytes) -> str:
    """Decode UTF-8, 16 or 32, with or without a byte-order mark, and end every line with LF alone.

    Bytes that are not valid UTF-8 are read as Windows-1252, which is what old editors wrote.
    """
    text = data.decode(_encoding(data), errors="turnyard-legacy").lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def meaningful_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the words of each line that has any before its `#` comment."""
    for number, line in enumerate(text.split("\n"), start=1):
        if words := line.partition("#")[0].split():
            yield number, words


def read_integer(word: str, meaning: str, low: int, high: int, *, line: int) -> int:
    if not _INTEGER.fullmatch(word) or not low <= int(word) <= high:
        raise BadInput(
            f"{meaning} must be a whole number from {low} to {high}, not {quoted(word)}", line=line
        )
    return int(word)


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    head = data[:256]
    for half, encoding in ((head[1::2], "utf-16-le"), (head[0::2], "utf-16-be")):
        if half and half.count(0) > len(half) / 2:
            return encoding
    return "utf-8"


def _read_as_legacy(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


codecs.register_error("turnyard-legacy", _read_as_legacy)
