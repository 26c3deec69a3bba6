"""Pieces without a job grow, and then walk to where they are needed."""

import numpy as np

from turnyard_client.house.halite1.veteran.survey import Survey
from turnyard_client.house.halite1.veteran.traffic import Traffic
from turnyard_rules.halite1 import STRENGTH_MAX, Direction

TURNS_OF_GROWTH = 6
"""A piece walks once it holds this many turns of its square's production, since walking earns nothing."""


def flow(survey: Survey, traffic: Traffic) -> None:
    """Move the grown pieces down the survey's costs, the strongest first."""
    grown = survey.strength >= np.clip(TURNS_OF_GROWTH * survey.production, 1, STRENGTH_MAX)
    walkers = np.flatnonzero(survey.mine & grown)
    walkers = walkers[np.lexsort((survey.costs[walkers], -survey.strength[walkers]))]
    costs = survey.around(survey.costs)[:, walkers]
    passable = survey.around(survey.mine)[:, walkers] | (
        np.minimum(survey.around(survey.strength)[:, walkers], STRENGTH_MAX - 1) < survey.strength[walkers]
    )
    costs = np.where(passable, costs, np.inf)
    for piece, wishes in zip(walkers.tolist(), costs.argsort(axis=0, kind="stable").T.tolist(), strict=True):
        if piece not in traffic.orders:
            traffic.send(
                piece, next((way for way in wishes if traffic.has_room(piece, way)), Direction.STILL)
            )
