"""The jobs that have a known target: hills to hold, hills to raze and food to fetch."""

from turnyard_client.house.ants.veteran.chart import Chart, Squares
from turnyard_client.house.ants.veteran.roster import Roster, Task

ALARM_STEPS = 16
DEFENDERS_PER_INTRUDER = 2
DEFENDER_STEPS = 20
RAID_STEPS = 10
FOOD_STEPS = 20
ANTS_PER_SENTINEL = 12


def defend(chart: Chart, roster: Roster) -> None:
    """Meet each intruder halfway along its way to a hill."""
    to_home = chart.steps_to(chart.mask(chart.hills), ALARM_STEPS)
    intruders = chart.enemies[to_home[chart.enemies] <= ALARM_STEPS]
    posts = intruders.copy()
    for index, intruder in enumerate(intruders):
        posts[index] = chart.descend(to_home, intruders[index : index + 1], to_home[intruder] // 2)[0]
    for _ in range(DEFENDERS_PER_INTRUDER):
        roster.send_one_each(Task.DEFEND, chart.mask(posts), DEFENDER_STEPS, rounds=2)


def raid(chart: Chart, roster: Roster) -> None:
    """Only hills score, so an ant that is close to one drops everything else."""
    roster.send_all(Task.RAID, chart.steps_to(chart.mask(chart.enemy_hills), RAID_STEPS), RAID_STEPS)


def gather(chart: Chart, roster: Roster, food: Squares) -> None:
    roster.send_one_each(Task.GATHER, chart.mask(food), FOOD_STEPS, rounds=3)


def watch(chart: Chart, roster: Roster) -> None:
    """Keep an ant by each hill once the colony can spare it, so that no intruder comes unseen."""
    if len(chart.ants) >= ANTS_PER_SENTINEL * len(chart.hills):
        roster.send_one_each(Task.WATCH, chart.mask(chart.hills), DEFENDER_STEPS, rounds=1)
