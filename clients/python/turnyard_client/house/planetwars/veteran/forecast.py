"""What will happen if nobody launches again. Tables are indexed by turns from now, then by planet."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from turnyard_rules.planetwars import NEUTRAL, Board

Table: TypeAlias = NDArray[np.int64]

OURS, NOBODYS, THEIRS = 1, 0, -1
"""The sides. In battles, all opponents count as one."""
HORIZON = 40
"""How many turns to look ahead. No trip on a contest map takes over 30."""
FEAR_WHEN_BEHIND = 0.6
"""The share of the enemy's ships to reckon with while we are being outgrown, when playing safe loses."""
NEIGHBOURS = 30
"""Only this many of the nearest planets count as able to reach a planet."""


class Forecast:
    """Plays the fleets in flight forward. Row 0 is the present, and row `t` follows turn `t`."""

    def __init__(self, board: Board) -> None:
        self.turns_left = board.turns_left
        self.trips = board.briefing.trips.astype(np.int64)
        self.growth = np.array([planet.growth for planet in board.planets])
        self.turns = np.arange(min(board.turns_left, HORIZON) + 1)[:, None]
        self.neighbours = self.trips.argsort(axis=1, kind="stable")[:, 1 : NEIGHBOURS + 1]

        shape = len(self.turns), len(board.planets)
        self.our_landings, self.their_landings = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        for fleet in board.fleets:
            if fleet.remaining < len(self.turns):
                landings = self.our_landings if fleet.owner == board.me else self.their_landings
                landings[max(1, fleet.remaining), fleet.destination] += fleet.ships

        self.sides, self.ships = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        owners, self.ships[0] = board.view.planets.T
        self.sides[0] = np.select([owners == board.me, owners == NEUTRAL], [OURS, NOBODYS], THEIRS)
        for planet in board.planets:
            self._play_forward(planet.id, planet.growth)

        self.support = self.reach(self.stocks(OURS))
        """The most that we could land on each planet by each turn."""
        rivals = max(1, len({planet.owner for planet in board.enemy_planets}))
        our_growth, their_growth = (self.growth[self.sides[-1] == side].sum() for side in (OURS, THEIRS))
        fear = FEAR_WHEN_BEHIND if our_growth * rivals < their_growth else 1
        self.threat = (self.reach(self.stocks(THEIRS)) * fear / rivals).astype(np.int64)
        """The same for the average opponent, since they are not allies."""

    def _play_forward(self, planet: int, growth: int) -> None:
        side, ships = self.sides.item(0, planet), self.ships.item(0, planet)
        sides, stocks = [], []
        landings = self.our_landings[1:, planet].tolist(), self.their_landings[1:, planet].tolist()
        for ours, theirs in zip(*landings, strict=True):
            if side != NOBODYS:
                ships += growth
            if ours or theirs:
                side, ships = battle(side, ships, ours, theirs)
            sides.append(side)
            stocks.append(ships)
        self.sides[1:, planet], self.ships[1:, planet] = sides, stocks

    def stocks(self, side: int) -> Table:
        """Return the ships that a side will have on each planet."""
        return np.where(self.sides == side, self.ships, 0)

    def reach(self, stocks: Table) -> Table:
        """Return how many of these ships could land on each planet from the others, by each turn."""
        trips = np.take_along_axis(self.trips, self.neighbours, axis=1)
        # The extra first row stands for every departure that lies in the past.
        padded = np.vstack([np.zeros_like(stocks[0]), stocks])
        departures = np.maximum(self.turns[:, :, None] - trips + 1, 0)
        return np.maximum.accumulate(padded.take(departures * len(trips) + self.neighbours).sum(axis=2))


def battle(side: int, ships: int, ours: int, theirs: int) -> tuple[int, int]:
    """Return who holds a planet after these landings, and with how many ships."""
    forces = {OURS: ours, NOBODYS: 0, THEIRS: theirs}
    forces[side] += ships
    _, second, first = sorted(forces, key=forces.__getitem__)
    survivors = forces[first] - forces[second]
    return first if survivors else side, survivors


def least_from_then_on(table: Table) -> Table:
    """Return, for each turn, the smallest value in that turn or any later one."""
    return np.minimum.accumulate(table[::-1])[::-1]
