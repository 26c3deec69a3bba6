"""A real Dask scheduler and two workers, each a process in a folder of its own, all on loopback."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from tests.support.batches import HOLDER, QUICK, batch, logs_in, matches_in, starts_in, survivors, write_bot
from tests.support.cli import start, wait_until
from turnyard_server.batch.folder import read_results
from turnyard_server.store.files import open_log

pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


class Cluster(NamedTuple):
    address: str
    workers: list[subprocess.Popen]


@contextmanager
def dask_process(folder, module, *arguments):
    folder.mkdir()
    words = [sys.executable, "-m", f"distributed.cli.{module}", *LOOPBACK, *arguments]
    environment = {**os.environ, "DASK_TEMPORARY_DIRECTORY": str(folder), "OPENBLAS_NUM_THREADS": "1"}
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(tmp_path):
    contact = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        shared = ["--scheduler-file", contact]
        stack.enter_context(dask_process(tmp_path / "scheduler", "dask_scheduler", "--port", "0", *shared))
        each = ["dask_worker", "--nthreads", "1", "--no-nanny", *shared]
        workers = [stack.enter_context(dask_process(tmp_path / f"worker{n}", *each)) for n in range(2)]
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        yield Cluster(json.loads(contact.read_text())["address"], workers)


def test_an_interruption_and_a_killed_worker_change_no_result(capfd, tmp_path, cluster):
    bot = write_bot(tmp_path, "bots/bot.py", HOLDER)  # No worker has it in its folder.
    arguments = [bot, "house:random", "house:greedy", "--matches", 9, "--seed", 5]
    command = [
        "batch",
        "planetwars",
        *QUICK,
        *arguments,
        "--scheduler",
        cluster.address,
        "--out",
        "far",
        "--json",
    ]
    (tmp_path / "hold").touch()

    with start(tmp_path, *command) as interrupted:
        try:
            wait_until(lambda: len(starts_in(tmp_path)) == 4 and len(read_results(Path("far"))) == 2)
        finally:
            interrupted.send_signal(signal.SIGINT)
        assert interrupted.wait(60) == 130
        assert "Traceback" not in interrupted.stderr.read()
    wait_until(lambda: not survivors(starts_in(tmp_path)))

    with start(tmp_path, *command) as continued:
        try:
            wait_until(lambda: len(starts_in(tmp_path)) == 6)
            victim = cluster.workers[0]
            (its_player,) = psutil.Process(victim.pid).children()
            its_match = [ids for ids in starts_in(tmp_path) if ids[0] == its_player.pid]
            assert len(its_match) == 1
            victim.kill()
            wait_until(lambda: not survivors(its_match))
            (tmp_path / "hold").unlink()
            out, err = continued.communicate(timeout=120)
        finally:
            continued.kill()
    assert continued.returncode == 0, err
    assert len(starts_in(tmp_path)) == 9 + 2 + 1  # Two were interrupted, and one was lost.
    assert not survivors(starts_in(tmp_path))

    assert json.loads(out)["bots"] == batch(capfd, *arguments, "--out", "near")["bots"]
    assert matches_in(Path("far")) == matches_in(Path("near"))
    outcomes = [open_log(Path("far", name)).verify().outcome for name in logs_in(Path("far"))]
    assert outcomes == [match[-1] for match in matches_in(Path("near"))]
