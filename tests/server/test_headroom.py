"""Admission follows the load."""

import time

import pytest
import trio

from turnyard_server.hosting import headroom
from turnyard_server.hosting.headroom import BUSY_MAX, MATCHES_MIN, Period, capacity_after
from turnyard_server.hosting.hosted_match import LocalPool
from turnyard_server.hosting.spare_time import SPARE_TIME
from turnyard_server.web.limits import ThreadQueue


@pytest.mark.parametrize(
    ("periods", "capacity"),
    [
        ([Period(0, 0.0, 0.0)], MATCHES_MIN),
        ([Period(3, 1.0, 0.0)], MATCHES_MIN),
        ([Period(400, 0.01, 0.0)], 500 + MATCHES_MIN),
        ([Period(400, BUSY_MAX / 1.2, 0.0)] * 5, 420),
        ([Period(400, 0.1, 0.0)] * 4 + [Period(400, 2 * BUSY_MAX, 0.0)], 200),
        ([Period(400, 1.25 * BUSY_MAX, 0.0)] * 4 + [Period(400, 0.0, 0.0)], 400),
        ([Period(400, 0.1, 0.1)] * 5, 320),
        ([Period(400, 0.3, 0.0, BUSY_MAX - 0.3)] * 5, 400),
        ([Period(400, 0.1, 0.05)], 500 + MATCHES_MIN),
    ],
    ids=[
        "idle",
        "a few quick bots",
        "growing",
        "nearly full, so it fills by degrees",
        "a surge",
        "a lull",
        "held up",
        "no free core",
        "one hiccup",
    ],
)
def test_capacity_follows_from_what_was_measured(periods, capacity):
    assert capacity_after(periods) == pytest.approx(capacity, abs=1)


async def test_the_time_that_visitors_take_is_not_put_down_to_the_matches(nursery):
    def work():
        until = time.thread_time() + 0.02
        while time.thread_time() < until:
            pass

    async def visit():
        await trio.lowlevel.checkpoint()
        work()
        await ThreadQueue().run(work)

    before_s = SPARE_TIME.spent_s
    with SPARE_TIME.counting():
        nursery.start_soon(visit)
    while nursery.child_tasks:
        await trio.sleep(0.001)
    await trio.lowlevel.checkpoint()
    work()
    await trio.lowlevel.checkpoint()
    assert 0.04 <= SPARE_TIME.spent_s - before_s < 0.06


@pytest.mark.parametrize("processes", [1, 2])
async def test_bots_wait_while_the_server_is_busy_and_play_once_it_is_not(
    autojump_clock, hosting, monkeypatch, processes
):
    busy_until = trio.current_time() + 30
    monkeypatch.setattr(headroom, "MATCHES_MIN", 1)
    monkeypatch.setattr("time.process_time", lambda: min(trio.current_time(), busy_until))
    server = await hosting(time={"setup_ms": 10**6}, limits={"matches": 5})
    await trio.sleep(2)
    for number in range(12):
        await server.peer().hello(f"bot {number}")
    await trio.sleep_until(busy_until)
    assert len(server.host.matches) == processes
    await trio.sleep(60)
    assert (len(server.host.matches), len(server.host.lobby.waiting)) == (5, 2)


@pytest.mark.parametrize("crowd", [{}, {"room": {"code": "crowd"}}], ids=["on the ladder", "in a room"])
@pytest.mark.parametrize("others", [{}, {"room": {"code": "quiet"}}], ids=["on the ladder", "in a room"])
async def test_teams_that_fill_the_server_keep_nobody_from_a_match(
    autojump_clock, hosting, monkeypatch, crowd, others
):
    monkeypatch.setattr(LocalPool, "capacity", 3)
    server = await hosting(time={"setup_ms": 10**6}, limits={"matches": 5})

    def playing():
        return sorted(" ".join(sorted(one.names)) for one in server.host.matches.values())

    async def come(names, **hello):
        for name in names:
            await server.peer().hello(name, token=name * 16, **hello)
        await trio.sleep(5)

    await come("xy" * 6, **crowd)
    assert playing() == ["x y"] * 3
    await come("abab", **others)
    assert playing() == ["a b", *["x y"] * 3]
    await come("cdef", **others)
    assert playing() == ["a b", "c d", *["x y"] * 3], "the limit still holds"
