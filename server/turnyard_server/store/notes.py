"""Bots' notes for the viewer: a file for each seat beside the log, a line of JSON for each turn.

They are no part of the match, so they are neither chained nor synced, and losing them stops nothing.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from turnyard_protocol.limits import SEATS_MAX
from turnyard_protocol.messages import Note
from turnyard_protocol.model import to_json

NOTES_BYTES_MAX = 16 * 2**20  # For one seat in one match.


def companion_path(log: Path, seat: int, kind: str) -> Path:
    """Name a seat's file that belongs to a log, such as its `notes` or its `stderr.txt`."""
    stem = log.name.removesuffix(".zst").removesuffix(".jsonl")
    return log.with_name(f"{stem}.seat{seat}.{kind}")


def remove_companions(log: Path) -> None:
    """Delete what an earlier match of this name left, so that it is not taken for the new one's."""
    for seat, kind in product(range(SEATS_MAX), ("notes", "stderr.txt")):
        with suppress(OSError):
            companion_path(log, seat, kind).unlink()


def append_to_file(path: Path, data: bytes, bytes_max: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        if file.tell() + len(data) <= bytes_max:
            file.write(data)


def keep_notes(
    log: Path,
    turn: int,
    notes: Sequence[Sequence[Note]],
    append: Callable[[Path, bytes, int], None] = append_to_file,
) -> None:
    """Store each seat's notes on the question of `turn`, which showed the position after `turn` - 1."""
    for seat, written in enumerate(notes):
        if written:
            with suppress(OSError):
                line = to_json({"turn": turn, "notes": written}, newline=True)
                append(companion_path(log, seat, "notes"), line, NOTES_BYTES_MAX)
