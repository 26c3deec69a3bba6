"""Many TCP bots in four-seat matches of all games on one `turnyard serve`. Loopback and Linux only.

Each bot answers 0.9 s after its turn arrives, against a budget of 1 s, and queues again after each match.
The bots are asyncio callbacks, the cheapest way to hold this many sockets.
"""

import argparse
import asyncio
import gc
import os
import statistics
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import orjson

from tests.benchmarks.load_bots import POLICIES
from tests.support.cli import resident_mib, serving
from turnyard_server.net.listening import allow_many_connections

SEATS, THINK_S, BUDGET_S = 4, 0.9, 1.0
ARRIVAL_S = 30  # Over which the bots first connect.


class Tally:
    def __init__(self):
        self.measuring = False
        self.counts, self.gaps_ms = Counter(), []
        self.last_answer_at, self.playing = {}, Counter()


class Bot(asyncio.Protocol):
    def __init__(self, name, game, tally):
        self.name, self.game, self.tally = name, game, tally
        self.closed = asyncio.get_running_loop().create_future()
        self._unread, self._match, self._in_time = b"", None, True

    def connection_made(self, transport):
        self._transport = transport
        self._send(type="hello", protocol=1, name=self.name, game=self.game, token="x" * 20, heartbeat=True)

    def data_received(self, data):
        now = time.monotonic()
        *lines, self._unread = (self._unread + data).split(b"\n")
        for message in map(orjson.loads, lines):
            if message["type"] == "ping":
                self._send(type="pong", nonce=message["nonce"])
            elif message["type"] == "start":
                self._match, self._briefing = message["match"], message["briefing"]
                self.tally.playing[self._match] += 1
                self._send(type="answer", match=self._match, turn=0)
            elif message["type"] == "turn":
                self._take_turn(message, now)
            elif message["type"] == "error":
                self.tally.counts[f"error {message['code']}"] += 1

    def connection_lost(self, _):
        tally = self.tally
        if self._match:
            tally.playing[self._match] -= 1
            if not tally.playing[self._match]:
                del tally.playing[self._match]
                tally.last_answer_at.pop(self._match, None)
                tally.counts["matches ended"] += tally.measuring
        if not self.closed.done():
            self.closed.set_result(None)

    def _take_turn(self, message, now):
        tally = self.tally
        if tally.measuring and message["turn"] > 1:
            tally.counts["answers"] += 1
            tally.counts["sent late by the generator"] += not self._in_time
            tally.counts["sent in time but called late"] += (
                self._in_time and message["receipt"]["verdict"] != "accepted"
            )
            turn, answered_at = tally.last_answer_at.get(self._match, (None, 0))
            if turn == message["turn"] - 1:
                tally.gaps_ms.append(1000 * (now - answered_at))
        orders = POLICIES[self.game](self._briefing, message["view"])
        asyncio.get_running_loop().call_at(now + THINK_S, self._answer, message["turn"], orders, now)

    def _answer(self, turn, orders, asked_at):
        if not self._transport.is_closing():
            self._send(type="answer", match=self._match, turn=turn, orders=orders)
            self.tally.last_answer_at[self._match] = turn, (now := time.monotonic())
            self._in_time = now - asked_at < BUDGET_S

    def _send(self, **message):
        self._transport.write(orjson.dumps(message) + b"\n")


async def play_on(number, bots, port, tally):
    table = number // SEATS
    await asyncio.sleep(ARRIVAL_S * table * SEATS / bots)
    while True:
        bot = Bot(f"bot {number}", list(POLICIES)[table % len(POLICIES)], tally)
        transport, _ = await asyncio.get_running_loop().create_connection(
            lambda bot=bot: bot, "127.0.0.1", port
        )
        try:
            await bot.closed
        finally:
            transport.abort()


def cpu_s(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def give_each_a_core(server_pid):
    """Real bots are on other machines, so the generator must not share the server's core."""
    first, *others = sorted(os.sched_getaffinity(0))
    for thread in Path(f"/proc/{server_pid}/task").iterdir():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), {first})
    os.sched_setaffinity(0, others or {first})


def p99(gaps_ms):
    return statistics.quantiles(gaps_ms, n=100)[98]


async def watch(tally, pid, seconds):
    """Return the figures of the next so many seconds."""
    earlier, used_s, generator_s = len(tally.gaps_ms), cpu_s(pid), time.process_time()
    await asyncio.sleep(seconds)
    return {
        "matches at once": len(tally.playing),
        "last answer to next turn, 99%, ms": p99(tally.gaps_ms[earlier:]),
        "the server's core, %": 100 * (cpu_s(pid) - used_s) / seconds,
        "the generator's core, %": 100 * (time.process_time() - generator_s) / seconds,
        "the server's memory, MiB": resident_mib(pid),
    }


async def generate(server, bots, seconds):
    tally, pid = Tally(), server.process.pid
    give_each_a_core(pid)
    tasks = [asyncio.create_task(play_on(number, bots, server.port, tally)) for number in range(bots)]
    await asyncio.sleep(ARRIVAL_S + 3)
    gc.freeze()
    tally.measuring = True
    tenths = [await watch(tally, pid, seconds / 10) for _ in range(10)]
    for task in tasks:
        task.cancel()
    gaps_ms = tally.gaps_ms
    print(f"{bots} bots for {seconds} s", *(f"{what}: {n}" for what, n in tally.counts.items()), sep="; ")
    print(
        f"last answer to next turn, ms: median {statistics.median(gaps_ms):.1f}, 99% {p99(gaps_ms):.1f},",
        f"worst {max(gaps_ms):.0f}",
    )
    print("in each tenth of the run:")
    for figure in tenths[0]:
        print(f"  {figure:36}", *(f"{tenth[figure]:4.0f}" for tenth in tenths))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("serve_options", nargs="*", help="after --, more options for serve")
    options = parser.parse_args()
    allow_many_connections()
    arguments = [
        "--seats",
        SEATS,
        "--turn-ms",
        round(1000 * BUDGET_S),
        "--limit",
        "connections_per_address=4096",
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), *arguments, *options.serve_options) as server,
    ):
        asyncio.run(generate(server, options.bots, options.seconds))


if __name__ == "__main__":
    main()
