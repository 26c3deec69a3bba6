"""Where ants go without a target: a few to look at what is out of sight, and the crowd at the enemy."""

from turnyard_client.house.ants.veteran.chart import Chart
from turnyard_client.house.ants.veteran.roster import Roster, Task
from turnyard_rules.torus import UNREACHABLE

STALE_TURNS = 20
SCOUT_STEPS = 25
SCOUT_COVERS2 = 100
ENEMY_STEPS = 6


def explore(chart: Chart, roster: Roster) -> None:
    """Send one scout to each patch of land that is unknown, or unseen for long enough to have grown food."""
    board = chart.board
    stale = ~board.water & (~board.explored | (board.last_seen < board.turn - STALE_TURNS))
    roster.send_one_each(Task.EXPLORE, stale.ravel(), SCOUT_STEPS, rounds=3, covers2=SCOUT_COVERS2)


def march(chart: Chart, roster: Roster) -> None:
    """Send all the rest at a nearby enemy, or else an enemy hill, or else the land seen longest ago."""
    roster.send_all(Task.MARCH, chart.steps_to(chart.mask(chart.enemies), ENEMY_STEPS), ENEMY_STEPS)
    if len(roster.free()):
        to_hills = chart.steps_to(chart.mask(chart.enemy_hills), UNREACHABLE)
        roster.send_all(Task.MARCH, to_hills, UNREACHABLE - 1)
    if len(roster.free()):
        reachable = chart.steps_to(chart.mask(chart.ants), UNREACHABLE) < UNREACHABLE
        last_seen = chart.board.last_seen.ravel()
        oldest = reachable & (last_seen == last_seen[reachable].min())
        roster.send_all(Task.MARCH, chart.steps_to(oldest, UNREACHABLE), UNREACHABLE)
