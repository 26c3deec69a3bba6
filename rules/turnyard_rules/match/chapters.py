"""Cuts a log at its snapshots. Sealed, each chapter is a zstd frame, so that any turn opens quickly."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from turnyard_rules.compression import ZSTD_MAGIC, expand, peek, zstd_frame, zstd_frames
from turnyard_rules.match.lines import as_written

LOG_BYTES_MAX = 512 * 2**20
HEADER_TURN = -1

_SNAPSHOT_LINE = re.compile(rb'\{"turn":([0-9]{1,9}),"snapshot":')
_NEXT_SNAPSHOT_LINE = re.compile(rb"\n" + _SNAPSHOT_LINE.pattern)


class Chapter(NamedTuple):
    first_turn: int
    stored: bytes | memoryview

    def lines(self) -> Iterator[bytes]:
        """Yield each line with its line end, which only a torn last one lacks."""
        return iter(io.BytesIO(expand(bytes(self.stored), LOG_BYTES_MAX)))


def seal(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the frames of the sealed log."""
    chapter: list[bytes] = []
    for line in lines:
        if _SNAPSHOT_LINE.match(line):
            yield zstd_frame(b"".join(chapter))
            chapter.clear()
        chapter.append(line)
    yield zstd_frame(b"".join(chapter))


def chapters_of(data: bytes) -> list[Chapter]:
    """Find the chapters of a log that is sealed, plain, or compressed again by some other tool."""
    if data.startswith(ZSTD_MAGIC):
        first, *rest = zstd_frames(data)
        openings = [_SNAPSHOT_LINE.match(peek(frame, 40)) for frame in rest]
        later = [Chapter(int(found[1]), frame) for found, frame in zip(openings, rest, strict=True) if found]
        if rest and len(later) == len(rest):
            return [Chapter(HEADER_TURN, first), *later]
    text = as_written(expand(data, LOG_BYTES_MAX))
    cuts = [(int(found[1]), found.start() + 1) for found in _NEXT_SNAPSHOT_LINE.finditer(text)]
    return [
        Chapter(turn, memoryview(text)[start:end])
        for (turn, start), (_, end) in pairwise([(HEADER_TURN, 0), *cuts, (0, len(text))])
    ]
