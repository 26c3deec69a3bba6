"""Times the house bots on the contests' largest maps: python -m tests.benchmarks.house_bots [GAME...].

They play on the contest's clock, with two seats and with the contest's most. Times are the milliseconds
charged for a turn. The status is 1 if any bot missed a deadline.
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

from tests.benchmarks.forward_model import LARGEST
from tests.support.cli import turnyard
from turnyard_server.store.files import open_log

LINE_UPS = [("veteran", "greedy"), ("veteran", "random"), ("veteran",)]


def receipts_by_bot(game, folder):
    most_seats, settings = LARGEST[game]
    options = [f"--set={key}={value}" for key, value in settings.items()]
    receipts = defaultdict(list)
    for seats in sorted({2, most_seats}):
        for seed, line_up in enumerate(LINE_UPS):
            names, log = list(islice(cycle(line_up), seats)), f"{seats}-{seed}"
            bots = [f"house:{name}" for name in names]
            turnyard(folder, "play", game, *bots, *options, "--seed", seed, "--log", log, timeout=None)
            for match in open_log(folder / log).replay(1):
                for name, receipt in zip(names, match.receipts, strict=True):
                    receipts[name] += [receipt] if receipt else []
    return receipts


def main(games):
    print("game | bot | turns | mean | slowest | missed")
    misses = []
    for game in games:
        with tempfile.TemporaryDirectory() as folder:
            for name, receipts in receipts_by_bot(game, Path(folder)).items():
                charged = [receipt.charged_ms for receipt in receipts]
                misses.append(sum(receipt.verdict != "accepted" for receipt in receipts))
                times = f"{statistics.mean(charged):.1f}", max(charged)
                print(game, name, len(charged), *times, misses[-1], sep=" | ", flush=True)
    return int(any(misses))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or LARGEST))
