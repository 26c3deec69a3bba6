"""Keeps ants out of the fights that they would lose.

An ant's load is the number of enemies in its range, and it dies unless each of those has a greater load.
So a step is judged by the most enemies that could reach it, against the fewest friends that any would face.
"""

from enum import IntEnum

import numpy as np

from turnyard_client.house.ants.veteran.chart import STAY, Chart, Grid, Squares
from turnyard_client.house.ants.veteran.memory import Memory
from turnyard_client.house.ants.veteran.roster import Job, Task
from turnyard_client.house.ants.veteran.traffic import Wishes, settle

ROUNDS = 6
NEARBY2 = 50
TRADE_ODDS = 1.5
STORM_ODDS = 4
STORM_ANTS = 16


class Outcome(IntEnum):
    """The worst that can come of a step."""

    LOSS = -1
    TRADE = 0
    SAFE = 1


class Battle:
    def __init__(self, chart: Chart, memory: Memory) -> None:
        self.chart = chart
        self.range2 = chart.board.briefing.attackradius2
        ways = chart.ways[chart.enemies]
        restless = np.array([not memory.stands_still(enemy) for enemy in chart.enemies.tolist()], np.bool_)
        ways = np.where(chart.passable[ways] & restless[:, None], ways, ways[:, [STAY]])
        self.enemy_may_stand = chart.mask(ways)
        self.threat: Grid = np.zeros(len(chart.ways), np.intp)
        """For each square, the number of enemies that could have it in range after their move."""
        for reach in chart.around(ways, self.range2):
            self.threat[reach] += 1  # NumPy adds once to a square that is listed several times.

    def judge(self, squares: Squares) -> Grid:
        """Return the `Outcome` for each of these squares, if ants go to them all."""
        in_range = self.chart.around(squares, self.range2)
        enemy_load = self.chart.count(in_range)[in_range]
        lightest = enemy_load.min(axis=1, where=self.enemy_may_stand[in_range], initial=len(squares))
        outcomes: Grid = np.sign(lightest - self.threat[squares])
        return outcomes

    def tolerance(self, ants: Squares, jobs: dict[int, Job]) -> Grid:
        """Return the worst `Outcome` that each ant has a reason to accept."""
        nearby = self.chart.around(ants, NEARBY2)
        friends = self.chart.mask(self.chart.ants)[nearby].sum(axis=1)
        enemies = self.chart.mask(self.chart.enemies)[nearby].sum(axis=1)
        defending = np.array([jobs[ant].task is Task.DEFEND for ant in ants.tolist()], np.bool_)
        storming = (friends >= STORM_ANTS) & (friends >= STORM_ODDS * enemies)
        trading = defending | (friends >= TRADE_ODDS * enemies)
        return np.select([storming, trading], [Outcome.LOSS, Outcome.TRADE], Outcome.SAFE)

    def plan(self, wishes: Wishes, jobs: dict[int, Job]) -> Wishes:
        """Return the wishes with the fighters first, and the steps that they should not risk last.

        All try their best step together. Those who would fare badly think again, which may leave their
        neighbours without support, and so on until the line holds.
        """
        fighters = {ant: list(squares) for ant, squares in wishes.items() if self.threat[squares].any()}
        ants = np.array(list(fighters), np.intp)
        tolerance = self.tolerance(ants, jobs)
        refused: set[tuple[int, int]] = set()
        for _ in range(ROUNDS):
            going = settle(fighters)
            squares = np.array([going[ant] for ant in fighters], np.intp)
            unhappy = ants[self.judge(squares) < tolerance].tolist()
            if not unhappy:
                break
            for ant in unhappy:
                refused.add((ant, going[ant]))
                fighters[ant].sort(key=lambda square: self.threat[square] * ((ant, square) in refused))
        return fighters | {ant: squares for ant, squares in wishes.items() if ant not in fighters}
