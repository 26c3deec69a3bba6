"""How fast a warm process opens a turn of a log, and steps a position."""

import dataclasses
import statistics
import time

from turnyard_rules.match.lines import SNAPSHOT_EVERY
from turnyard_rules.simulation import Simulation
from turnyard_server import open_log


def median_s(work, times):
    def once():
        started_at = time.perf_counter()
        work()
        return time.perf_counter() - started_at

    return statistics.median(once() for _ in range(times))


def measure(path):
    log = open_log(path)
    # A turn with a snapshot is played from the snapshot before, so those are the slowest.
    turns = [1, *range(SNAPSHOT_EVERY, log.turns, SNAPSHOT_EVERY), log.turns]
    opening_ms = [1000 * median_s(lambda turn=turn: open_log(path).at(turn), 5) for turn in turns]

    middle, following = log.at(log.turns // 2), log.at(log.turns // 2 + 1)
    orders = {seat: following.played.plays[seat].orders for seat in middle.asked}
    position = Simulation.from_match(middle, seat=0)
    # A copy of the state has none of its caches, as a position that was just reached has none.
    fresh = [
        Simulation.from_match(dataclasses.replace(middle, state=dataclasses.replace(middle.state)), seat=0)
        for _ in range(1000)
    ]
    return {
        "open turn 1, ms": f"{opening_ms[0]:.0f}",
        "open the last turn, ms": f"{opening_ms[-1]:.0f}",
        "open the slowest turn, ms": f"{max(opening_ms):.0f}",
        "steps a second, branching": f"{1 / median_s(lambda: position.step(orders), 1000):.0f}",
        "steps a second, onward": f"{1 / median_s(lambda: fresh.pop().step(orders), 1000):.0f}",
    }
