"""Where ants go without a target: a few to look at what is out of sight, and the crowd at the enemy."""

import numpy as np

from turnyard_client.house.ants.veteran.chart import Chart
from turnyard_client.house.ants.veteran.roster import Roster, Task
from turnyard_rules.torus import UNREACHABLE

STALE_TURNS = 10
SCOUT_STEPS = 25
SCOUT_COVERS2 = 100
REINFORCE_STEPS = 12


def explore(chart: Chart, roster: Roster) -> None:
    """Send one scout to each patch of land that is unknown, or unseen for long enough to have grown food."""
    board = chart.board
    stale = ~board.water & (~board.explored | (board.last_seen < board.turn - STALE_TURNS))
    roster.send_one_each(Task.EXPLORE, np.flatnonzero(stale), SCOUT_STEPS, covers2=SCOUT_COVERS2)


def march(chart: Chart, roster: Roster) -> None:
    """Send all the rest at a nearby enemy, or else an enemy hill, or else the land seen longest ago."""
    roster.send_all(Task.MARCH, chart.enemies, REINFORCE_STEPS)
    roster.send_all(Task.MARCH, chart.enemy_hills)
    while len(free := roster.free()):  # More than once only if water parts the colony.
        # Land that water cuts off may never be seen, and would be the oldest for ever.
        reachable = np.flatnonzero(chart.steps_to(free) < UNREACHABLE)
        last_seen = chart.board.last_seen.ravel()[reachable]
        roster.send_all(Task.MARCH, reachable[last_seen == last_seen.min()])
