"""What each planet would cost and yield, for every turn in which we could land on it."""

from typing import NamedTuple

import numpy as np

from turnyard_client.house.planetwars.veteran.forecast import (
    NOBODYS,
    OURS,
    THEIRS,
    Forecast,
    Table,
    least_from_then_on,
)

PAYBACK_TURNS = 60
"""A conquest is judged by what it yields within this many turns."""
PATIENCE = 0.93
"""What a landing's merit is multiplied by for each turn that it lies ahead."""
OVERHEAD = 10
"""Added to each price, so that a cheap trifle does not outrank a prize."""
RESISTANCE = 0.5
OPTIONS = 60
"""How many of the best landings are considered."""


class Landing(NamedTuple):
    target: int
    turn: int
    ships: int


def best_landings(
    forecast: Forecast, threat: Table, support: Table, means: Table, turns_left: int
) -> list[Landing]:
    """List the landings that pay and that `means` can cover, the best first.

    `threat` and `support` are the ships that the enemy and we could bring to each planet by each turn.
    """
    defenders = (forecast.sides == THEIRS) & (forecast.sides[0] != OURS)
    ships = prices(forecast) + (RESISTANCE * np.roll(threat, 1, axis=0) * defenders).astype(np.int64)
    profit = profits(forecast, turns_left)
    sound = (ships > 0) & (ships <= means) & (profit > 0) & ~would_be_stolen(forecast, threat, support)
    merit = profit / (np.maximum(ships, 0) + OVERHEAD) * PATIENCE**forecast.turns * sound
    turns, targets = np.unravel_index(np.argsort(-merit, axis=None, kind="stable")[:OPTIONS], merit.shape)
    return [
        Landing(target, turn, ships.item(turn, target))
        for turn, target in zip(turns.tolist(), targets.tolist(), strict=True)
        if sound[turn, target]
    ]


def prices(forecast: Forecast) -> Table:
    """Return the ships that must land to win a planet, and to keep it against the fleets in flight."""
    before = _a_turn_earlier(forecast.sides)
    to_win = np.where(forecast.sides == OURS, -forecast.ships, forecast.ships + (before != OURS))
    # On a neutral we fight the stronger of the natives and the enemy, and not what they leave of each other.
    strongest = np.maximum(_a_turn_earlier(forecast.ships), forecast.their_landings)
    to_win = np.where(before == NOBODYS, strongest + 1 - forecast.our_landings, to_win)
    balance = np.cumsum(forecast.growth + forecast.our_landings - forecast.their_landings, axis=0)
    to_keep: Table = balance - least_from_then_on(balance)
    return to_win + to_keep


def profits(forecast: Forecast, turns_left: int) -> Table:
    """Return how much a landing adds to our lead. Ships that die against the enemy's change nothing."""
    # Growth taken from the enemy counts twice: we gain it and they lose it.
    swing = forecast.growth * (OURS - forecast.sides)
    beyond = max(0, min(turns_left, PAYBACK_TURNS) - len(swing))
    gain = np.cumsum(swing[::-1], axis=0)[::-1] + beyond * swing[-1]
    natives = _a_turn_earlier(forecast.stocks(NOBODYS))
    # Natives count twice if the enemy would have paid for them, and not at all if we already have.
    profit: Table = gain - natives * (OURS - forecast.sides[-1])
    return profit


def would_be_stolen(forecast: Forecast, threat: Table, support: Table) -> Table:
    """Mark the neutrals that the enemy could take from us before they have repaid their price."""
    natives = _a_turn_earlier(forecast.stocks(NOBODYS))
    grown = forecast.growth * forecast.turns
    margin = least_from_then_on(np.where(forecast.turns <= STEAL_TURNS, support + grown - threat, 10**9))
    stolen: Table = (natives > 0) & (margin - grown - natives + SLACK < 0)
    return stolen


STEAL_TURNS = 20
SLACK = 0


def _a_turn_earlier(table: Table) -> Table:
    return np.vstack([table[:1], table[:-1]])
