"""The jobs that have a known target: hills to hold, hills to raze and food to fetch."""

from turnyard_client.house.ants.veteran.chart import STAY, Chart, Squares
from turnyard_client.house.ants.veteran.roster import Roster, Task

RAID_STEPS = 10
ALARM_STEPS = 16
ERRAND_STEPS = 20
ANTS_PER_SENTINEL = 12


def raid(chart: Chart, roster: Roster) -> None:
    """Only hills score, so an ant that is close to one drops everything else."""
    roster.send_all(Task.RAID, chart.enemy_hills, RAID_STEPS)


def defend(chart: Chart, roster: Roster) -> None:
    """Send an ant to meet each intruder halfway along its way to a hill."""
    to_home = chart.steps_to(chart.hills, ALARM_STEPS)
    intruders = chart.enemies[to_home[chart.enemies] <= ALARM_STEPS]
    posts = chart.descend(to_home, intruders, until=to_home[intruders] // 2)
    roster.send_one_each(Task.DEFEND, posts, ERRAND_STEPS)


def gather(roster: Roster, food: Squares) -> None:
    roster.send_one_each(Task.GATHER, food, ERRAND_STEPS)


def watch(chart: Chart, roster: Roster) -> None:
    """Keep an ant beside each hill once the colony can spare it, so that no intruder comes unseen."""
    if len(chart.ants) >= ANTS_PER_SENTINEL * len(chart.hills):
        doorsteps = chart.ways[chart.hills, :STAY]
        # A hill's doorsteps are at most two squares apart, so one sentinel covers them all.
        roster.send_one_each(Task.WATCH, doorsteps[chart.passable[doorsteps]], ERRAND_STEPS, covers2=2**2)
