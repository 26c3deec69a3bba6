"""Pieces at the front. A piece hurts every enemy next to it in full, so the best step touches many."""

import numpy as np

from turnyard_client.house.halite1.veteran.survey import Survey
from turnyard_client.house.halite1.veteran.traffic import Traffic
from turnyard_rules.halite1 import CARDINALS

LAND_WORTH = 3
"""The damage that a point of production is worth."""
RIPE = 1
SPREAD = 0.5


def fight(survey: Survey, traffic: Traffic) -> dict[int, int]:
    """Send each piece that touches the front where it hurts most. Return the damage hoped for, by square."""
    enemy = survey.strength * survey.hostile
    in_reach = survey.around(enemy)
    fighters = np.flatnonzero(
        survey.mine & survey.around(survey.front).any(axis=0) & (survey.strength > RIPE * survey.production)
    )
    strikes: dict[int, int] = {}
    for piece in sorted(fighters.tolist(), key=lambda piece: -traffic.strength[piece]):
        options = []
        for direction in CARDINALS:
            square = survey.steps.item(direction, piece)
            if survey.front[square] and traffic.has_room(piece, direction):
                damage = sum(min(traffic.strength[piece], victim) for victim in in_reach[:, square].tolist())
                crowd = sum(traffic.arriving[near] for near in survey.steps[:, square].tolist())
                worth = damage + LAND_WORTH * survey.production.item(square) - SPREAD * crowd
                options.append((worth, damage, direction, square))
        if options:
            _, damage, direction, square = max(options)
            traffic.send(piece, direction)
            strikes[square] = damage
    return strikes
