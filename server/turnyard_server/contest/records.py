"""What the standings need to know of a finished match."""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import Self

from pydantic import model_validator

from turnyard_protocol.limits import SEATS_MAX, SEATS_MIN
from turnyard_protocol.messages import name_key
from turnyard_rules.errors import error_context
from turnyard_rules.match.events import Stake
from turnyard_rules.match.log import MatchLog
from turnyard_rules.registry import load_game
from turnyard_rules.turns import ranks_by
from turnyard_server.hosting.lobby import UNRATED
from turnyard_server.store.summary import Summary, summarise


class MatchRecord(Summary):
    """A finished match as the index and a bundle keep it."""

    started_at_ms: int
    stake: Stake

    @model_validator(mode="after")
    def _has_each_seat_once(self) -> Self:
        seats, outcome = len(self.entrants), self.outcome
        lists = (
            outcome.scores or outcome.ranks,
            outcome.ranks,
            outcome.rated_ranks,
            self.misses,
            self.crashes,
        )
        if not SEATS_MIN <= seats <= SEATS_MAX or any(len(values) != seats for values in lists):
            raise ValueError("A result has one entry for each seat in every list")
        if self.stake.counts_for != "nothing" and len(set(map(name_key, self.names))) < seats:
            raise ValueError("A team holds at most one seat in a match that counts")
        if not all(abs(number) < 2**53 for number in chain([self.ended_at_ms, self.started_at_ms], *lists)):
            raise ValueError("A number is too large")
        return self

    @property
    def placings(self) -> tuple[int, ...]:
        """The ranks that count. Whatever the game made of an empty seat, it comes last."""
        return _placings(self.outcome.rated_ranks, self.stake.absent or ())

    @property
    def points(self) -> list[float]:
        """By seat: one for each seat behind it, and half for each level with it. An empty seat gets none."""
        placings, absent = self.placings, self.stake.absent or ()
        return [
            0.0 if seat in absent else len(placings) - place - (placings.count(place) - 1) / 2
            for seat, place in enumerate(placings)
        ]

    def is_secret(self, map_is_secret: Callable[["MatchRecord"], bool]) -> bool:
        """Say whether its log and scores would lift the fog from a map that is still in use."""
        return load_game(self.game).keeps_secrets and map_is_secret(self)

    def without_scores(self) -> Self:
        """For a match whose map is still a secret. The standings need only its ranks."""
        return self.model_copy(update={"outcome": self.outcome.model_copy(update={"scores": ()})})

    def won(self, seat: int) -> bool:
        """Say whether the seat held first place alone."""
        placings = self.placings
        return placings[seat] == 1 and placings.count(1) == 1

    def loss_ratio(self, seat: int) -> float | None:
        """Return the winner's score over the seat's own, or None if it came first or they are secret."""
        placings, scores = self.placings, self.outcome.scores
        if placings[seat] == 1 or not scores:
            return None
        return max(scores[placings.index(1)], 1) / max(scores[seat], 1)


@lru_cache(maxsize=4096)  # Standings ask often, and matches end in few different orders.
def _placings(ranks: tuple[int, ...], absent: tuple[int, ...]) -> tuple[int, ...]:
    return ranks_by([(0, 0) if seat in absent else (1, -rank) for seat, rank in enumerate(ranks)])


def record_of(log: MatchLog) -> MatchRecord | None:
    """Return None if the match is not finished."""
    if (summary := summarise(log)) is None:
        return None
    with error_context("its result"):
        return MatchRecord(
            **dict(summary), started_at_ms=log.created.at_ms, stake=log.created.stake or UNRATED
        )
