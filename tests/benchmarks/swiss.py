"""How often a Swiss with the default options finds the best of 300 teams, and what large fields cost."""

import argparse
import time
from math import sqrt
from statistics import median

import trio

from tests.contest.paired import Event, by_chance, place_of_the_best
from turnyard_server.contest.formats import progress_of
from turnyard_server.contest.index import Index
from turnyard_server.contest.queries import Contest
from turnyard_server.contest.schedule import tables_in_round
from turnyard_server.hosting.interpreter import tune_interpreter
from turnyard_server.strengths import Z_95

TEAMS = 300
LAST_RESULTS, TICK_S = 20, 0.001


def wilson_interval(hits, trials):
    middle, spread = hits + Z_95**2 / 2, Z_95 * sqrt(hits * (trials - hits) / trials + Z_95**2 / 4)
    return (middle - spread) / (trials + Z_95**2), (middle + spread) / (trials + Z_95**2)


def report_accuracy(trials, seats):
    ranks, matches = zip(*(place_of_the_best(seed, TEAMS, seats) for seed in range(trials)), strict=True)
    share = max(matches) / (tables_in_round(TEAMS, 2) * 2)
    print(f"{TEAMS} teams, {seats} seats: {max(matches):,} matches, {share:.1%} of a round robin's round")
    for top in (1, 8, 16):
        hits = sum(rank <= top for rank in ranks)
        low, high = wilson_interval(hits, trials)
        print(
            f"  the best in the first {top}: {hits}/{trials}, {hits / trials:.1%} ({low:.1%} to {high:.1%})"
        )


def report_cost(kind, teams):
    """Time the last pairing and the final standings, each from nothing but the records."""
    event, results, pairing_s = Event(kind, teams), by_chance(0), 0.0
    while event.progress.phase == "running":
        began = time.process_time()
        pairing = progress_of(event.progress.tournament, event.records, event.state).next_pairing()
        pairing_s = max(pairing_s, time.process_time() - began)
        event.decide(pairing)
        event.play(results)
    began = time.process_time()
    rows = progress_of(event.progress.tournament, event.records, event.state).standings
    print(
        f"{kind} of {len(rows):,} teams, {len(event.records):,} matches: "
        f"slowest pairing {pairing_s:.2f} s of CPU, standings {time.process_time() - began:.2f} s",
        flush=True,
    )


async def report_refresh():
    """Ask for the standings in a thread after each result, as a page does, and watch the loop."""
    event, index = Event("swiss", TEAMS), Index()
    event.finish(by_chance(0))
    index.update((), event.records[:-LAST_RESULTS])
    contest, cpu_s, late_s = Contest(index, lambda: event.state), [], []
    contest.progress("cup")
    tune_interpreter()

    def refresh(record):
        index.update((), [record])
        began = time.thread_time()
        contest.standings(None, "cup", None)
        cpu_s.append(time.thread_time() - began)

    async def tick():
        while True:
            due = trio.current_time() + TICK_S
            await trio.sleep_until(due)
            late_s.append(trio.current_time() - due)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(tick)
        for record in event.records[-LAST_RESULTS:]:
            await trio.to_thread.run_sync(refresh, record)
        nursery.cancel_scope.cancel()
    print(
        f"swiss of {TEAMS} teams: standings after a result {median(cpu_s):.3f} s of CPU (median), "
        f"the event loop at worst {max(late_s) * 1000:.0f} ms late"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--seats", type=int, default=2)
    parser.add_argument("--sizes", type=int, nargs="*", default=[TEAMS, 10_000])
    arguments = parser.parse_args()
    if arguments.trials:
        report_accuracy(arguments.trials, arguments.seats)
    trio.run(report_refresh)
    for size in arguments.sizes:
        report_cost("swiss", size)
        report_cost("knockout", size)
