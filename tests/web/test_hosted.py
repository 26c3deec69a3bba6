"""What a hosted site shows to whom."""

import json
import socket
from contextlib import ExitStack, closing
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import pytest
import trio
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from trio_websocket import ConnectionClosed, wrap_client_stream

from tests.support.cli import wait_until
from tests.web.logs import SMALL, house_match
from tests.web.manual import undocumented
from tests.web.puppets import NAMES, TOKENS, greeted, seated, signed_in
from tests.web.sites import ask, hosting, in_background
from turnyard_rules.match.log import MatchLog
from turnyard_server.net.listening import open_port, port_of
from turnyard_server.web import serving
from turnyard_server.web.spectating import Delay, Spectating

ADA, BOB = NAMES
PASS = "a-spectator-token-01"
PARTS = ("", "/frames", "/timeline", "/log", "/notes/0")


def statuses(service, table, **headers):
    urls = [f"/matches/{table.id}", *(f"/api/matches/{table.id}{part}" for part in PARTS)]
    return [ask(service.site_url + url, **headers).status for url in urls]


def first_news(service, table):
    async def listen():
        stream = await trio.open_tcp_stream("127.0.0.1", urlsplit(service.site_url).port)
        async with stream, trio.open_nursery() as nursery:
            link = await wrap_client_stream(nursery, stream, "localhost", f"/api/matches/{table.id}/live")
            try:
                return json.loads(await link.get_message())
            except ConnectionClosed:
                return None
            finally:
                nursery.cancel_scope.cancel()

    return trio.run(listen)


def listed(service):
    return wait_until(lambda: ask(f"{service.site_url}/api/matches").json["matches"])


def test_the_front_page_shows_who_waits_and_who_plays(tmp_path):
    with hosting(tmp_path, "planetwars") as service:
        with greeted(service, [ADA]):
            assert "ada: the &lt;b&gt;first" in ask(f"{service.site_url}/").text
            assert not undocumented(ask(f"{service.site_url}/api/lobby").json["waiting"][0])
        wait_until(lambda: not ask(f"{service.site_url}/api/lobby").json["waiting"])
        with seated(service) as table:
            assert f'href="/matches/{table.id}"' in ask(f"{service.site_url}/").text
            lobby = ask(f"{service.site_url}/api/lobby").json
            assert not undocumented(lobby, lobby["running"][0], ask(f"{service.site_url}/api/server").json)
        assert service.join_line() in ask(f"{service.site_url}/connect").text
        assert "Content-Security-Policy" in ask(f"{service.site_url}/standings").headers


@pytest.mark.parametrize("game", SMALL)
def test_a_running_match_is_shown_without_its_secrets(tmp_path, game):
    with (
        hosting(tmp_path, game, spectating=Spectating(open_board=True)) as service,
        seated(service, session="my-session") as table,
    ):
        table.play(3)
        for headers in ({}, signed_in(ADA)):
            assert statuses(service, table, **headers) == [200, 200, 200, 200, 403, 403]
        assert first_news(service, table) == {"turns": 3, "live": True, "outcome": None}
        paths = [
            "/",
            "/api/lobby",
            f"/matches/{table.id}",
            *(f"/api/matches/{table.id}{part}" for part in PARTS),
        ]
        told = "".join(ask(service.site_url + path).text for path in paths)
        table.finish()
        created = MatchLog(ask(f"{service.site_url}/api/matches/{table.id}/log").body).created
        for secret in (created.seed, created.salt, created.bot_seed, "my-session"):
            assert secret not in told


def test_a_turn_that_is_written_but_not_yet_saved_is_not_shown(tmp_path, monkeypatch):
    with hosting(tmp_path, "planetwars") as service, seated(service) as table:
        room = service.host.rooms[table.id]
        saved = room.match
        table.play(2)
        monkeypatch.setitem(service.host.rooms, table.id, SimpleNamespace(match=saved))
        assert [
            frame["turn"] for frame in ask(f"{service.site_url}/api/matches/{table.id}/frames").json["frames"]
        ] == [0]
        monkeypatch.undo()


def test_a_match_under_fog_is_hidden_from_all_but_the_spectator_token_until_it_ends(tmp_path):
    with hosting(tmp_path, "ants", spectating=Spectating(token=PASS)) as service, seated(service) as table:
        for headers in ({}, signed_in(ADA), {"Authorization": "Bearer wrong-\xe9"}):
            assert statuses(service, table, **headers) == [403] * 6
        assert first_news(service, table) is None
        assert statuses(service, table, Authorization=f"Bearer {PASS}") == [200, 200, 200, 200, 403, 403]
        table.finish()
        assert statuses(service, table, **signed_in(ADA)) == [200] * 6
        assert listed(service)[0]["outcome"]["scores"] == table.result["scores"]


def test_a_finished_match_stays_hidden_while_its_map_is_in_use(tmp_path):
    with hosting(tmp_path, "ants", one_map=True) as service, seated(service) as table:
        table.finish()
        assert statuses(service, table, **signed_in(ADA)) == [403] * 6
        (row,) = listed(service)
        assert (row["withheld"], row["outcome"], row["misses"]) == (True, None, None)
        assert "Under fog" in ask(f"{service.site_url}/").text


def test_a_delayed_board_ends_at_the_last_ripe_turn(tmp_path, monkeypatch):
    with hosting(tmp_path, "ants", spectating=Spectating(delay_s=3600)) as service, seated(service) as table:
        table.play(5)
        assert statuses(service, table) == [403] * 6
        monkeypatch.setattr(Delay, "last_turn", lambda *_: 2)
        api = f"{service.site_url}/api/matches/{table.id}"
        assert ask(api).json["turns"] == first_news(service, table)["turns"] == 2
        assert len(ask(f"{api}/frames").json["frames"]) == len(ask(f"{api}/timeline").json["rows"]) == 3
        assert ask(f"{api}/frames?from=3").status == 404


async def test_a_turn_ripens_after_the_delay_and_a_restart_starts_the_wait_again(autojump_clock):
    delay, history = Delay(10), house_match("ants").history
    match_id, shown = history[0].created.match, []
    assert delay.last_turn("from before the restart", 40) == -1
    for match in history[:5]:
        delay.observe(match)
        await trio.sleep(4)
        shown.append(delay.last_turn(match_id, match.turn))
    assert shown == [-1, -1, 0, 1, 2]
    await trio.sleep(6)
    assert delay.last_turn(match_id, 4) == 4


def test_notes_are_for_their_own_team(tmp_path):
    with hosting(tmp_path, "planetwars") as service, seated(service) as table:
        table.play(1)
        api = f"{service.site_url}/api/matches/{table.id}"

        def notes(**headers):
            return [line["notes"][0]["text"] for line in ask(f"{api}/frames?from=1", **headers).json["notes"]]

        def sign_in(name, token, **headers):
            return ask(f"{service.site_url}/sign-in", urlencode({"name": name, "token": token}), **headers)

        assert notes(**signed_in(ADA)) == [f"{ADA} on turn 1"]
        assert notes() == notes(Authorization="Basic \xff=") == []
        assert sign_in(BOB, TOKENS[ADA]).status == 403
        assert sign_in(BOB, TOKENS[BOB], Sec_Fetch_Site="cross-site").status == 400
        assert sign_in(BOB, "x" * 5000).status == 413
        cookie = sign_in(" BOB ", TOKENS[BOB]).headers["Set-Cookie"]
        assert "HttpOnly" in cookie
        assert notes(Cookie=cookie.partition(";")[0]) == ["bob on turn 1"]
        table.finish()
        assert [ask(f"{api}/notes/{seat}", **signed_in(BOB)).status for seat in (0, 1)] == [403, 200]


UPGRADE = (
    "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
    "Sec-WebSocket-Key: c2l4dGVlbiBieXRlcyEhIQ==\r\n"
)


def stalled_visitor(port, path, headers=""):
    """Ask for something, and stop reading after its first byte."""
    link = socket.create_connection(("127.0.0.1", port), 60)
    link.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode())
    assert link.recv(1) == b"H"
    return link


def test_a_match_ends_whatever_its_spectators_do(tmp_path):
    with ExitStack() as visitors, hosting(tmp_path, "planetwars") as service, seated(service) as table:
        port = urlsplit(service.site_url).port
        visitors.enter_context(stalled_visitor(port, f"/api/matches/{table.id}/live", UPGRADE))
        table.finish()
        assert table.result["turns"] == 60


def flooding_site(floods):
    """A site that sends far more than a socket's buffers hold."""

    async def flood(link):
        await link.accept()
        floods.append(link)
        await link.send_bytes(bytes(2**25))
        floods.remove(link)

    async def serve(task_status):
        listeners = await open_port("127.0.0.1", 0, "--port")
        task_status.started(port_of(listeners))
        routes = [WebSocketRoute("/", flood), Route("/", Response(bytes(2**25)))]
        await serving.serve_site(Starlette(routes=routes), listeners)

    return in_background(serve)


def test_a_shutdown_does_not_wait_for_stalled_visitors():
    with ExitStack() as visitors, flooding_site(floods := []) as port:
        for headers in ("", UPGRADE):
            visitors.enter_context(stalled_visitor(port, "/", headers))
        assert wait_until(lambda: floods)


def test_a_stalled_visitor_loses_its_place(monkeypatch):
    monkeypatch.setattr(serving, "CONNECTIONS_MAX", 1)
    with flooding_site([]) as port, closing(stalled_visitor(port, "/")):

        def admitted():
            try:
                return ask(f"http://127.0.0.1:{port}/nothing").status
            except ConnectionError:
                return None

        assert not admitted()
    monkeypatch.setattr(serving, "STALL_S", 0.5)
    with flooding_site([]) as port, closing(stalled_visitor(port, "/")):
        assert wait_until(admitted) == 404
