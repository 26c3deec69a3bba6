import errno
from unittest.mock import patch

import pytest
import trio

from tests.simulation.disk import SimulatedDisk
from tests.support.players import TimedPlayer
from turnyard_rules.match.log import MatchLog
from turnyard_rules.planetwars import GAME
from turnyard_runtime.remote import Server, play_remote

ADA = {"token": "a" * 20, "session": "s1"}


async def rejoin(server, match, turn, **qualities):
    peer = server.peer(**qualities)
    assert (await peer.hello("ada", **ADA, resume={"match": match, "turn": turn}))["type"] == "welcome"
    return peer


def outline(messages):
    return [(m["type"], m.get("turn"), m.get("time_left_ms") == 0) for m in messages]


async def test_a_returning_bot_gets_the_turns_it_missed_and_plays_on(autojump_clock, seated):
    server, peer, start = await seated(ADA)
    await peer.answer(start)
    await peer.receive()
    peer.wire.reset()
    await trio.sleep(3 + 3 + 0.5)
    messages = await (await rejoin(server, start["match"], 1)).play_on()
    assert outline(messages[:2]) == [("turn", 2, True), ("turn", 3, False)]
    assert [m["receipt"]["verdict"] for m in messages[:-1]] == ["missed"] * 2 + ["accepted"] * 3
    commits = MatchLog(server.log_bytes(start["match"])).commits()
    links = [(c.turn, event.type) for c in commits for event in c.events if event.type.startswith("seat_")]
    assert links == [(1, "seat_dropped"), (3, "seat_rejoined")]


async def test_reconnecting_buys_no_time(autojump_clock, seated):
    server, peer, start = await seated(ADA, time={"setup_ms": 1000})
    await trio.sleep(0.7)
    peer = await rejoin(server, start["match"], 0)
    again = await peer.receive()
    assert again["time_left_ms"] == pytest.approx(300, abs=20)
    await trio.sleep(0.4)
    assert (await peer.receive())["receipt"]["verdict"] == "missed"


async def test_a_new_connection_replaces_a_half_open_one_even_before_the_start_was_seen(
    autojump_clock, seated
):
    server, old, start = await seated(ADA)
    new = server.peer()
    await new.hello("ada", **ADA)
    assert (await new.receive())["match"] == start["match"]
    assert (await old.rest())[-1]["code"] == "replaced"


async def test_a_refund_outlasts_the_link(autojump_clock, hosting):
    server = await hosting(time={"setup_ms": 200, "bank_ms": 1000})
    far, near = server.peer(delay_s=0.04), server.peer()
    await far.hello("ada", heartbeat=True)
    await far.send({"type": "pong", "nonce": (await far.receive())["nonce"]})
    await trio.sleep(0.1)
    await near.hello("bob")
    start = await far.receive()
    await trio.sleep(0.18)
    await far.answer(start)
    await trio.sleep(0.05)
    far.wire.reset()
    await trio.sleep(0.05)
    await near.answer(await near.receive())
    await near.receive()
    receipt = server.host.matches[start["match"]].match.receipts[0]
    assert (receipt.refund_ms, receipt.bank_ms) == (pytest.approx(80, abs=5), 1000)


async def test_without_a_clock_a_bot_that_left_is_out_but_one_at_a_breakpoint_is_not(autojump_clock, hosting):
    server = await hosting(time={"enforced": False}, heartbeats=False)
    paused, killed = server.peer(), server.peer()
    await paused.hello("ada")
    await killed.hello("bob")
    start = await paused.receive()
    killed.wire.reset()
    await trio.sleep(90)
    assert (await paused.play_on(start))[-1]["ranks"] == [1, 2]


async def test_a_restart_on_a_full_disk_waits_for_room(autojump_clock, hosting):
    server = await hosting()
    peer = server.peer()
    await peer.hello("ada", **ADA)
    await server.peer().hello("bob")
    await peer.answer(start := await peer.receive())
    await peer.receive()
    server.kill()
    with patch.object(SimulatedDisk, "put", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        await server.start()
        await trio.sleep(10)
        assert len(server.host.paused()) == 1
        assert (await (await rejoin(server, start["match"], 1)).receive())["code"] == "busy"
    await trio.sleep(3)
    assert server.host.paused() == []
    assert (await (await rejoin(server, start["match"], 1)).play_on())[-1]["type"] == "result"


async def test_a_slow_catch_up_is_not_taken_for_silence(autojump_clock, seated):
    server, peer, start = await seated(ADA, time={"turn_ms": 60_000})
    await peer.answer(start)
    await peer.answer(await peer.receive())
    await peer.receive()
    offload = server.disk.offload

    async def slowly(lane, work):
        await trio.sleep(10 * (lane == "rejoining"))
        return await offload(lane, work)

    server.disk.offload, again = slowly, server.peer()
    await again.hello("ada", **ADA, heartbeat=True, resume={"match": start["match"], "turn": 0})
    while (message := await again.receive())["type"] == "ping":
        await again.send({"type": "pong", "nonce": message["nonce"]})
    assert message["type"] == "turn"


async def test_an_earlier_hello_that_catches_up_later_does_not_take_the_seat(autojump_clock, seated):
    server, peer, start = await seated(ADA, time={"turn_ms": 60_000})
    await peer.answer(start)
    await peer.answer(await peer.receive())
    await peer.receive()
    offload = server.disk.offload

    async def slowly(lane, work):
        await trio.sleep(2 * (lane == "rejoining"))
        return await offload(lane, work)

    server.disk.offload = slowly
    earlier, later = await rejoin(server, start["match"], 0), await rejoin(server, start["match"], 2)
    await trio.sleep(3)
    assert (await later.play_on())[-1]["type"] == "result"
    assert (await earlier.rest())[-1]["code"] == "replaced"


async def test_connect_takes_its_seat_back_from_its_own_delayed_hello(autojump_clock, hosting, nursery):
    server = await hosting(limits={"greeting_ms": 30_000}, time={"setup_ms": 60_000, "turn_ms": 60_000})
    wires, rival = [], server.peer()

    async def dial():
        wires.append(wire := server.connect())
        if len(wires) == 2:
            wire.freeze(12)
        return wire.client

    async def cut():
        await trio.sleep(10)
        wires[0].reset()

    await rival.hello("bob")
    nursery.start_soon(rival.play_on)
    nursery.start_soon(cut)
    result = await play_remote(Server(dial, "ada", ADA["token"]), GAME, TimedPlayer(nursery, GAME, 8))
    assert (result.turns, len(wires)) == (5, 4)


async def test_another_team_cannot_take_a_seat(autojump_clock, seated):
    server, peer, start = await seated(ADA)
    thief = server.peer()
    await thief.hello("eve", session="s1", resume={"match": start["match"], "turn": 0})
    assert [message["code"] for message in await thief.rest()] == ["unknown_match"]
    assert (await peer.play_on(start))[-1]["type"] == "result"


async def test_a_bot_that_returns_after_the_end_gets_the_rest(autojump_clock, seated):
    server, peer, start = await seated(ADA, time={"misses_max": 2})
    await peer.answer(start)
    await peer.receive()
    peer.wire.freeze()
    await server.bystander_verdicts()
    messages = await (await rejoin(server, start["match"], 1)).rest()
    assert outline(messages) == [("turn", 2, True), ("finish", 2, False), ("result", None, False)]


async def test_heartbeats_find_a_dead_link(autojump_clock, hosting):
    server = await hosting()
    peer = server.peer()
    assert (await peer.hello("ada", heartbeat=True))["silence_ms"] == 4000
    for _ in range(10):
        await peer.send({"type": "pong", "nonce": (await peer.receive())["nonce"]})
    assert len(server.host.lobby.waiting) == 1
    peer.wire.freeze()
    await trio.sleep(6)
    assert server.host.lobby.waiting == []


async def test_a_server_without_heartbeats_never_pings(autojump_clock, hosting):
    server = await hosting(heartbeats=False)
    assert "silence_ms" not in await server.peer().hello("ada", heartbeat=True)
    await trio.sleep(20)
    assert len(server.host.lobby.waiting) == 1


@pytest.mark.parametrize(("think_s", "verdict"), [(2.09, "accepted"), (2.11, "missed")])
async def test_a_bot_that_fakes_lag_gains_at_most_the_cap(autojump_clock, hosting, nursery, think_s, verdict):
    server = await hosting(time={"setup_ms": 2000}, lag_cap_ms=100)
    faker, other = server.peer(), server.peer()
    await faker.hello("ada", heartbeat=True)
    ping = await faker.receive()
    await trio.sleep(0.9)
    await faker.send({"type": "pong", "nonce": ping["nonce"]})
    await other.hello("bob")
    nursery.start_soon(other.play_on)
    start = await faker.receive()
    await trio.sleep(think_s)
    await faker.answer(start)
    while (turn := await faker.receive())["type"] != "turn":
        pass
    assert (turn["receipt"]["verdict"], turn["receipt"]["refund_ms"]) == (verdict, 100)


async def test_a_restart_keeps_banks_and_misses_and_opens_the_turn_afresh(autojump_clock, hosting):
    server = await hosting(time={"bank_ms": 1000, "setup_ms": 1000, "misses_max": 2})
    ada, bob = server.peer(), server.peer()
    await ada.hello("ada", **ADA)
    await bob.hello("bob")
    start = await ada.receive()
    await trio.sleep(1.4)
    await ada.answer(start)
    before = await ada.receive()  # Once bob has missed the set-up.
    await trio.sleep(1)
    server.kill()
    server.platter.cut_power()
    await server.start()
    restarted_at = trio.current_time()
    ada = await rejoin(server, start["match"], 1)
    assert await ada.receive() == before
    assert before["time_left_ms"] == 3000 + 600
    assert trio.current_time() - restarted_at == pytest.approx(30, abs=0.1)  # The grace for bob.
    assert (await ada.play_on(before))[-1]["turns"] == 1  # His second miss in a row.


async def test_a_failing_disk_pauses_the_match_and_reveals_nothing(autojump_clock, seated):
    server, peer, start = await seated()
    server.platter.failing = True
    await peer.answer(start)
    with trio.move_on_after(20):
        pytest.fail(f"{await peer.receive()} was not saved")
    assert len(server.host.paused()) == 1
    server.platter.failing = False
    assert (await peer.play_on())[-1]["turns"] == 5
    assert MatchLog(server.log_bytes(start["match"])).verify().outcome
