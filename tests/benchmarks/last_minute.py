"""Has 300 teams upload at once, just before a deadline: python -m tests.benchmarks.last_minute.

All come from one address, each with a bot of 2 MiB. It is done with and without a Content-Digest, while the
server builds what it has. The status is 1 unless every upload with a digest counts.
"""

import os
import sys
import tempfile
import time
from base64 import b64encode
from collections import Counter
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

import httpx
import trio

from tests.support.cli import serving
from tests.support.uploads import zip_of
from turnyard_server.contest.deadlines import set_deadline
from turnyard_server.contest.store import open_store

GAME, TEAMS, BOT_BYTES, LEAD_S = "planetwars", 300, 2 * 2**20, 3


async def upload_all(site, tokens, body, headers):
    statuses = Counter()

    async def upload(name):
        async with httpx.AsyncClient(auth=(name, tokens[name]), timeout=600, verify=False) as client:
            reply = await client.post(f"{site}/api/team/versions/{GAME}", content=body, headers=headers)
        statuses[reply.status_code] += 1

    async with trio.open_nursery() as nursery:
        for name in tokens:
            nursery.start_soon(upload, name)
    return statuses


def peak_mib(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


def measure(label, body, headers):
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), "--submissions", "--game", GAME) as server,
        open_store(server.data, print, indexed=False) as store,
    ):
        names = [f"team {number}" for number in range(TEAMS)]
        tokens, before_mib = dict(zip(names, store.accounts.issue(names), strict=True)), peak_mib(server)
        set_deadline(store, (datetime.now(UTC) + timedelta(seconds=LEAD_S)).isoformat(), "UTC")
        began = time.perf_counter()
        statuses = trio.run(upload_all, server.site, tokens, body, headers)
        seconds = time.perf_counter() - began
        print(f"{label} | {dict(statuses)} | {seconds:.0f} | {peak_mib(server) - before_mib}", flush=True)
    return statuses[200]


def main():
    body = zip_of({"bot.py": "", "weights": os.urandom(BOT_BYTES)})
    print(f"{LEAD_S} s before the deadline | statuses | s until the last answer | MiB more memory")
    measure("without a digest", body, {})
    digest = f"sha-256=:{b64encode(sha256(body).digest()).decode()}:"
    return int(measure("with a digest", body, {"Content-Digest": digest}) < TEAMS)


if __name__ == "__main__":
    sys.exit(main())
