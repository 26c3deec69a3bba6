import pytest
import trio

from turnyard_rules.match.log import MatchLog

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
