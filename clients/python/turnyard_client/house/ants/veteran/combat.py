"""Keeps ants out of the fights that they would lose.

An ant's load is the number of enemies in its range, and it dies unless each of those has a greater load.
So a step is judged by the most enemies that could reach it, against the fewest friends that any would face.
"""

from enum import IntEnum

import numpy as np

from turnyard_client.house.ants.veteran.chart import STAY, Chart, Grid, Squares
from turnyard_client.house.ants.veteran.memory import Memory
from turnyard_client.house.ants.veteran.roster import Roster, Task
from turnyard_client.house.ants.veteran.traffic import Wishes, settle

ENGAGE_STEPS = 5
LAST_STAND_STEPS = 6
NEARBY2 = 50
TRADE_ODDS = 1.5
STORM_ODDS = 4
STORM_ANTS = 16
RETHINKS_MAX = 10


class Outcome(IntEnum):
    """The worst that can come of a step."""

    LOSS = -1
    TRADE = 0
    SAFE = 1


def engage(chart: Chart, roster: Roster) -> None:
    """Free ants press on the enemies next to them, since ground that is given up is food that is lost."""
    roster.send_all(Task.FIGHT, chart.enemies, ENGAGE_STEPS)


class Battle:
    """One turn's fighting, on every front at once."""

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
        self.outcomes: dict[int, Outcome] = {}
        """What `plan` expects on each square where an ant may meet the enemy."""

    def judge(self, squares: Squares) -> Grid:
        """Return the `Outcome` for each of these squares, if ants go to them all."""
        in_range = self.chart.around(squares, self.range2)
        enemy_load = self.chart.count(in_range)[in_range]
        lightest = enemy_load.min(axis=1, where=self.enemy_may_stand[in_range], initial=len(squares))
        outcomes: Grid = np.sign(lightest - self.threat[squares])
        return outcomes

    def tolerance(self, ants: Squares) -> Grid:
        """Return the worst `Outcome` that each ant has a reason to accept."""
        chart = self.chart
        nearby = chart.around(ants, NEARBY2)
        friends = chart.mask(chart.ants)[nearby].sum(axis=1)
        enemies = chart.mask(chart.enemies)[nearby].sum(axis=1)
        at_home = chart.steps_to(chart.hills, LAST_STAND_STEPS)[ants] <= LAST_STAND_STEPS
        trading = at_home | (friends >= TRADE_ODDS * enemies + 1)
        # No step into a well-held corridor is ever even, so a crowd has to pay its way through.
        storming = (friends >= STORM_ANTS) & (friends >= STORM_ODDS * enemies)
        return np.select([storming, trading], [Outcome.LOSS, Outcome.TRADE], Outcome.SAFE)

    def plan(self, wishes: Wishes) -> Wishes:
        """Return the wishes with the fighters first, and the steps that they should not risk last.

        All try their best step together. Those who would fare badly think again, which may leave their
        neighbours without support, and so on until the line holds.
        """
        fighters = {ant: list(squares) for ant, squares in wishes.items() if self.threat[squares].any()}
        if not fighters:
            return wishes
        ants = np.array(list(fighters))
        tolerance = self.tolerance(ants)
        refused: dict[int, dict[int, int]] = {ant: {} for ant in fighters}  # The threat on each square.
        for _ in range(RETHINKS_MAX):
            going = settle(fighters)
            squares = np.array([going[ant] for ant in fighters])
            outcomes = self.judge(squares)
            unhappy = ants[outcomes < tolerance].tolist()
            if not unhappy:
                break
            for ant in unhappy:
                refused[ant][going[ant]] = self.threat[going[ant]]
                fighters[ant].sort(key=lambda square: refused[ant].get(square, 0))
        self.outcomes = {
            square: Outcome(outcome)
            for square, outcome in zip(squares.tolist(), outcomes.tolist(), strict=True)
            if self.threat[square]
        }
        return fighters | {ant: squares for ant, squares in wishes.items() if ant not in fighters}
