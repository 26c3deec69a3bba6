"""Run many simulations: python -m tests.simulation --runs 10000"""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.simulation.contest import ContestInProcesses, ContestWorld
from tests.simulation.formats import KnockoutWorld, SwissWorld
from tests.simulation.run import SeveralProcesses, TakingTurns, World, simulate
from tests.support.samples import samples_installed

WORLDS = {
    "matches": World,
    "turns": TakingTurns,
    "processes": SeveralProcesses,
    "contests": ContestWorld,
    "contests-in-processes": ContestInProcesses,
    "contests-swiss": SwissWorld,
    "contests-knockout": KnockoutWorld,
}
RUNS_PER_CONTEST = 10  # A contest takes about as long as so many runs of single matches.


def attempt(world, seed):
    try:
        return simulate(seed, WORLDS[world])
    except AssertionError as error:
        print(f"{error} --world {world}", flush=True)
        return ["BROKEN PROMISE"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=1000, help="of single matches of each kind, and a tenth as many contests"
    )
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--world", choices=WORLDS, help="only this kind")
    parser.add_argument("--seed", type=int, help="repeat one run, with its traceback")
    options = parser.parse_args()
    if options.seed is not None:
        print(*simulate(options.seed, WORLDS[options.world or "matches"]), sep="\n")
        return 0
    broken = 0
    for world in [options.world] if options.world else WORLDS:
        runs = options.runs // (RUNS_PER_CONTEST if world.startswith("contests") else 1)
        started_at, happened = time.monotonic(), Counter()
        with ProcessPoolExecutor(options.jobs) as pool:
            seeds = range(options.first, options.first + runs)
            for events in pool.map(partial(attempt, world), seeds, chunksize=10):
                happened.update(events)
        for event, count in happened.most_common():
            print(f"{count:8}  {event}")
        took_s = time.monotonic() - started_at
        print(f"{runs} runs of {world} in {took_s:.0f} s; {happened['BROKEN PROMISE']} broke a promise")
        broken += happened["BROKEN PROMISE"]
    return 1 if broken else 0


if __name__ == "__main__":
    with samples_installed():
        sys.exit(main())
