"""What an organiser decides about a running server."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from turnyard_protocol.limits import Limits
from turnyard_rules.game import AnyGame, GameMap
from turnyard_rules.match.creation import MatchPlan


@dataclass(frozen=True)
class SeatingPolicy:
    """How the ladder makes its tables. By default, any full table starts at once."""

    more_sizes: tuple[int, ...] = ()
    """Seat counts above the policy's own."""
    gather_s: float = 0
    """How long a bot may be kept waiting for a better choice of opponents."""
    shuffle: bool = False
    """Otherwise seats go by order of arrival."""
    fill_after_s: float | None = None
    """When house bots take the empty seats beside connected bots; None is never."""
    fill_with: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The names of those house bots, by game. They also give a new upload its placement matches, at once."""
    maps: tuple[GameMap, ...] = ()
    """The maps to draw from, if the server hosts a single game."""


@dataclass(frozen=True)
class Policy:
    """Which matches a server hosts, for whom, and within what limits."""

    plans: Mapping[str, MatchPlan]
    """By name, for each game that is hosted."""
    seats: int = 2
    """Of the smallest table."""
    seed: int | None = None
    """Makes the series of matches repeatable, and so guessable."""
    closed: bool = False
    heartbeats: bool = True
    lag_cap_ms: int = 100
    grace_ms: int = 30_000
    """How long a recovered match waits for its bots."""
    limits: Limits = field(default_factory=Limits)
    seating: SeatingPolicy = field(default_factory=SeatingPolicy)

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.seats, *self.seating.more_sizes)

    def sizes_for(self, game: str) -> Sequence[int]:
        """Return the sizes of table at which a game is played, the smallest first."""
        return fitting_sizes(self.plans[game].game, self.sizes) if game in self.plans else self.sizes


def fitting_sizes(game: AnyGame, sizes: Sequence[int]) -> Sequence[int]:
    """Return those of a server's sizes that the game takes, or else the game's own nearest."""
    return [size for size in sizes if size in game.seat_counts] or [game.seats_near(min(sizes))]
