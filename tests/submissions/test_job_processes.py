"""A runner forks its jobs, and outlasts the process that it forks them from."""

import os

import psutil
import pytest
import trio

from tests.support.sandbox import needs_bubblewrap
from tests.support.uploads import SHELL_BOT, zip_of
from turnyard_rules.errors import WorkerLost
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.registry import load_game
from turnyard_server.submissions import jobs
from turnyard_server.submissions.archives import read_upload
from turnyard_server.submissions.runners import LocalRunner
from turnyard_server.submissions.sandbox import Sandbox
from turnyard_server.submissions.settings import SubmissionSettings

pytestmark = [pytest.mark.slow, needs_bubblewrap]


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.setattr("turnyard_server.submissions.runners.installed_toolchains", lambda _: [])
    settings = SubmissionSettings()
    runner = LocalRunner("here", Sandbox(settings), tmp_path)
    runner.check()

    async def build_with(script):
        files = {"bot.sh": SHELL_BOT, "turnyard.toml": f"run = 'classic:./bot.sh'\nbuild = '{script}'"}
        source = read_upload(zip_of(files), settings).archive
        return await runner.build(source, MatchPlan.standard(load_game("planetwars")), (runner.cores[-1],))

    return build_with


def fork_server():
    (server,) = (child for child in psutil.Process().children() if jobs.__name__ in command_of(child))
    return server


def command_of(process):
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []


async def sleeping_build():
    """Wait for it, and return its job's process with all the descendants."""
    with trio.fail_after(120):
        while True:
            for job in fork_server().children():
                family = [job, *job.children(recursive=True)]
                if any(command_of(one) == ["sleep", "100"] for one in family):
                    return family
            await trio.sleep(0.1)


async def all_end(processes):
    with trio.fail_after(60):
        while any(map(command_of, processes)):
            await trio.sleep(0.1)


async def test_a_job_is_a_fork_on_its_own_core_and_leaves_nothing_when_cancelled(build):
    assert (await build("true")).program
    async with trio.open_nursery() as nursery:
        nursery.start_soon(build, "sleep 100")
        family = await sleeping_build()
        assert family[0].cpu_affinity() == [max(os.sched_getaffinity(0))]
        nursery.cancel_scope.cancel()
    await all_end(family)


@pytest.mark.parametrize("victim", ["job", "fork server"])
async def test_a_killed_process_costs_no_team_its_build(build, victim):
    assert (await build("true")).program

    async def kill():
        family = await sleeping_build()
        (family[0] if victim == "job" else fork_server()).kill()
        if victim == "fork server":
            next(one for one in family if command_of(one) == ["sleep", "100"]).kill()
        await all_end(family)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(kill)
        with pytest.raises(WorkerLost, match="a job's process was killed"):
            await build("sleep 100")
    assert (await build("true")).program
