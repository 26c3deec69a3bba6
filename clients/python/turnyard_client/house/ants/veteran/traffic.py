"""Gives every ant a square of its own, since ants that meet die even if they are friends."""

from random import Random

from turnyard_client.house.ants.veteran.chart import Chart
from turnyard_client.house.ants.veteran.roster import Job, Task

Wishes = dict[int, list[int]]
"""For each ant, the squares that it can reach, best first. Earlier ants choose first."""


def list_wishes(chart: Chart, jobs: dict[int, Job], random: Random) -> Wishes:
    """Rank each ant's ways by its job. Those nearest to their goals go first, so that queues move as one."""
    hills = set(chart.hills.tolist())
    wishes = {}
    for ant in sorted(jobs, key=lambda ant: jobs[ant].steps[ant]):
        job, ways = jobs[ant], chart.ways[ant]
        costs = dict(zip(ways.tolist(), job.steps[ways].tolist(), strict=True))
        if job.task is Task.MARCH:
            costs[ant] += 1  # A blocked ant may as well step aside, which widens a queue into a line.
        for square in hills.intersection(costs):
            costs[square] += 2.5 if job.task is not Task.DEFEND else 0  # An ant on a hill stops it spawning.
        open_ways = [square for square in costs if chart.passable[square]]
        wishes[ant] = sorted(open_ways, key=lambda square: costs[square] + random.random())
    return wishes


def settle(wishes: Wishes) -> dict[int, int]:
    """Return where each ant goes: to its best square that no earlier ant has taken."""
    taken_by: dict[int, int] = {}
    for first in wishes:
        ant: int | None = first
        while ant is not None:
            # An ant with nowhere to go stays, and whoever had counted on its square chooses again.
            square = next((square for square in wishes[ant] if square not in taken_by), ant)
            ant, taken_by[square] = taken_by.get(square), ant
    return {ant: square for square, ant in taken_by.items()}
