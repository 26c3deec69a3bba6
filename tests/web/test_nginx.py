"""A whole contest behind one nginx that ends TLS, set up as docs/hosting.md says."""

import json
import re
import socket
from contextlib import ExitStack, contextmanager
from random import Random

import pytest
from playwright.sync_api import expect

from tests.kits.matches import idle_opponent, sealed_log
from tests.kits.pages import commands
from tests.support.cli import PATIENT, output_of, refusal_of, serving, start, wait_until
from tests.support.sandbox import needs_bubblewrap
from tests.web.chromium import chromium, needs_chromium
from tests.web.nginx import SECTION, Nginx, needs_nginx
from tests.web.puppets import Puppet, Table
from turnyard_rules.errors import Refused
from turnyard_server.store.files import open_log
from turnyard_server.web.client import SiteClient

pytestmark = [needs_nginx, pytest.mark.slow]
expect.set_options(timeout=60_000)
(SERVE,), (CONNECT,) = commands(SECTION)
TURNS = 8


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    match = ["--game", "planetwars", "--seats", 2, "--set", f"max_turns={TURNS}", *PATIENT]
    with serving(tmp_path_factory.mktemp("contest"), *SERVE[2:], *match) as running:
        running.site = running.site.replace("contest.example.org", "127.0.0.1")
        yield running


def connect_words(nginx, name):
    ours = {
        "https://contest.example.org": nginx.url,
        "BOT": "house:greedy",
        "NAME": name,
        "GAME": "planetwars",
    }
    return [
        *(ours.get(word, word) for word in CONNECT[1:]),
        "--ca",
        nginx.authority,
        "--matches",
        1,
        "--json",
    ]


@contextmanager
def opponent(server):
    """Yield a table that goes on only when the test says so."""
    with socket.create_connection(("127.0.0.1", server.port), 60) as link, link.makefile("rw") as stream:
        puppet = Puppet(stream, "bob")
        puppet.say(type="hello", protocol=1, name="bob", game="planetwars")
        yield Table([puppet])


@needs_chromium
def test_a_match_is_played_and_watched_through_a_restart_of_the_proxy(server, tmp_path):
    nginx, asked = Nginx(tmp_path / "nginx", server.site), []
    with chromium() as browser, ExitStack() as stack:
        page = browser.new_page(ignore_https_errors=True)
        with nginx.running():
            page.goto(f"{nginx.url}/connect")
            expect(page.locator("#join-line")).to_contain_text(f"turnyard connect {nginx.url} BOT")
            bot = stack.enter_context(start(tmp_path, *connect_words(nginx, "ada")))
            stack.callback(bot.kill)
            table = stack.enter_context(opponent(server))
            table.play(1)
            with page.expect_websocket() as opened:
                page.goto(f"{nginx.url}/matches/{table.id}")
            expect(page.locator("#stage")).to_have_attribute("data-turn", "0")
            page.wait_for_timeout(500)
            assert not opened.value.is_closed()
            page.on("request", lambda request: asked.append(request.url))
            table.play(3)
            expect(page.locator("#stage")).to_have_attribute("data-turn", "3")
            assert asked == []  # The turns came over the WebSocket.
        with nginx.running():
            table.finish()
            expect(page.locator("#stage")).to_have_attribute("data-turn", str(TURNS))
            out, err = bot.communicate(timeout=60)
    assert json.loads(out)["scores"] == table.result["scores"]
    assert "rejoined the match" in err
    log = open_log(sealed_log(server, table.id))
    assert {receipt.verdict for match in log.replay() for receipt in match.receipts} == {"accepted"}


def test_the_commands_work_under_a_prefix(server, tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TURNYARD_CONFIG_DIR", str(tmp_path))
    nginx = Nginx(tmp_path / "nginx", server.site, "/contest")
    with nginx.running():
        assert "not trusted" in refusal_of(capfd, *connect_words(nginx, "cy")[:-5])
        with idle_opponent(server, "planetwars"):
            assert json.loads(output_of(capfd, *connect_words(nginx, "cy")).out)["turns"] == TURNS
        sealed_log(server)
        team = ["--name", "cy", "--ca", nginx.authority]
        assert re.fullmatch(r"\w{40}\n", output_of(capfd, "token", nginx.url, *team).out)
        fetched = output_of(capfd, "fetch", nginx.url, *team)
    assert ("1 new" in fetched.out, fetched.err) == (True, "")  # It would say if it had no token.


@needs_bubblewrap
def test_a_large_upload_goes_through_and_a_refused_one_is_told_why(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TURNYARD_CONFIG_DIR", str(tmp_path / "config"))
    output_of(capfd, "new", "bot", "--game", "planetwars")
    (tmp_path / "bot" / "weights.bin").write_bytes(Random(1).randbytes(12 * 2**20))
    own_hash = output_of(capfd, "hash", "bot").out.strip()
    with serving(tmp_path, *SERVE[2:], "--submissions", "--game", "planetwars", *PATIENT) as server:
        nginx = Nginx(tmp_path / "nginx", server.site.replace("contest.example.org", "127.0.0.1"))
        submit = "submit", nginx.url, "bot", "--name", "ada", "--game", "planetwars", "--ca", nginx.authority
        with nginx.running():
            told = output_of(capfd, *submit)
            assert f"Version {own_hash[:12]} is active" in told.out
            assert "Trying again" not in told.err
            output_of(capfd, "contest", "deadline", "now", "--data", server.data)
            wait_until(lambda: any(event["event"] == "decision" for event in server.events()))
            # The server answers this one before it has read the body.
            assert "its bot is frozen" in refusal_of(capfd, *submit)
            with pytest.raises(Refused, match="the proxy before this site takes no file this large"):
                SiteClient(nginx.url, authority=nginx.authority).request("/api/team", bytes(100 * 2**20 + 1))
    assert own_hash in output_of(capfd, "contest", "frozen", "--csv", "--data", server.data).out
