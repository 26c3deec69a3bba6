"""Folds turns into JSON on demand, and remembers the latest for the next spectator."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeAlias

from turnyard_protocol.model import to_json
from turnyard_rules.errors import BadInput
from turnyard_rules.match.fold import Match
from turnyard_server.web.library import Reel

Describe: TypeAlias = Callable[[Match], dict[str, Any]]

CACHE_BYTES_MAX = 64 * 2**20
ANSWER_BYTES_MAX = 4 * 2**20  # The turn that passes it is an answer's last.
BOOKMARKS_MAX = 16


class Encoder:
    """It blocks, and is for one thread at a time."""

    def __init__(self) -> None:
        self._cache: OrderedDict[Hashable, bytes] = OrderedDict()
        self._cached_bytes = 0
        self._bookmarks: dict[Hashable, Iterator[Match]] = {}
        """Folds that stopped just before a turn, so that playing on needs no seek."""

    def encode(self, reel: Reel, describe: Describe, turns: range) -> list[bytes]:
        """Return the first of these turns, and as many more as are allowed, undamaged and fit an answer."""
        encoded: list[bytes] = []
        size = 0
        for turn in range(turns.start, min(turns.stop, reel.last_turn + 1)):
            try:
                encoded.append(self._turn(reel, describe, turn))
            except BadInput:
                if not encoded:
                    raise
                break
            if (size := size + len(encoded[-1])) > ANSWER_BYTES_MAX:
                break
        return encoded

    def _turn(self, reel: Reel, describe: Describe, turn: int) -> bytes:
        key = reel.identity, describe, turn
        if key not in self._cache:
            self._cache[key] = to_json(describe(self._fold(reel, describe, turn)))
            self._cached_bytes += len(self._cache[key])
            time.sleep(0)  # Offers the interpreter to the event loop, where matches are played.
        self._cache.move_to_end(key)
        encoded = self._cache[key]
        while self._cached_bytes > CACHE_BYTES_MAX:
            self._cached_bytes -= len(self._cache.popitem(last=False)[1])
        return encoded

    def _fold(self, reel: Reel, describe: Describe, turn: int) -> Match:
        fold = self._bookmarks.pop((reel.identity, describe, turn), iter(()))
        match = next(fold, None) or next(fold := reel.replay(turn), None)
        if match is None:
            raise BadInput(f"turn {turn} is missing from the log")
        self._bookmarks[reel.identity, describe, turn + 1] = fold
        if len(self._bookmarks) > BOOKMARKS_MAX:
            del self._bookmarks[next(iter(self._bookmarks))]
        return match
