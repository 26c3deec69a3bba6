"""The rows of a table of standings, and their export."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from turnyard_rules.errors import BadInput, quoted
from turnyard_server.contest.decisions import Format
from turnyard_server.contest.history import RatingEntry
from turnyard_server.store.spreadsheets import csv_bytes
from turnyard_server.wording import EPOCH, LAST_MS, MILLISECOND, moment_text

UNRANKED = 0
"""A row's rank until `ranked` has seen it."""


class Standing(NamedTuple):
    """A team on a ladder. All but its name is of the version that played last."""

    rank: int
    team: str
    version: str
    rating: float
    mu: float
    sigma: float
    matches: int
    wins: int
    misses: int
    crashes: int


class Placing(NamedTuple):
    """A team in a tournament. The fields that its format lacks are 0."""

    rank: int
    team: str
    version: str
    strength: float
    low: float
    high: float
    matches: int
    wins: int
    draws: int
    no_shows: int
    points: float = 0.0
    buchholz: float = 0.0
    """The sum of its opponents' points."""
    byes: int = 0
    reached: int = 0
    """Its last round in a knockout."""
    seed: int = 0


_OWN_COLUMNS: dict[Format, tuple[str, ...]] = {
    "round-robin": ("strength", "low", "high"),
    "swiss": ("points", "buchholz", "seed", "byes"),
    "knockout": ("reached", "points", "seed"),
}


Row = TypeVar("Row", Standing, Placing)


class Standings(NamedTuple):
    game: str
    rows: Sequence[Standing] | Sequence[Placing]
    as_of_ms: int | None = None
    tournament: str | None = None
    phase: str | None = None
    format: Format = "round-robin"

    @property
    def headings(self) -> tuple[str, ...]:
        if self.tournament is None:
            return Standing._fields
        return "rank", "team", "version", *_OWN_COLUMNS[self.format], "matches", "wins", "draws", "no_shows"

    def as_json(self) -> dict[str, Any]:
        return {
            "game": self.game,
            "tournament": self.tournament,
            "phase": self.phase,
            **({"format": self.format} if self.format != "round-robin" else {}),
            "as_of": None if self.as_of_ms is None else moment_text(self.as_of_ms),
            "standings": [dict(zip(self.headings, cells, strict=True)) for cells in self._cells()],
        }

    def as_csv(self) -> bytes:
        return csv_bytes([self.headings, *self._cells()])

    def _cells(self) -> Iterable[tuple[Any, ...]]:
        return map(attrgetter(*self.headings), self.rows)


def ladder_rows(steps: Iterable[RatingEntry]) -> list[Standing]:
    rows = [standing_of(step) for step in steps]
    return ranked(rows, [row.rating for row in rows])


def standing_of(step: RatingEntry) -> Standing:
    # Rounded, so that a last bit that differs between two machines changes nothing.
    rating, mu, sigma = (round(value, 3) + 0.0 for value in (step.rating.sure, step.mu, step.sigma))
    counts = step.matches, step.wins, step.misses, step.crashes
    return Standing(UNRANKED, step.name, step.version, rating, mu, sigma, *counts)


def ranked(rows: Sequence[Row], merits: Sequence[float]) -> list[Row]:
    """Sort the rows and number them. Equal merits share a rank."""
    ordered = sorted(zip(merits, rows, strict=True), key=lambda pair: (-pair[0], pair[1].team))
    ranks: dict[float, int] = {}
    return [
        row._replace(rank=ranks.setdefault(merit, place)) for place, (merit, row) in enumerate(ordered, 1)
    ]


def read_moment(text: str) -> int:
    """Read a date, which means its end, or a time. Both are in UTC unless they name an offset."""
    text = text.strip().upper().removesuffix(" UTC")
    try:
        if len(text) <= len("2026-03-01"):
            moment = datetime.combine(date.fromisoformat(text), time.max)
        else:
            moment = datetime.fromisoformat(text)
    except ValueError as error:
        raise BadInput(f"{quoted(text)} is not a date; write 2026-03-01 or 2026-03-01T18:00+01:00") from error
    unix_ms = (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // MILLISECOND
    return min(max(0, unix_ms), LAST_MS)
