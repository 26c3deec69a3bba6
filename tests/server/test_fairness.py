"""One peer cannot crowd out or slow down another. Times here are the mock clock's."""

import pytest
import trio

from turnyard_protocol.connection import ServerEnd

TOKEN = "a" * 20


@pytest.mark.parametrize("limit", ["connections", "connections_per_address"])
@pytest.mark.parametrize("crowd", ["silent", "waiting"])
async def test_a_seat_is_taken_back_past_a_full_limit(autojump_clock, seated, limit, crowd):
    server, peer, start = await seated(hello={"token": TOKEN}, limits={limit: 10}, time={"setup_ms": 9000})
    peer.wire.reset()
    await trio.sleep(0.1)
    for number in range(100 if crowd == "silent" else 12):
        stranger = server.peer()
        if crowd == "waiting":
            await stranger.hello(f"stranger {number}", room={"code": f"room{number}"})
    await trio.sleep(0.1)
    back = server.peer()
    assert (await back.hello("ada", token=TOKEN, resume={"match": start["match"], "turn": 0}))[
        "type"
    ] == "welcome"
    assert {m["receipt"]["verdict"] for m in await back.play_on() if "receipt" in m} == {"accepted"}


async def test_the_oldest_stranger_of_the_most_crowded_address_gives_way(autojump_clock, hosting):
    server = await hosting(limits={"connections": 70})
    peers = []
    for address in ["slow", *["crowd"] * 70]:
        peers.append(server.peer(address))
        await trio.sleep(0.001)
    assert (await peers[1].receive())["code"] == "busy"
    assert (await peers[0].hello("ada"))["type"] == "welcome"


async def test_bad_hellos_are_refused_at_a_bounded_rate_and_a_good_one_at_once(
    autojump_clock, hosting, nursery
):
    server, refusals = await hosting(closed=True), []
    (token,) = server.accounts.issue(["ada"])

    async def pester():
        while True:
            peer = server.peer(delay_s=0.05)
            refusals.append((await peer.hello("ada", token=TOKEN))["code"])
            await peer.wire.client.aclose()

    for _ in range(200):
        nursery.start_soon(pester)
    await trio.sleep(5)
    with trio.fail_after(0.5):
        assert (await server.peer().hello("ada", token=token))["type"] == "welcome"
    assert set(refusals) == {"unauthorised"}
    assert len(refusals) < 400


@pytest.fixture
def costly_orders(monkeypatch, autojump_clock):
    """Make each order take the server a tenth of a millisecond to read."""
    check = ServerEnd._check_answer

    def slowly(self, answer):
        autojump_clock.jump(len(answer.orders) / 10_000)
        check(self, answer)

    monkeypatch.setattr(ServerEnd, "_check_answer", slowly)
    monkeypatch.setattr("time.thread_time", trio.current_time)


@pytest.fixture
def rooms(hosting, nursery):
    async def open_server():
        server, answers = await hosting(time={"setup_ms": 10**6, "turn_ms": 10**6}), {}

        async def play(name, code, orders):
            while True:
                peer, you = server.peer(delay_s=0.005), None
                await peer.hello(name, token=TOKEN, room={"code": code})
                while message := await peer.receive():
                    if message["type"] in ("start", "turn"):
                        you = message.get("briefing", {}).get("you") or you
                        planets = message.get("view", {}).get("planets", [[you]])
                        own = [planet[0] for planet in planets].index(you)
                        await peer.answer(message, orders=[[own, own, 0]] * orders)
                        answers[name] = answers.get(name, 0) + 1

        def fill(names, count, orders):
            for room in range(count):
                for name in names:
                    nursery.start_soon(play, name, f"{names}{room}", orders)

        async def answers_in_a_while(name):
            await trio.sleep(3)
            before = answers.get(name, 0)
            await trio.sleep(5)
            return answers[name] - before

        return fill, answers_in_a_while

    return open_server


async def test_heavy_teams_leave_another_match_most_of_its_pace(autojump_clock, costly_orders, rooms):
    fill, answers_in_a_while = await rooms()
    fill("ab", 1, orders=0)
    undisturbed = await answers_in_a_while("a")
    fill("xy", 16, orders=200)
    assert await answers_in_a_while("a") > 0.7 * undisturbed
    assert await answers_in_a_while("x") > 10


async def test_heavy_teams_alone_have_the_whole_server(autojump_clock, costly_orders, rooms):
    fill, answers_in_a_while = await rooms()
    fill("xy", 4, orders=200)
    assert await answers_in_a_while("x") * 2 * 0.02 > 0.5 * 5  # Held to their share, they would get 0.16.


async def test_long_numbers_use_up_a_seats_orders_sooner(autojump_clock, seated):
    _, peer, start = await seated(limits={"orders_per_match": 20})
    await peer.answer(start, orders=[[-(2**31 - 1)] * 3] * 8)
    await peer.answer(await peer.receive(), orders=[[1, 1, 0]] * 2)
    assert (await peer.receive())["message"] == "This answer may have at most 1 orders"


async def test_a_bot_that_is_ahead_of_a_restored_log_is_told_so(autojump_clock, seated):
    server, _, start = await seated(hello={"token": TOKEN})
    back = server.peer()
    await back.hello("ada", token=TOKEN, resume={"match": start["match"], "turn": 3})
    assert "restored from a backup" in (await back.receive())["message"]
