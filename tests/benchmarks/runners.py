"""What a match of uploaded bots costs besides their thinking, and what a million of them a day would need."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import mean

import psutil

from tests.support.cli import serving, turnyard, wait_until
from turnyard_server.store.files import open_log
from turnyard_server.submissions import jobs

IDLE_BOT = """import sys
for line in sys.stdin:
    if line.strip() == "go":
        print("go", flush=True)
"""
DAY_S = 24 * 3600


def measure(folder, turns, matches):
    """Return a match's seconds of wall time, of the server's CPU and of the runner's, and its log's size."""
    (folder / "bot").mkdir()
    (folder / "bot" / "MyBot.py").write_text(IDLE_BOT)
    with serving(
        folder, "--submissions", "--fill-with=none", "--game", "planetwars", "--set", f"max_turns={turns}"
    ) as server:
        for name in ("ada", "bob"):
            turnyard(folder, "submit", server.site, "bot", "--name", name, "--game", "planetwars")

        def reading(count):
            wait_until(lambda: len(list(server.data.glob("logs/*.zst"))) >= count, 900)
            process = psutil.Process(server.process.pid)
            (forks,) = (child for child in process.children() if jobs.__name__ in child.cmdline())
            cpu, theirs = process.cpu_times(), forks.cpu_times()
            return time.monotonic(), cpu.user + cpu.system, theirs.children_user + theirs.children_system

        first, last = reading(2), reading(2 + matches)
    logs = list(server.data.glob("logs/*.zst"))
    assert all(open_log(path).turns == turns for path in logs)
    costs = [(after - before) / matches for before, after in zip(first, last, strict=True)]
    return *costs, mean(path.stat().st_size for path in logs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--matches", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        wall_s, server_s, runner_s, log_bytes = measure(Path(folder), options.turns, options.matches)
    at_once, per_s = max(1, len(psutil.Process().cpu_affinity()) // 2), 1e6 / DAY_S
    print(
        f"a match of {options.turns} turns holds its two cores for {wall_s * at_once:.2f} s, and takes "
        f"{runner_s:.2f} s of the runner's CPU, {server_s:.2f} s of the server's, "
        f"and {log_bytes / 1000:.0f} KB\n"
        f"a million a day: {2 * wall_s * at_once * per_s:.0f} cores of runners before any thinking, "
        f"{2 * options.turns * per_s / 1000:.1f} more for each ms of it in a turn, "
        f"{server_s * per_s:.1f} cores of the server, and {log_bytes / 1000:.0f} GB"
    )


if __name__ == "__main__":
    main()
