"""The position as a Python bot sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from turnyard_rules.planetwars.maps import NEUTRAL
from turnyard_rules.planetwars.view import Briefing, View


class Planet(NamedTuple):
    id: int
    x: float
    y: float
    owner: int
    ships: int
    growth: int


class Fleet(NamedTuple):
    owner: int
    ships: int
    source: int
    destination: int
    trip: int
    remaining: int
    """At 1 it lands in the coming turn."""


@dataclass(frozen=True, eq=False)
class Board:
    """All that a seat knows. The NumPy tables are `briefing.trips`, `view.planets` and `view.fleets`."""

    briefing: Briefing
    view: View

    @property
    def me(self) -> int:
        """The owner number of your planets and fleets."""
        return self.briefing.you

    @property
    def turn(self) -> int:
        """The number of turns played so far."""
        return self.view.turn

    @property
    def turns_left(self) -> int:
        """How many more turns may be played, the coming one included."""
        return self.briefing.max_turns - self.view.turn

    @cached_property
    def planets(self) -> tuple[Planet, ...]:
        """All planets, by id."""
        known = enumerate(zip(self.briefing.planets, self.view.planets.tolist(), strict=True))
        return tuple(
            Planet(n, site.x, site.y, owner, ships, site.growth) for n, (site, (owner, ships)) in known
        )

    @cached_property
    def my_planets(self) -> tuple[Planet, ...]:
        return tuple(planet for planet in self.planets if planet.owner == self.me)

    @cached_property
    def neutral_planets(self) -> tuple[Planet, ...]:
        return tuple(planet for planet in self.planets if planet.owner == NEUTRAL)

    @cached_property
    def enemy_planets(self) -> tuple[Planet, ...]:
        return tuple(planet for planet in self.planets if planet.owner not in (self.me, NEUTRAL))

    @cached_property
    def fleets(self) -> tuple[Fleet, ...]:
        """All fleets, the oldest first."""
        return tuple(map(Fleet._make, self.view.fleets.tolist()))

    @cached_property
    def my_fleets(self) -> tuple[Fleet, ...]:
        return tuple(fleet for fleet in self.fleets if fleet.owner == self.me)

    @cached_property
    def enemy_fleets(self) -> tuple[Fleet, ...]:
        return tuple(fleet for fleet in self.fleets if fleet.owner != self.me)

    def trip(self, source: Planet, destination: Planet) -> int:
        """Return the number of turns that a fleet takes."""
        turns: int = self.briefing.trips.item(source.id, destination.id)
        return turns
