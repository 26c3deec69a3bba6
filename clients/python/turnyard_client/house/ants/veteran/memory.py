"""What the board forgets. It keeps water, hills and when each square was seen, but not food or enemies."""

from collections import Counter

import numpy as np

from turnyard_client.house.ants.veteran.chart import Chart, Squares

STILL_TURNS = 4


class Memory:
    def __init__(self) -> None:
        self.food: Squares = np.empty(0, np.intp)
        """The food in sight, and that which was there when its square was last in sight."""
        self._turns_held: Counter[int] = Counter()

    def update(self, chart: Chart) -> None:
        hidden = ~chart.board.visible.ravel()[self.food]
        self.food = np.concatenate([self.food[hidden], chart.number(chart.board.food)])
        self._turns_held = Counter({enemy: self._turns_held[enemy] + 1 for enemy in chart.enemies.tolist()})

    def stands_still(self, enemy: int) -> bool:
        """Say whether an enemy has kept its square for so long that it will probably keep it again."""
        return self._turns_held[enemy] > STILL_TURNS
