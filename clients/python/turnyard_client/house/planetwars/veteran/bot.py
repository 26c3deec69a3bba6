"""One turn: look ahead, book the best landings, and send what is left to the front."""

from collections.abc import Iterator

import numpy as np

from turnyard_client import Bot
from turnyard_client.house.planetwars.veteran.budget import Budget
from turnyard_client.house.planetwars.veteran.forecast import NOBODYS, OURS, THEIRS, Forecast
from turnyard_client.house.planetwars.veteran.supply import supply_runs
from turnyard_client.house.planetwars.veteran.targets import Landing, best_landings
from turnyard_rules.planetwars import Board, Launch

CAUTION = 0.7
"""The share of its ships that a lone enemy is expected to throw at one planet."""


class Veteran(Bot[Board, Launch]):
    """Plans afresh in every turn, and launches only what must leave now to land on time."""

    game = "planetwars"

    def play(self, board: Board) -> Iterator[Launch]:
        forecast = Forecast(board)
        rivals = max(1, len({planet.owner for planet in board.enemy_planets}))
        threat = (forecast.reach(forecast.stocks(THEIRS)) * CAUTION / rivals).astype(np.int64)
        support = forecast.reach(forecast.stocks(OURS))
        budget = Budget(forecast, threat - support)

        booked: set[int] = set()
        for landing in best_landings(
            forecast, threat, support, forecast.reach(budget.spare), board.turns_left
        ):
            if landing.target not in booked and (shipments := budget.raise_ships(*landing)):
                booked.add(landing.target)
                self.explain(forecast, landing)
                yield from (
                    Launch(source, landing.target, ships) for source, wait, ships in shipments if not wait
                )
        yield from supply_runs(forecast, budget.spare[0])

    def explain(self, forecast: Forecast, landing: Landing) -> None:
        if self.notes is None:
            return
        now, then = forecast.sides[[0, landing.turn], landing.target]
        if now == OURS:
            aim, colour = "Defend", "dodgerblue"
        elif now == THEIRS:
            aim, colour = "Attack", "red"
        elif then == NOBODYS:
            aim, colour = "Settle", "limegreen"
        else:
            aim, colour = "Snipe", "orange"
        self.note(f"{aim} with {landing.ships} in {landing.turn} turns", unit=landing.target, colour=colour)
