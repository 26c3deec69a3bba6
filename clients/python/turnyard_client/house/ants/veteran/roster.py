"""Who does what. One distance field serves every target of a kind, so no ant needs a search of its own."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from turnyard_client.house.ants.veteran.chart import Chart, Grid, Squares


class Task(Enum):
    DEFEND = auto()
    RAID = auto()
    GATHER = auto()
    WATCH = auto()
    EXPLORE = auto()
    MARCH = auto()


class Job(NamedTuple):
    task: Task
    steps: Grid
    """The distance field that the ant walks down."""
    goal: int | None = None
    """The square that this ant alone was sent to, if it is not one of a crowd."""


class Roster:
    """This turn's jobs. An ant keeps the first that it is given."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.jobs: dict[int, Job] = {}

    def free(self) -> Squares:
        return np.array([ant for ant in self.chart.ants.tolist() if ant not in self.jobs], np.intp)

    def send_all(self, task: Task, steps: Grid, most: int) -> None:
        """Send every free ant that is at most so many steps from a goal."""
        free = self.free()
        self.jobs |= dict.fromkeys(free[steps[free] <= most].tolist(), Job(task, steps))

    def send_one_each(self, task: Task, goals: Grid, most: int, *, rounds: int, covers2: int = 0) -> None:
        """Give goals to free ants, shortest route first. An ant also covers those within `covers2` of its own.

        A field leads an ant only to its nearest goal. If that is taken, the next round finds it another.
        """
        goals = goals.copy()
        for _ in range(rounds):
            free = self.free()
            if not (len(free) and goals.any()):
                return
            steps = self.chart.steps_to(goals, most)
            near = free[steps[free] <= most]
            if not len(near):
                return
            near = near[steps[near].argsort(kind="stable")]
            ends = self.chart.descend(steps, near, steps[near[-1]])
            for ant, goal in zip(near.tolist(), ends, strict=True):
                if goals[goal]:
                    self.jobs[ant] = Job(task, steps, int(goal))
                    goals[self.chart.around(goal, covers2) if covers2 else goal] = False
