"""What the routes need from a collection of matches, hosted or in a folder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from starlette.requests import HTTPConnection

from turnyard_rules.match.fold import Match
from turnyard_rules.turns import Outcome
from turnyard_server.store.summary import Catalogue, Summary
from turnyard_server.web.limits import ThreadQueue
from turnyard_server.web.notices import Notices

LOGS_KEPT_OPEN = 8


class VisibleMatch(NamedTuple):
    """As much of a match as one visitor may see."""

    cache_key: Hashable
    """Identifies the match, or the version of its file. It is the same for every visitor."""
    match: Match
    """The match at some turn. Read only what never changes from it, such as the game and the names."""
    last_turn: int
    replay: Callable[[int], Iterator[Match]]
    """Yields from the given turn on. It blocks, and may go past `last_turn`."""
    live: bool = False
    """Whether more turns are to come."""
    outcome: Outcome | None = None
    log: Callable[[], bytes] | None = None
    """Reads the log, and blocks. None while the log is a secret."""

    @property
    def first_turn(self) -> int:
        """0, except in a fork."""
        return self.match.created.first_turn


class MatchLibrary(ABC):
    """The matches that a site shows. Methods raise `HTTPException`, or `BadInput` for a damaged file."""

    catalogue: Catalogue
    flogs: Sequence[Path] = ()
    flog_from: int | None = None
    """The number that f-logs give the first position, if the user has said it."""

    def __init__(self) -> None:
        # Two queues, so that a long list or a download does not delay a seek.
        self.seek_queue, self.bulk_queue = ThreadQueue(), ThreadQueue()

    @abstractmethod
    async def open(self, visitor: HTTPConnection, match_id: str) -> VisibleMatch: ...

    @abstractmethod
    async def note_files(self, visitor: HTTPConnection, visible: VisibleMatch) -> Mapping[int, Path]:
        """Return, by seat, the notes that the visitor may read. A file need not exist."""

    def saved_flogs(self, visible: VisibleMatch) -> Sequence[tuple[int, Path]]:
        """Return the f-logs that the seats wrote, each with its seat. It blocks."""
        return ()

    def clearance(self, visitor: HTTPConnection) -> Hashable:
        """Return a value that is equal for visitors to whom `open` shows the same."""
        return None

    async def await_catalogue(self) -> None:  # noqa: B027
        """Give the catalogue a moment to take in the matches that have just ended."""

    def withholds(self, visitor: HTTPConnection, summary: Summary) -> bool:
        """Say whether a finished match's result is still a secret."""
        return False

    def hosted_games(self) -> Sequence[str]:
        return ()

    def notices(self) -> Notices:
        return Notices()

    def running(self, visitor: HTTPConnection) -> list[dict[str, Any]]:
        return []

    def waiting(self) -> list[dict[str, Any]]:
        return []

    def page_context(self) -> dict[str, Any]:
        """For the list of matches: the files that are not finished matches, and how many are still unread."""
        return {"others": (), "unread": 0}
