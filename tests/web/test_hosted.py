"""What a hosted site shows to whom."""

import json
import re
import socket
import time
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPResponse
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import pytest
import trio
import trio.testing
from starlette.applications import Starlette
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route, WebSocketRoute
from trio_websocket import ConnectionClosed, wrap_client_stream

from tests.contest.results import Folder
from tests.support.cli import output_of, wait_until
from tests.web.logs import SMALL, house_match
from tests.web.manual import undocumented
from tests.web.puppets import NAMES, TOKENS, greeted, seated, signed_in
from tests.web.sites import UPGRADE, ask, hosting, in_background, is_told_of_the_match, request
from turnyard_rules.match.log import MatchLog
from turnyard_server.contest.director import Director
from turnyard_server.net.listening import open_port, port_of
from turnyard_server.web import http_server, spectators
from turnyard_server.web.contest import routes as contest_routes
from turnyard_server.web.visibility import Delay, Spectating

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
        room = service.host.matches[table.id]
        saved = room.match
        table.play(2)
        monkeypatch.setitem(
            service.host.matches, table.id, SimpleNamespace(match=saved, turn=0, outcome=None)
        )
        assert [
            frame["turn"] for frame in ask(f"{service.site_url}/api/matches/{table.id}/frames").json["frames"]
        ] == [0]
        monkeypatch.undo()


def test_a_match_under_fog_is_hidden_from_all_but_the_spectator_token_until_it_ends(tmp_path):
    with hosting(tmp_path, "ants", spectating=Spectating(token=PASS)) as service, seated(service) as table:
        for headers in ({}, signed_in(ADA), {"Authorization": "Bearer wrong-\xe9"}):
            assert statuses(service, table, **headers) == [403] * 6
        assert ask(f"{service.site_url}/matches/{table.id}").headers["Refresh"] == "5"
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


def test_a_delayed_board_ends_at_the_last_turn_that_is_old_enough(tmp_path, monkeypatch):
    with hosting(tmp_path, "ants", spectating=Spectating(delay_s=3600)) as service, seated(service) as table:
        table.play(5)
        assert statuses(service, table) == [403] * 6
        monkeypatch.setattr(Delay, "last_turn", lambda *_: 2)
        api = f"{service.site_url}/api/matches/{table.id}"
        assert ask(api).json["turns"] == first_news(service, table)["turns"] == 2
        assert len(ask(f"{api}/frames").json["frames"]) == len(ask(f"{api}/timeline").json["rows"]) == 3
        assert ask(f"{api}/frames?from=3").status == 404


async def test_a_turn_is_shown_after_the_delay_and_a_restart_starts_the_wait_again(autojump_clock):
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


def stalled_visitor(port, path, headers=""):
    """Ask for something, and stop reading after its first byte."""
    link = request(port, path, headers)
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

    async def flood(stream, _):
        floods.append(stream)
        await stream.send_all(bytes(2**25))
        floods.remove(stream)

    async def serve(task_status):
        listeners = await open_port("127.0.0.1", 0)
        task_status.started(port_of(listeners))
        routes = [
            WebSocketRoute("/", partial(http_server.take_over, serve=flood)),
            Route("/", Response(bytes(2**25))),
            Route("/pieces", lambda _: StreamingResponse([bytes(2**20)] * 32)),
        ]
        await http_server.serve_site(Starlette(routes=routes), listeners)

    return in_background(serve)


def test_a_shutdown_does_not_wait_for_stalled_visitors():
    with ExitStack() as visitors, flooding_site(floods := []) as port:
        for headers in ("", UPGRADE):
            visitors.enter_context(stalled_visitor(port, "/", headers))
        assert wait_until(lambda: floods)


def test_a_stalled_visitor_loses_its_place(monkeypatch):
    monkeypatch.setattr(http_server, "CONNECTIONS_MAX", 1)
    with flooding_site([]) as port, closing(stalled_visitor(port, "/")):

        def admitted():
            try:
                return ask(f"http://127.0.0.1:{port}/nothing").status
            except ConnectionError:
                return None

        assert not admitted()
    monkeypatch.setattr(http_server, "STALL_S", 0.5)
    with flooding_site([]) as port, closing(stalled_visitor(port, "/")):
        assert wait_until(admitted) == 404


@pytest.mark.parametrize("path", ["/", "/pieces"])
def test_a_steady_download_outlasts_the_time_that_a_stalled_one_is_given(monkeypatch, path):
    monkeypatch.setattr(http_server, "STALL_S", 1)
    with flooding_site([]) as port, request(port, path) as link, HTTPResponse(link) as response:
        response.begin()
        size = 0
        while piece := response.read(2**19):
            size += len(piece)
            time.sleep(0.025)
    assert size == 2**25


def test_one_address_cannot_take_every_spectators_place(tmp_path, monkeypatch):
    monkeypatch.setattr(spectators, "SPECTATORS_PER_ADDRESS", 30)
    with ExitStack() as links, hosting(tmp_path, "planetwars") as service, seated(service) as table:

        def watch(source, headers=""):
            path, port = f"/api/matches/{table.id}/live", urlsplit(service.site_url).port
            return links.enter_context(request(port, path, UPGRADE + headers, source=source))

        # Nobody has said to believe this header.
        crowd = [watch("127.0.0.2", f"X-Forwarded-For: 192.0.2.{n}\r\n") for n in range(50)]
        admitted = sum(map(is_told_of_the_match, crowd))
        assert is_told_of_the_match(watch("127.0.0.3"))
        assert admitted == 30
        for link in crowd:
            link.close()
        assert wait_until(lambda: is_told_of_the_match(watch("127.0.0.2")))


def test_one_address_cannot_take_every_connection(monkeypatch):
    monkeypatch.setattr(http_server, "CONNECTIONS_MAX", 3)
    monkeypatch.setattr(http_server, "CONNECTIONS_PER_ADDRESS", 2, raising=False)
    with ExitStack() as links, flooding_site([]) as port:
        for _ in range(2):
            links.enter_context(stalled_visitor(port, "/"))
        with socket.create_connection(("127.0.0.1", port), 3) as third:
            assert third.recv(1) == b""
        assert ask(f"http://127.0.0.1:{port}/nothing", source="127.0.0.2").status == 404


def test_a_connection_gives_its_place_back_as_soon_as_it_is_closed(monkeypatch):
    monkeypatch.setattr(http_server, "CONNECTIONS_MAX", 10)
    with flooding_site([]) as port:
        for _ in range(20):
            with request(port, "/nothing") as link:
                time.sleep(0.03)  # For the server to begin waiting for another request.
                assert link.recv(4096).startswith(b"HTTP/1.1 404")


async def test_visitors_who_ask_at_once_take_one_pass_of_the_event_loop_each(nursery):
    passes, answered_in = 0, []

    async def site(scope, receive, send):
        answered_in.append(passes)
        await Response()(scope, receive, send)

    listeners = await open_port("127.0.0.1", 0)
    nursery.start_soon(http_server.serve_site, site, listeners)
    with ExitStack() as stack:
        links = [stack.enter_context(request(port_of(listeners), "/")) for _ in range(30)]
        while len(answered_in) < 30:
            await trio.sleep(0.05)
        for link in links:
            link.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        while len(answered_in) < 60:
            passes += 1
            await trio.lowlevel.checkpoint()
    assert len(set(answered_in[30:])) == 30


async def test_a_request_that_waits_its_turn_for_long_is_not_taken_for_idle(nursery, mock_clock):
    answered = []

    async def site(scope, receive, send):
        answered.append(scope)
        if len(answered) == 10:  # By now all are in the queue.
            mock_clock.jump(10)
        await Response()(scope, receive, send)

    listeners = await open_port("127.0.0.1", 0)
    nursery.start_soon(http_server.serve_site, site, listeners)
    with ExitStack() as stack:
        address = "127.0.0.1", port_of(listeners)
        links = [stack.enter_context(socket.create_connection(address)) for _ in range(30)]
        await trio.testing.wait_all_tasks_blocked(0.05)
        for link in links:
            link.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        await trio.testing.wait_all_tasks_blocked(0.05)
        assert {link.recv(12) for link in links} == {b"HTTP/1.1 200"}


def test_a_class_downloads_the_bundle_at_once_and_leaves_room_for_others(tmp_path, monkeypatch):
    monkeypatch.setattr(contest_routes, "pack", lambda *_, **__: (bytes(2**16) for _ in range(2**20)))
    with ExitStack() as links, hosting(tmp_path, "planetwars") as service:

        def status(source):
            link = links.enter_context(request(urlsplit(service.site_url).port, "/api/bundle", source=source))
            return int(link.recv(12).split()[1])

        assert [status("127.0.0.2") for _ in range(51)] == [200] * 50 + [503]
        assert status("127.0.0.3") == 200
        links.close()
        assert wait_until(lambda: status("127.0.0.2") == 200)


@pytest.mark.parametrize(
    ("way_back", "followed"),
    [
        ("/matches/m1?projector#turn=5", True),
        ("/bots/a%2Fb?game=ants", True),
        ("//example.org", False),
        ("/\\example.org", False),
        ("/\t/example.org", False),
        ("https://example.org/", False),
        ("javascript:alert(1)", False),
        ("/\r\nSet-Cookie: a=b", False),
    ],
)
def test_signing_in_returns_only_to_a_path_on_this_site(site_with_a_ladder, way_back, followed):
    url = f"{site_with_a_ladder}/sign-in?{urlencode({'next': way_back})}"
    assert ("Go back" in ask(url).text) == followed
    reply = ask(url, urlencode({"as": "spectator", "token": PASS}))
    assert (reply.status, reply.headers["Location"]) == (303, way_back if followed else "/sign-in")


@pytest.fixture(scope="module")
def site_with_a_ladder(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("ladder"))
    folder.play("ada", "bob")
    with hosting(folder.data, "planetwars", spectating=Spectating(token=PASS)) as service:
        listed(service)
        yield service.site_url


@pytest.mark.parametrize(
    ("as_of", "shown", "teams"),
    [
        ("9999-12-31", "9999-12-31 23:59:59", 2),
        ("9999-12-31T23:59:59.999999", "9999-12-31 23:59:59", 2),
        ("9999-12-31T23:00-12:00", "9999-12-31 23:59:59", 2),
        ("0001-01-01T00:00%2B12:00", "1970-01-01 00:00:00", 0),
        ("2026-03-01T18:00+01:00", "2026-03-01 17:00:00", 2),
    ],
)
def test_the_standings_are_given_as_of_any_time(site_with_a_ladder, as_of, shown, teams):
    assert f"ended by {shown} UTC" in ask(f"{site_with_a_ladder}/standings?as_of={as_of}").text
    answer = ask(f"{site_with_a_ladder}/api/standings?as_of={as_of}").json
    assert (answer["as_of"], len(answer["standings"])) == (f"{shown} UTC", teams)


def test_the_standings_command_takes_the_last_date_too(tmp_path, capfd):
    (folder := Folder(tmp_path)).play("ada", "bob")
    assert "as of 9999-12-31" in output_of(capfd, "standings", folder.data, "--as-of", "9999-12-31").out


@pytest.mark.parametrize("game", SMALL)
def test_the_rules_of_each_game_are_served_with_links_that_work(site_with_a_ladder, game):
    article = re.search("(?s)<article.*</article>", ask(f"{site_with_a_ladder}/rules/{game}").text)[0]
    assert "<table>" in article
    assert " style=" not in article
    for link in re.findall(r'href="([^"]*)"', article):
        assert link.startswith("https://") or f'id="{link.removeprefix("#")}"' in article


def test_health_says_when_the_standings_are_behind(tmp_path, monkeypatch):
    with hosting(tmp_path, "planetwars") as service:
        assert ask(f"{service.site_url}/healthz").status == 200
        failing = property(lambda _: "the index fails", lambda *_: None)
        monkeypatch.setattr(Director, "trouble", failing, raising=False)
        reply = ask(f"{service.site_url}/healthz")
        assert (reply.status, reply.json["status"]) == (503, "standings_behind")
