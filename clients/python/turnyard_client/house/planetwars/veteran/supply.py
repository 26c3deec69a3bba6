"""Moves idle ships up to the front."""

from collections.abc import Iterator

import numpy as np

from turnyard_client.house.planetwars.veteran.forecast import OURS, THEIRS, Forecast, Table
from turnyard_rules.planetwars import Launch

DETOUR = 1.3
"""A stop on the way to the enemy may make the journey this many times as long."""


def supply_runs(forecast: Forecast, idle: Table) -> Iterator[Launch]:
    """Send each planet's idle ships to the next planet of ours on the way to its nearest enemy."""
    enemies = np.flatnonzero((forecast.sides[0] == THEIRS) | (forecast.sides[-1] == THEIRS))
    if not len(enemies):
        return
    to_enemy = forecast.trips[:, enemies].min(axis=1)
    for source in np.flatnonzero(idle).tolist():
        trips = forecast.trips[source]
        arrivals = np.minimum(trips, len(forecast.turns) - 1)
        ours_on_arrival = forecast.sides[arrivals, np.arange(len(trips))] == OURS
        on_the_way = (to_enemy < to_enemy[source]) & (trips + to_enemy <= DETOUR * to_enemy[source])
        if len(stops := np.flatnonzero(ours_on_arrival & on_the_way)):
            yield Launch(source, int(stops[trips[stops].argmin()]), idle.item(source))
