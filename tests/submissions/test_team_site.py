"""The team's API and pages, on a real site whose runner is a stand-in."""

import os
import re
from contextlib import asynccontextmanager
from html import unescape

import httpx
import pytest
import trio

from tests.submissions.puppet_runner import GAME, PuppetRunner, taking_uploads, until, upload_of
from tests.support import players
from tests.support.uploads import files_in, zip_of
from turnyard_client import Bot
from turnyard_rules.planetwars import Launch
from turnyard_server.contest.actions import set_ban
from turnyard_server.contest.deadlines import deadline_report, set_deadline
from turnyard_server.contest.decisions import Pause
from turnyard_server.web import http_server
from turnyard_server.web.credentials import TEAM_COOKIE, Credentials
from turnyard_server.web.team import uploads

VERSIONS, CHALLENGES = f"/api/team/versions/{GAME}", f"/api/team/challenges/{GAME}"
MARKUP = "<script>alert(1)</script>"


class Overspender(Bot):
    game = GAME

    def play(self, board):
        return [Launch(board.my_planets[0].id, 0, 9999)] if board.turn == 1 else []


def token_of(name):
    return name * 16


@asynccontextmanager
async def visiting(data, **options):
    """Yield a contest, and a client of its site that has the credentials of ada."""
    async with (
        taking_uploads(data, **options) as contest,
        httpx.AsyncClient(
            base_url=contest.service.site_url, auth=("ada", token_of("ada")), verify=False, timeout=60
        ) as site,
    ):
        yield contest, site


async def text_of(site, path, **options):
    reply = await site.get(path, **options)
    assert reply.status_code == 200, reply.text
    return " ".join(unescape(re.sub("<[^>]*>", "", reply.text)).split())


async def statuses(site):
    return [version["status"] for version in (await site.get("/api/team")).json()["versions"]]


async def begin_upload(contest, name, length, digest=None):
    """Send an upload's headers and none of its body."""
    stream = await trio.open_tcp_stream("127.0.0.1", httpx.URL(contest.service.site_url).port)
    head = f"POST {VERSIONS} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
    head += f"Content-Digest: {digest}\r\n" if digest else ""
    await stream.send_all(
        f"{head}Authorization: Basic {Credentials(name, token_of(name)).encoded()}\r\n\r\n".encode()
    )
    return stream


async def status_of(stream):
    async with stream:
        return int((await stream.receive_some()).split()[1])


async def test_a_team_goes_back_to_a_version_downloads_it_and_deletes_another(tmp_path):
    async with visiting(tmp_path) as (contest, site):
        first, second = [await contest.upload("ada", text) for text in ("first", "second")]
        failed = await contest.upload("ada", f"broken {MARKUP}")
        assert await statuses(site) == ["failed", "active", "ready"]
        for page in ("/team", f"/team/versions/{GAME}/{failed.version}"):
            assert f"built # broken {MARKUP}" in await text_of(site, page)

        assert (await site.post(f"{VERSIONS}/{failed.version}/activate")).status_code == 422
        assert (await site.post(f"{VERSIONS}/{first.version}/activate")).json()["status"] == "active"
        assert (await site.delete(f"{VERSIONS}/{first.version}")).status_code == 422
        assert (await site.delete(f"{VERSIONS}/{second.version}")).status_code == 200
        assert await statuses(site) == ["failed", "active"]
        assert files_in((await site.get(f"{VERSIONS}/{first.version}/source")).content) == {
            "bot.py": b"# first\n"
        }


async def test_only_the_team_sees_its_code_and_its_output(tmp_path):
    async with visiting(tmp_path) as (contest, site):
        version = (await contest.upload("ada")).version
        await contest.upload("cy", "broken")
        await site.post(CHALLENGES, data={"opponent": "house:random"})
        await until(lambda: not contest.submissions.challenges)
        (record,) = await contest.finished(1)
        assert (await site.get("/api/team")).json()["challenges"][0]["match"] == record.match
        assert "output of ada" in await text_of(site, f"/team/matches/{record.match}")
        assert "house:random" in await text_of(site, "/team")

        own = f"{VERSIONS}/{version}", f"/api/team/matches/{record.match}"
        for path in (
            *own,
            own[0] + "/source",
            own[1] + "/stderr",
            *(one.removeprefix("/api") for one in own),
        ):
            visitors = [("ada", token_of("ada")), ("cy", token_of("cy")), ("ada", token_of("cy")), None]
            assert [(await site.get(path, auth=one)).status_code for one in visitors] == [
                200,
                404,
                401,
                401,
            ], path


@pytest.mark.parametrize("seats", [2, 3])
async def test_an_illegal_order_is_named_with_its_turn_and_reason(tmp_path, monkeypatch, seats):
    monkeypatch.setattr(players, "house_bot", lambda *_: Overspender)
    async with visiting(tmp_path, turns=5, seats=seats, fill=True, matches_per_day=1) as (contest, site):
        await contest.upload("ada")
        record, *_ = await contest.finished(1)
        (fault,) = (await site.get(f"/api/team/matches/{record.match}")).json()["faults"]
        assert (fault["turn"], fault["kind"]) == (2, "rejected")
        assert "ships" in fault["detail"]
        assert f"Turn 2 Order rejected {fault['detail']}" in await text_of(
            site, f"/team/matches/{record.match}"
        )
        if seats == 2:  # The order ended the match.
            assert "went wrong at turn 2: Order rejected See why" in await text_of(site, "/team")
            monkeypatch.undo()
            await contest.upload("ada", "mended")
            assert "went wrong" not in await text_of(site, "/team")


async def test_a_name_that_is_claimed_in_a_browser_gets_a_token_once(tmp_path):
    async with visiting(tmp_path) as (contest, site):
        site.auth = None
        assert "Claim this name" in await text_of(site, "/team")
        claimed = await site.post("/team", data={"name": " <b>Åda "})
        token = re.search(r'id="token">(\w+)<', claimed.text)[1]
        assert claimed.headers["cache-control"] == "no-store"
        assert await contest.act(lambda store: store.accounts.team_of("<b>Åda", token)) == "<b>Åda"
        assert "<b>Åda" in await text_of(site, "/team")
        assert token not in (await site.get("/team")).text
        assert "Sign in" not in await text_of(site, "/standings")
        assert (await site.post("/team", data={"name": "<b>Åda"})).status_code == 303  # A reload.

        site.cookies.clear()
        for name, reason in {"<B>ÅDA": "is taken", "house:x": "server&#39;s own", "": "cannot be"}.items():
            refused = await site.post("/team", data={"name": name})
            assert (refused.status_code, reason in refused.text, bool(site.cookies)) == (403, True, False)


async def test_a_closed_server_takes_uploads_only_with_an_issued_token(tmp_path):
    async with visiting(tmp_path, closed=True) as (contest, site):
        await contest.upload("ada")  # It claimed its name while the server was open.
        assert (await site.post(VERSIONS, content=upload_of("more"))).status_code == 403
        site.auth = None
        assert "Claim" not in await text_of(site, "/team")
        assert (await site.post("/team", data={"name": "bob"})).status_code == 403
        (token,) = await contest.act(lambda store: store.accounts.issue(["bob"]))
        await site.post("/sign-in", data={"name": "bob", "token": token})
        assert (await site.post(VERSIONS, content=upload_of("more"))).json()["status"] == "queued"


async def test_a_banned_or_revoked_team_changes_nothing(tmp_path):
    async with visiting(tmp_path) as (contest, site):
        await contest.upload("ada")
        await contest.act(lambda store: set_ban(store, "ban", "ada", None))
        await until(lambda: contest.scheduler.state.banned)
        assert (await site.post(VERSIONS, content=upload_of("more"))).status_code == 403
        assert (await site.post(CHALLENGES, data={"opponent": "house:random"})).status_code == 403
        assert "has banned ada" in await text_of(site, "/team")
        await contest.act(lambda store: store.accounts.revoke(["ada"]))
        assert (await site.post(VERSIONS, content=upload_of("more"))).status_code == 401
        assert (await site.post("/api/team")).status_code == 403


async def test_another_sites_request_changes_nothing(tmp_path):
    foreign = [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": "http://other.test", "X-Forwarded-Host": "contest.test"},
    ]
    async with visiting(tmp_path) as (contest, site):
        old, _ = [f"{VERSIONS}/{(await contest.upload('ada', text)).version}" for text in ("old", "new")]
        site.cookies[TEAM_COOKIE] = Credentials("ada", token_of("ada")).encoded()
        posts = [VERSIONS, f"{old}/activate", CHALLENGES, "/api/team", "/team", "/sign-in"]
        for method, path in [("DELETE", old), *(("POST", path) for path in posts)]:
            for headers in foreign:
                for auth in (site.auth, None):
                    reply = await site.request(method, path, headers=headers, auth=auth, data={"name": "eve"})
                    assert (reply.status_code, "own page" in reply.text) == (400, True), (path, headers)
        assert await statuses(site) == ["active", "ready"]

        proxied = {"Origin": "https://contest.test", "X-Forwarded-Host": "contest.test"}
        for headers in ({"Sec-Fetch-Site": "same-origin"}, {"Origin": contest.service.site_url}, proxied):
            assert (await site.post(f"{old}/activate", headers=headers)).status_code == 200


async def test_the_token_the_size_and_the_rate_are_checked_before_the_body(tmp_path):
    async with visiting(tmp_path, uploads_per_hour=1, upload_mib=1) as (contest, site):
        await site.post("/api/team")
        assert await status_of(await begin_upload(contest, "eve", 10)) == 401
        assert await status_of(await begin_upload(contest, "ada", 2**20 + 1)) == 413
        assert (await site.post("/api/team/versions/ants", content=b"x")).status_code == 422
        assert "this is not a zip" in (await site.post(VERSIONS, content=b"x")).json()["error"]
        assert await status_of(await begin_upload(contest, "ada", 10)) == 429


async def test_a_refused_body_leaves_its_sender_the_reason_and_the_server_nothing(tmp_path, monkeypatch):
    async def without_a_length():
        for _ in range(100):
            yield bytes(2**16)

    monkeypatch.setattr(http_server, "CONNECTIONS_PER_ADDRESS", 3)
    async with visiting(tmp_path, upload_mib=1) as (_, site):
        await site.post("/api/team")
        for _ in range(3):
            assert (await site.post(VERSIONS, content=without_a_length())).status_code == 413
            assert (await site.post("/standings", content=bytes(2**22))).status_code == 405


async def test_slow_uploads_are_few_and_end(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "GRACE_S", 1)
    async with visiting(tmp_path) as (contest, site):
        await site.post("/api/team")
        streams = [await begin_upload(contest, "ada", 1000) for _ in range(uploads.UPLOADS_PER_TEAM + 1)]
        await site.post("/api/team", auth=("bob", token_of("bob")))
        assert (await site.post(VERSIONS, content=upload_of("b"), auth=("bob", token_of("bob")))).is_success
        assert sorted([await status_of(stream) for stream in streams]) == [408, 408, 503]
        assert (await site.post(VERSIONS, content=upload_of("a"))).is_success


async def test_a_failing_disk_is_explained_to_the_organiser_alone(tmp_path):
    async with visiting(tmp_path) as (contest, site):
        (tmp_path / "submissions").touch()
        await site.post("/api/team")
        reply = await site.post(VERSIONS, content=upload_of("a"))
        assert (reply.status_code, str(tmp_path) in reply.text) == (507, False)
        assert any(str(tmp_path) in line.get("cause", "") for line in contest.logged)


@pytest.mark.slow
async def test_the_largest_upload_gets_through(tmp_path):
    async with visiting(tmp_path) as (_, site):
        await site.post("/api/team")
        upload = zip_of({"bot.py": "# large", "weights": os.urandom(100 * 2**20 - 2**16)}, compression=0)
        assert (await site.post(VERSIONS, content=upload)).json()["size"] > 99 * 2**20


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_over_plain_http_the_page_says_that_an_upload_must_arrive_whole(tmp_path, scheme):
    async with visiting(tmp_path, server={"tls": scheme == "https"}) as (contest, site):
        await site.post("/api/team")
        assert "arrived whole" not in await text_of(site, "/team")
        await contest.act(lambda store: set_deadline(store, "2099-01-01 12:00", "UTC", None))
        await until(lambda: deadline_report(contest.scheduler.state, "ada"))
        assert ("arrived whole" in await text_of(site, "/team")) == (scheme == "http")


async def test_challenges_are_checked_and_limited(tmp_path):
    async with visiting(tmp_path, challenges_per_hour=1) as (contest, site):
        await contest.upload("ada")
        opponents = ("nobody", "ada", "house:none", "house:random", "house:random")
        replies = [await site.post(CHALLENGES, data={"opponent": name}) for name in opponents]
        assert [reply.status_code for reply in replies] == [422, 422, 422, 200, 429]
        assert (
            "the house bot is house:greedy" in (await site.post(CHALLENGES, data={"opponent": "Greedy"})).text
        )


async def test_the_page_says_why_the_ladder_stands_still(tmp_path):
    async with visiting(tmp_path) as (contest, site):
        await contest.upload("ada")
        assert "since a match needs 2 teams" in await text_of(site, "/team")
        contest.runner.toolchains = (contest.runner.toolchains[0]._replace(language="C"),)
        assert "since no runner has Python" in await text_of(site, "/team")
        await contest.act(lambda store: store.decisions.record([Pause(type="pause")]))
        await until(lambda: contest.scheduler.paused)
        assert "since the contest is paused" in await text_of(site, "/team")


async def test_a_build_that_no_worker_can_run_says_so_and_holds_up_no_other(tmp_path):
    async with visiting(tmp_path) as (contest, site):
        contest.runner.local = False
        await site.post("/api/team")
        stuck = (await site.post(VERSIONS, content=zip_of({"main.rs": "fn main() {}"}))).json()
        assert stuck["obstacle"] == "no runner has Rust"
        assert "cannot be built yet, since no runner has Rust" in await text_of(site, "/team")
        assert (await contest.upload("ada")).status == "active"
        await site.delete(f"{VERSIONS}/{stuck['version']}")
        assert await statuses(site) == ["active"]


async def test_the_public_sees_the_runners_but_not_their_addresses_or_troubles(tmp_path):
    async with visiting(tmp_path, upload_mib=7) as (contest, site):
        await contest.upload("ada")
        unfit = PuppetRunner("tcp://10.1.2.3:4000", cores=3)
        unfit.unfit = "/srv/secret has no sandbox"
        contest.submissions.runners.add(unfit)
        site.auth = None
        page = await text_of(site, "/uploads")
        for shown in (
            "Python 3",
            "7 MiB as a zip",
            "Active versions1",
            "0 of 2 Working",
            "0 of 3 In trouble",
        ):
            assert shown in page
        metrics = (await site.get("/metrics")).text
        for line in ("runners 2.0", "runners_in_trouble 1.0", "runner_cores 5.0", "versions_active 1.0"):
            assert f"\nturnyard_{line}\n" in metrics
        assert not re.search("10.1.2.3|secret", page + metrics)
        assert f"turnyard submit {contest.service.site_url} my-bot --name NAME" in await text_of(
            site, "/connect"
        )
        assert "my-bot/bot.py" in files_in((await site.get(f"/starters/{GAME}/python")).content)
