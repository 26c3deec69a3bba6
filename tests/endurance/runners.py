"""A tournament of uploaded bots on a real Dask cluster, while a worker and then the server are killed."""

import os
import signal
import time
from contextlib import ExitStack, suppress
from functools import partial

import psutil
import trio

from tests.support.cli import PATIENT, RunningServer, turnyard, wait_until
from tests.support.dask import dask_cluster
from turnyard_server.contest.store import open_store
from turnyard_server.store.files import open_log

# A classic bot that gives no orders, and takes long enough for a kill to find it in a match.
BOT = """# {name}
import sys, time
for line in sys.stdin:
    if line.strip() == "go":
        time.sleep(0.03)
        print("go", flush=True)
"""
TURNS = 10


async def runners(folder):
    return await trio.to_thread.run_sync(partial(play_through_kills, folder, teams=5, rounds=10))


def has_bots_on(worker, port):
    with suppress(psutil.Error):
        jobs = psutil.Process(worker.pid).children(recursive=True)
        connections = (one for job in jobs for one in job.net_connections())
        return any(one.raddr and one.raddr.port == port for one in connections)
    return False


def play_through_kills(folder, teams, rounds):
    owed, data = teams * (teams - 1) * rounds, folder / "data"
    options = [
        "--game",
        "planetwars",
        "--set",
        f"max_turns={TURNS}",
        "--limit",
        "matches_per_day=1",
        *PATIENT,
    ]

    def contest(*words):
        turnyard(folder, "contest", *words, "--data", data)

    def progress():
        with open_store(data, print, indexed=False) as store:
            return store.contest.progress("final"), store.decisions.state()

    def catch_in_mid_match(played):
        """Leave the server stopped while each worker that has bots connected is in a match. Return one."""
        wait_until(lambda: progress()[0].played >= played, 900)
        while True:
            servers[-1].process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, servers[-1].process.pid, os.WSTOPPED)
            busy = [worker for worker in cluster.workers if has_bots_on(worker, servers[-1].port)]
            lines = [path.read_bytes().count(b"\n") for path in data.glob("logs/*.jsonl")]
            if busy and sum(1 < count < TURNS - 2 for count in lines) == len(busy):
                return busy[0]
            servers[-1].process.send_signal(signal.SIGCONT)
            time.sleep(0.1)
            assert progress()[0].pending

    with ExitStack() as stack:
        cluster = stack.enter_context(dask_cluster(folder))
        start = partial(
            RunningServer,
            folder,
            "--submissions",
            "--fill-with=none",
            "--scheduler",
            cluster.address,
            *options,
        )
        servers = [start()]
        stack.callback(lambda: servers[-1].stop(signal.SIGKILL))
        for name in (f"team{number}" for number in range(teams)):
            (folder / name).mkdir()
            (folder / name / "MyBot.py").write_text(BOT.format(name=name))
            turnyard(folder, "submit", servers[0].site, name, "--name", name, "--game", "planetwars")
        contest("tournament", "open", "final", "--game", "planetwars", "--rounds", rounds)
        wait_until(lambda: len(progress()[0].teams) == teams)
        contest("tournament", "start", "final")

        catch_in_mid_match(owed // 6).kill()
        servers[0].process.send_signal(signal.SIGCONT)
        wait_until(lambda: progress()[1].replayed)
        cluster.add_worker()

        catch_in_mid_match(owed // 2)
        servers[0].stop(signal.SIGKILL)
        servers.append(start(port=servers[0].port))
        wait_until(lambda: not progress()[0].pending, 900)
        events = servers[-1].events()

    final, state = progress()
    counted = [record for record in final.records if record.match not in state.void]
    assert sorted(record.stake.fixture for record in counted) == list(range(owed))
    assert not any(any(record.crashes + record.misses) or record.stake.absent for record in counted)
    assert [row.matches for row in final.standings] == [2 * owed // teams] * teams
    assert any(event["event"] == "match resumed" for event in events)
    assert all(open_log(path).verify().outcome for path in data.glob("logs/*.zst"))
    return (
        f"{owed} owed matches each counted once, and no team was charged a fault; "
        "a killed worker and a kill -9 of the server "
        f"voided {len(state.void)} matches"
    )
