"""Run many simulations: python -m tests.simulation --runs 10000"""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.simulation.run import simulate


def attempt(seed):
    try:
        return simulate(seed)
    except AssertionError as error:
        print(error, flush=True)
        return ["BROKEN PROMISE"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--seed", type=int, help="repeat one run, with its traceback")
    options = parser.parse_args()
    if options.seed is not None:
        print(*simulate(options.seed), sep="\n")
        return 0
    started_at, happened = time.monotonic(), Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        for events in pool.map(attempt, range(options.first, options.first + options.runs), chunksize=20):
            happened.update(events)
    for event, count in happened.most_common():
        print(f"{count:8}  {event}")
    broken = happened["BROKEN PROMISE"]
    print(f"{options.runs} runs in {time.monotonic() - started_at:.0f} s; {broken} broke a promise")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
