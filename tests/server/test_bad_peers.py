"""Bad input gets a typed error and harms nobody else."""

import gc

import pytest
import trio

from turnyard_protocol.limits import NOTES_MAX
from turnyard_server.net.link import Link

TOKEN = "a" * 20


def code_of(error, fatal):
    assert (error["type"], error["fatal"]) == ("error", fatal)
    return error["code"]


@pytest.mark.parametrize(
    ("change", "code", "path"),
    [
        (b"o 1 2 n\n", "malformed", ""),
        (b"\xff\xfe\n", "malformed", ""),
        (b"[]\n", "malformed", ""),
        ({"type": "move"}, "invalid", "type"),
        ({"order": []}, "invalid", "order"),
        pytest.param(dict.fromkeys(map(str, range(5000)), 0), "malformed", "", id="thousands of fields"),
        ({"orders": [[1, 2, 3], [1, "2", 3]]}, "invalid", "orders.1.1"),
        ({"orders": [[1, 2]]}, "invalid", "orders.0.2"),
        ({"orders": [[1, 2, 2**31]]}, "invalid", "orders.0.2"),
        ({"orders": [[1, 2, True]]}, "invalid", "orders.0.2"),
        ({"orders": [[1, 1, 0]] * 11}, "invalid", "orders"),
        ({"notes": [{"colour": "url(javascript:x)"}]}, "invalid", "notes.0.colour"),
        ({"turn": 7}, "out_of_turn", "turn"),
        ({"turn": 0}, "late", "turn"),
        ({"match": "another"}, "out_of_turn", "match"),
        (b'{"type":"hello","protocol":1,"name":"x","game":"ants"}\n', "unexpected", "type"),
    ],
)
async def test_a_bad_message_is_refused_and_the_turn_can_still_be_answered(
    autojump_clock, seated, change, code, path
):
    server, peer, start = await seated(limits={"orders_per_turn": 10})
    await peer.answer(start)
    turn = await peer.receive()
    await (peer.send(change) if isinstance(change, bytes) else peer.answer(turn, **change))
    error = await peer.receive()
    assert (code_of(error, fatal=False), error["path"]) == (code, path)
    assert {m["receipt"]["verdict"] for m in await peer.play_on(turn) if "receipt" in m} == {"accepted"}
    assert await server.bystander_verdicts() == {"accepted"}


async def test_the_most_notes_and_null_orders_are_an_answer(autojump_clock, seated):
    _, peer, start = await seated()
    note = {"x": 1, "y": 1, "unit": 1, "text": '{"a": "b"}', "colour": "red"}
    await peer.answer(start, orders=None, notes=[note] * NOTES_MAX)
    assert (await peer.receive())["receipt"]["verdict"] == "accepted"


async def test_only_one_late_answer_is_free_for_each_missed_turn(autojump_clock, seated):
    _, peer, start = await seated(limits={"unasked_bytes_per_s": 100})
    await peer.receive()  # The set-up is missed, and turn 1 is asked.
    for _ in range(3):
        await peer.answer(start, orders=[[0, 0, 0]] * 100)
    assert [error["code"] for error in await peer.rest()] == ["late", "late", "too_fast"]


async def test_a_seats_orders_cannot_swell_the_log_without_end(autojump_clock, seated):
    _, peer, start = await seated(limits={"orders_per_match": 15})
    await peer.answer(start)
    await peer.answer(await peer.receive(), orders=[[1, 1, 0]] * 10)
    await peer.answer(await peer.receive(), orders=[[1, 1, 0]] * 10)
    assert (await peer.receive())["message"] == "This answer may have at most 5 orders"


async def test_a_team_cannot_take_every_table(autojump_clock, hosting):
    server = await hosting(limits={"seats_per_team": 2})
    peers = [server.peer() for _ in range(4)]
    for peer in peers[:3]:
        await peer.hello("ada", token=TOKEN)
    assert code_of(await peers[2].receive(), fatal=True) == "busy"
    await peers[0].wire.client.aclose()
    await trio.sleep(0.1)
    await peers[3].hello("ada", token=TOKEN, heartbeat=True)
    assert (await peers[3].receive())["type"] == "ping"


async def test_the_first_of_two_answers_stands(autojump_clock, seated):
    _, peer, start = await seated()
    await peer.answer(start)
    turn = await peer.receive()
    await peer.answer(turn)
    await peer.answer(turn, orders=[[-1, -1, -1]])
    assert code_of(await peer.receive(), fatal=False) == "repeated"
    assert (await peer.receive())["receipt"]["rejected"] == []


async def test_an_illegal_order_has_its_reason_in_the_receipt(autojump_clock, seated):
    _, peer, start = await seated()
    await peer.answer(start)
    await peer.answer(await peer.receive(), orders=[[1, 1, 0], [99, 0, 1]])
    (rejection,) = (await peer.receive())["receipt"]["rejected"]
    assert rejection["index"] == 1
    assert "99" in rejection["reason"]


@pytest.mark.parametrize(
    ("flood", "code"),
    [(b"x" * 20_000, "too_long"), (b"\n" * 500, "too_fast"), ((b"x" * 9000 + b"\n") * 9, "too_fast")],
    ids=["an endless line", "many lines", "many bytes"],
)
async def test_a_flood_ends_only_its_own_connection(autojump_clock, seated, flood, code):
    server, peer, _ = await seated(limits={"line_bytes": 10_000, "unasked_bytes_per_s": 10_000})
    await peer.send(flood)
    assert code_of((await peer.rest())[-1], fatal=True) == code
    assert await server.bystander_verdicts() == {"accepted"}


@pytest.mark.parametrize(
    ("fields", "code", "fatal"),
    [
        ({"protocol": 2, "novelty": 1}, "unsupported_protocol", True),
        ({"protocol": True}, "invalid", False),
        ({"game": "chess"}, "unknown_game", True),
        ({"game": "ants"}, "unknown_game", True),
        ({"colour": "red"}, "invalid", False),
        ({"token": "short"}, "invalid", False),
        ({"resume": {"match": "../../etc", "turn": 1}}, "invalid", False),
        ({"resume": {"match": "gone", "turn": 1}}, "unknown_match", True),
    ],
)
async def test_a_bad_hello_is_refused(autojump_clock, hosting, fields, code, fatal):
    peer = (await hosting()).peer()
    reply = await peer.hello("ada", **fields)
    assert code_of(await peer.receive() if reply["type"] == "welcome" else reply, fatal) == code


@pytest.mark.parametrize("name", ["", " ada", "a\x1b[2J", "a\nb", "a\u202eb", "x" * 41])
async def test_a_name_cannot_act_on_a_terminal(autojump_clock, hosting, name):
    assert (await (await hosting()).peer().hello(name))["path"] == "name"


async def test_a_stranger_gets_little_room_and_few_tries(autojump_clock, hosting):
    server = await hosting()
    wordy, clumsy = server.peer(), server.peer()
    await wordy.send(b" " * 4096)
    await clumsy.send(b"GET / HTTP/1.1\n" * 50)
    assert [code_of(error, True) for error in await wordy.rest()] == ["too_long"]
    assert [error["fatal"] for error in await clumsy.rest()] == [False] * 4 + [True]


async def test_dripping_bytes_does_not_extend_the_time_to_greet(autojump_clock, hosting, nursery):
    peer, started_at = (await hosting(limits={"greeting_ms": 3000})).peer(), trio.current_time()

    async def drip():
        for _ in range(100):
            await peer.send(b" ")
            await trio.sleep(1)

    nursery.start_soon(drip)
    assert code_of(await peer.receive(), fatal=True) == "too_slow"
    assert trio.current_time() - started_at == pytest.approx(3, abs=0.1)


async def test_connections_are_capped_by_address_and_in_all(autojump_clock, hosting):
    server = await hosting(limits={"connections": 3, "connections_per_address": 2}, seats=10)
    peers, replies = [], []
    for number, address in enumerate(["a", "a", "a", "b", "c"]):
        peers.append(server.peer(address))
        replies.append((await peers[-1].hello(f"bot {number}")).get("code"))
    assert replies == [None, None, "busy", None, "busy"]
    peers[0].wire.reset()
    await trio.sleep(0.1)
    assert (await server.peer("c").hello("late"))["type"] == "welcome"


async def test_a_bot_that_never_reads_is_cut_off(autojump_clock, hosting):
    server = await hosting(limits={"outgoing_bytes": 1000})
    deaf, other = server.peer(), server.peer()
    await deaf.hello("ada")
    deaf.wire.server.send_all = lambda _: trio.sleep_forever()
    await other.hello("bob")
    assert (await other.play_on())[-1]["type"] == "result"
    await trio.sleep(3)
    assert server.host.metrics.registry.get_sample_value("turnyard_refusals_total", {"code": "too_slow"}) == 1


async def test_the_first_use_of_a_name_claims_it(autojump_clock, hosting):
    server = await hosting(seats=10)
    given = (await server.peer().hello("Ada"))["token"]
    assert "token" not in await server.peer().hello("bob", token=TOKEN)
    for name, token in [("ada", None), ("ADA", TOKEN), ("bob", given)]:
        assert code_of(await server.peer().hello(name, token=token), fatal=True) == "unauthorised"
    assert (await server.peer().hello("aDa", token=given))["type"] == "welcome"
    assert [seat.entrant.name for seat in server.host.lobby.waiting] == ["Ada", "bob", "Ada"]


async def test_a_closed_server_admits_only_tokens_that_were_issued_and_still_hold(autojump_clock, hosting):
    server = await hosting(closed=True, seats=10)
    server.accounts.admit("early", TOKEN, closed=False, names_max=9)
    good, revoked = server.accounts.issue(["ada", "bob"])
    server.accounts.revoke(["BOB"])
    tries = [("ada", good), ("bob", revoked), ("bob", None), ("early", TOKEN), ("new", TOKEN)]
    replies = [(await server.peer().hello(name, token=token))["type"] for name, token in tries]
    assert replies == ["welcome", "error", "error", "error", "error"]


async def test_strangers_cannot_claim_names_without_end(autojump_clock, hosting):
    server = await hosting(limits={"names": 1})
    assert [(await server.peer().hello(name))["type"] for name in ("ada", "bob")] == ["welcome", "error"]


@pytest.mark.parametrize(
    "rubbish", [b"x" * 5000, b"?\n" * 200, b" "], ids=["too long", "garbage", "too slow"]
)
@pytest.mark.parametrize("greets", [False, True])
async def test_a_refused_connection_is_freed_without_the_collector(autojump_clock, hosting, rubbish, greets):
    def links():
        return sum(type(thing) is Link for thing in gc.get_objects())

    peer = (await hosting()).peer()
    gc.disable()
    try:
        before = links()
        if greets:
            await peer.hello("ada", heartbeat=True)
        await peer.send(rubbish)
        assert (await peer.rest())[-1]["fatal"]
        await trio.sleep(10)
        assert links() <= before
    finally:
        gc.enable()
