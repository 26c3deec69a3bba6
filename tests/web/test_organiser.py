"""The organiser's page, on a real site whose runner is a stand-in."""

import re
from contextlib import asynccontextmanager
from functools import partial
from html import unescape
from unittest.mock import patch

import httpx
import pytest
import trio

from tests.submissions.puppet_runner import GAME, taking_uploads, until, upload_of
from tests.support.cli import output_of, refusal_of
from tests.support.matches import entrants, quick_plan
from tests.support.uploads import files_in
from tests.web.sites import UPGRADE, is_told_of_the_match, request
from turnyard_rules.errors import spelling_parameters
from turnyard_rules.registry import load_game
from turnyard_server import service
from turnyard_server.contest.grading.grades import grade_table
from turnyard_server.contest.grading.settings import MilestoneSettings
from turnyard_server.store.accounts import Accounts
from turnyard_server.store.organiser_token import SESSION_S, OrganiserToken
from turnyard_server.store.spreadsheets import read_tokens
from turnyard_server.web.credentials import ORGANISER_COOKIE, SPECTATOR_COOKIE, TEAM_COOKIE, Credentials
from turnyard_server.web.organiser import access
from turnyard_server.web.visibility import Spectating

MARKUP = "<img src=x onerror=alert(1)>"
SPECTATORS = "s" * 20


def words_of(reply):
    return " ".join(unescape(re.sub("<[^>]*>", "", reply.text)).split())


def hidden(reply, name):
    return unescape(re.search(f'name="{name}" value="([^"]*)"', reply.text)[1])


class Organiser:
    """A contest, and a browser that may sign in to its page."""

    def __init__(self, contest, client, routes):
        self.contest, self.client, self.routes, self.token = contest, client, routes, None

    async def issue_token(self):
        self.token = await self.contest.act(lambda store: OrganiserToken(store.accounts.database).issue())

    async def sign_in(self, token=None, **options):
        form = {"token": token or self.token, "next": options.pop("next", "")}
        return await self.client.post("/organiser/sign-in", data=form, follow_redirects=False, **options)

    async def read(self, page, **query):
        reply = await self.client.get(f"/organiser/{page}".rstrip("/"), params=query)
        assert reply.status_code == 200, words_of(reply)
        assert MARKUP not in reply.text
        return words_of(reply)

    async def post(self, page, form=None, *, status=200, files=None, **query):
        reply = await self.client.post(f"/organiser/{page}", params=query, data=form, files=files)
        assert reply.status_code == status, words_of(reply)
        assert MARKUP not in reply.text or "attachment" in reply.headers["content-disposition"]
        assert "--" not in words_of(reply)
        return reply

    async def until_shown(self, text, page, **query):
        while text not in await self.read(page, **query):
            await trio.sleep(0.05)

    async def decisions(self):
        state = await self.contest.act(lambda store: store.decisions.state())
        return [(one.action.type, one.subject, one.reason) for one in state.by_organiser]

    async def team_of(self, name, token):
        return await self.contest.act(lambda store: store.accounts.team_of(name, token))


@asynccontextmanager
async def organising(data, *, signed_in=True, **options):
    with (
        spelling_parameters("--{}".format),  # As under `turnyard serve`.
        patch.object(service, "serve_site", wraps=service.serve_site) as serving,
        patch.object(access, "WRONG_TOKEN_DELAY_S", 0),
    ):
        async with (
            taking_uploads(data, **options) as contest,
            httpx.AsyncClient(
                base_url=contest.service.site_url, follow_redirects=True, verify=False, timeout=60
            ) as client,
        ):
            await until(lambda: serving.called)
            routes = [one for one in serving.call_args[0][0].routes if re.match("/organiser(/|$)", one.path)]
            organiser = Organiser(contest, client, routes)
            if signed_in:
                await organiser.issue_token()
                await organiser.sign_in()
            yield organiser


async def answers_of_every_route(organiser, **options):
    return [
        await organiser.client.request(method, route.path, params={"team": "ada"}, **options)
        for route in organiser.routes
        for method in sorted(route.methods - {"HEAD"})
    ]


async def test_every_route_refuses_all_but_the_organiser(tmp_path):
    server = {"spectating": Spectating(token=SPECTATORS)}
    async with organising(tmp_path, signed_in=False, server=server) as organiser:
        await organiser.contest.upload("ada")
        assert all("is shut" in reply.text for reply in await answers_of_every_route(organiser))
        await organiser.issue_token()
        ada = Credentials("ada", "ada" * 16)
        strangers = [
            {},
            {"authorization": f"Basic {ada.encoded()}", "cookie": f"{TEAM_COOKIE}={ada.encoded()}"},
            {"authorization": f"Bearer {SPECTATORS}", "cookie": f"{SPECTATOR_COOKIE}={SPECTATORS}"},
            *({"cookie": f"{ORGANISER_COOKIE}={secret}"} for secret in (ada.token, organiser.token)),
        ]
        assert len(organiser.routes) > 25
        for headers in strangers:
            for reply in await answers_of_every_route(organiser, headers=headers, data={"token": ada.token}):
                assert (reply.status_code, reply.headers["cache-control"]) == (403, "no-store"), reply.url
                assert "The organiser's token" in words_of(reply)
        assert (await organiser.sign_in(SPECTATORS)).status_code == 403
        assert await organiser.decisions() == []
        assert await organiser.team_of(*ada) == "ada"
        assert [one["event"] for one in organiser.contest.logged].count(
            "wrong token at the organiser's page"
        ) == 1


async def test_neither_another_site_nor_a_link_can_act_for_the_organiser(tmp_path):
    async with organising(tmp_path) as organiser:
        await organiser.contest.upload("ada")
        for headers in (
            {"origin": "http://127.0.0.1:1"},
            {"origin": "null"},
            {"sec-fetch-site": "same-site"},
        ):
            for reply in await answers_of_every_route(organiser, headers=headers):
                assert reply.headers["cache-control"] == "no-store"
                assert reply.request.method == "GET" or reply.status_code == 400, reply.url
        assert await organiser.decisions() == []
        assert await organiser.team_of("ada", "ada" * 16) == "ada"


async def test_a_session_is_a_guarded_cookie_that_a_new_token_or_signing_out_ends(tmp_path):
    async with organising(tmp_path) as organiser:
        reply = await organiser.sign_in(f" {organiser.token}\n", next="/organiser/teams?q=a")
        assert reply.headers["location"] == "/organiser/teams?q=a"
        flags = set(reply.headers["set-cookie"].split("; ")[1:])
        assert flags == {"HttpOnly", f"Max-Age={SESSION_S}", "Path=/", "SameSite=strict"}
        session = reply.cookies[ORGANISER_COOKIE]
        kept = b"".join(path.read_bytes() for path in tmp_path.glob("contest.sqlite3*"))
        for secret in (organiser.token, session):
            assert secret.encode() not in kept
            assert secret not in repr(organiser.contest.logged)

        await organiser.post("sign-out", status=403)
        old = await organiser.client.get("/organiser", headers={"cookie": f"{ORGANISER_COOKIE}={session}"})
        assert old.status_code == 403
        assert (await organiser.sign_in(next="//127.0.0.1:1/")).headers["location"] == "/organiser"
        await organiser.read("")
        replaced = organiser.token
        await organiser.issue_token()
        assert "nothing was done" in words_of(await organiser.post("pause", status=403))
        assert (await organiser.sign_in(replaced)).status_code == 403

        proxied = await organiser.sign_in(
            headers={"origin": "https://localhost", "x-forwarded-host": "localhost"}
        )
        assert "; Secure" in proxied.headers["set-cookie"]


def test_the_command_issues_replaces_and_voids_the_token(tmp_path, capfd):
    where = ("--data", str(tmp_path))
    first = output_of(capfd, "organiser", "token", *where).out.strip()
    token = OrganiserToken(database := Accounts(tmp_path).database)
    session = token.sign_in(first, 0)
    assert [token.is_signed_in(session, at_ms) for at_ms in (1, SESSION_S * 1000)] == [True, False]
    assert "--replace" in refusal_of(capfd, "organiser", "token", *where)
    assert token.is_signed_in(session, 1)
    second = output_of(capfd, "organiser", "token", "--replace", *where).out.strip()
    assert (token.is_signed_in(session, 1), token.sign_in(first, 0)) == (False, None)
    session = token.sign_in(second, 0)
    output_of(capfd, "organiser", "shut", *where)
    assert (token.is_signed_in(session, 1), token.sign_in(second, 0), token.sign_in("", 0)) == (
        False,
        None,
        None,
    )
    database.close()


async def test_tokens_are_issued_from_a_list_shown_once_and_downloaded(tmp_path):
    names = [MARKUP, "=Zoë; 1", "a/b?c#d", *(f"team {number:03}" for number in range(120))]
    sheet = "\r\n".join(["Email\tTeam", *(f"x@example.org\t{name}" for name in names)])
    async with organising(tmp_path, enabled=False) as organiser:
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
            preview = await organiser.post("issue", files={"file": ("teams.csv", sheet.encode(encoding))})
            assert hidden(preview, "checked").splitlines() == names
        assert hidden(await organiser.post("issue", {"list": sheet}), "checked").splitlines() == names
        assert "No team is found" in await organiser.read("teams")

        shown = await organiser.post("issue", {"checked": hidden(preview, "checked")})
        download = await organiser.post("tokens.csv", {"tokens": hidden(shown, "tokens")})
        assert "'=Zoë" in download.text
        tokens = read_tokens(download.content.decode("utf-8-sig"))
        assert [await organiser.team_of(name, tokens[name]) for name in names[:3]] == names[:3]
        logged = organiser.contest.logged
        assert [one["name"] for one in logged if one["event"] == "token issued"] == names
        assert tokens[MARKUP] in shown.text
        assert tokens[MARKUP] not in repr(logged) + await organiser.read("team", team=MARKUP)
        assert "Issued 0 tokens" in words_of(await organiser.post("issue", {"checked": MARKUP}))

        assert "101 to 123 of 123" in await organiser.read("teams", offset=100)
        assert len(re.findall(r"team \d+", await organiser.read("teams", q="TEAM 11"))) == 10
        token, _, _ = hidden(await organiser.post("reissue", team=MARKUP), "tokens").partition(" ")
        assert [await organiser.team_of(MARKUP, one) for one in (tokens[MARKUP], token)] == [None, MARKUP]
        assert f"Revoked the token of {MARKUP}." in words_of(await organiser.post("revoke", team=MARKUP))
        assert await organiser.team_of(MARKUP, token) is None
        assert "team 001" not in await organiser.read("teams", show="Revoked")
        assert await organiser.decisions() == []


async def test_a_mistake_comes_back_as_a_sentence_with_what_was_typed(tmp_path):
    cup = {"name": "cup", "game": GAME, "format": "round-robin"}
    mistakes = [
        ("issue", {"list": "a,b\nc,d"}, "choose one with “Column”."),
        ("issue", {"list": "Team\nada\nTotal"}, "add it as one team."),
        ("issue", {"name": "house:x"}, "the server's own"),
        ("pause", {"reason": "x" * 201}, "“Reason”"),
        ("resume", {"reason": MARKUP}, "The contest is not paused."),
        ("open", {**cup, "rounds": "many"}, "“Rounds” takes a whole number"),
        ("open", {**cup, "teams": "nobody at all"}, "see the list of teams."),
        ("set-deadline", {"when": "2027-03-01T23:59", "zone": "Berlinn"}, "Europe/Berlin? Set"),
        ("set-deadline", {"when": "2027-03-01T23:59"}, "with “Time zone”"),
    ]
    async with organising(tmp_path) as organiser:
        for page, form, sentence in mistakes:
            reply = await organiser.post(page, form, status=422)
            assert sentence in words_of(reply)
            assert all(typed in unescape(reply.text) for typed in form.values())
        reply = await organiser.post("open", cup, files={"maps": ("../bad.txt", b"no map")}, status=422)
        assert re.search(r'role="alert"[^>]*>\.\._bad\.txt: ', reply.text)
        assert await organiser.decisions() == []


async def test_the_organiser_reads_what_bots_wrote_and_judges_their_matches(tmp_path):
    async with organising(tmp_path) as organiser:
        contest = organiser.contest
        await contest.act(lambda store: store.accounts.issue([MARKUP]))
        await contest.submissions.submit(MARKUP, GAME, upload_of("a bot"))
        failed = await contest.upload("ada", f"broken {MARKUP}")
        await contest.upload("cy")
        match = (await contest.finished(1))[0].match
        await organiser.post("pause", {"reason": MARKUP})
        await until(lambda: contest.scheduler.paused and not contest.runner.running)
        await until(contest.submissions.output_path(match, 1).exists)

        assert "The contest is paused" in await organiser.read("")
        version = {"team": "ada", "game": GAME, "version": failed.version}
        assert f"built # broken {MARKUP}" in await organiser.read("version", **version)
        source = await organiser.client.get("/organiser/source", params=version)
        assert files_in(source.content) == {"bot.py": f"# broken {MARKUP}\n".encode()}
        for listed in (
            await organiser.read("versions", result="failed"),
            await organiser.read("teams", show="Latest failed"),
        ):
            assert (failed.version in listed, MARKUP in listed) == (True, False)
        assert f"output of {MARKUP}" in await organiser.read("match", match=match)
        output = await organiser.client.get("/organiser/output", params={"match": match})
        assert output.headers["content-disposition"].startswith("attachment")
        for text in (MARKUP, match[-8:]):
            assert "1. " in await organiser.read("matches", q=text)

        assert "Void 1 match?" in await organiser.read("void", match=match)
        for kind in ("void", "restore", "replay"):
            await organiser.post(kind, {"reason": kind}, match=match)
        assert "Ladder matches to replay 1" in await organiser.read("queue")
        assert "Banned cy." in words_of(await organiser.post("ban", {"reason": "copied"}, team="CY"))
        await until(lambda: contest.scheduler.state.is_banned("cy"))
        await organiser.post("unban", team="cy")
        await organiser.post("resume")
        assert await organiser.decisions() == [
            ("pause", "", MARKUP),
            *((kind, match, kind) for kind in ("void", "restore", "replay")),
            ("ban", "cy", "copied"),
            ("unban", "cy", None),
            ("resume", "", None),
        ]


async def test_the_overview_says_what_needs_attention(tmp_path):
    async with organising(tmp_path) as organiser:
        runners, runner = organiser.contest.submissions.runners, organiser.contest.runner
        runners.release(runners.reserve_build("Python"), MARKUP)
        assert f"The runner “puppet” is failing: {MARKUP}" in await organiser.read("")
        runners.remove(runner)
        await organiser.contest.submissions.submit("ada", GAME, upload_of("a bot"))
        with patch("shutil.disk_usage") as usage:
            usage.return_value.free = 2**30
            overview = await organiser.read("")
        assert "There is no runner" in overview
        assert "The disk has only 1,024 MiB left" in overview
        assert "Stuck: no runner is working" in await organiser.read("queue")


async def test_a_tournament_is_opened_started_judged_and_cancelled(tmp_path):
    async with organising(tmp_path) as organiser:
        contest = organiser.contest
        await organiser.post("pause")
        for name in ("ada", "bo", "cy"):
            await contest.upload(name)
        game = load_game(GAME)
        maps = [
            game.write_map(quick_plan(GAME, 2).create(entrants(2), seed=seed).created.map) for seed in (1, 2)
        ]
        files = [("maps", (name, text)) for name, text in (("b.txt", maps[1]), ("a.txt", maps[0]))]
        cup = {"name": "cup", "game": GAME, "format": "round-robin", "rounds": "1"}
        await organiser.post("open", cup, files=files)
        opening = await contest.act(lambda store: store.decisions.state().tournament("cup").opening)
        assert opening.maps.files == (maps[0],)
        await organiser.until_shown("Checked in 3", "tournament", tournament="cup")
        refused = await organiser.post("start", {"without": "ada\r\nbo"}, tournament="cup", status=422)
        assert "1 of the 2 teams" in words_of(refused)
        await organiser.post("start", {"without": "cy"}, tournament="cup")
        await organiser.post("resume")
        await organiser.until_shown("cup finished", "tournament", tournament="cup")
        await organiser.post("pause")
        assert "Voided 2 matches." in words_of(await organiser.post("void", tournament="cup", round=1))
        await organiser.post("replay", tournament="cup", round=1)
        assert "0 of 2 matches played" in await organiser.read("tournaments")
        assert "cup cancelled" in words_of(await organiser.post("cancel", tournament="cup"))


async def test_a_swiss_seeds_a_knockout_whose_round_is_redrawn(tmp_path):
    async with organising(tmp_path, matches_per_day=1) as organiser:
        for name in ("ada", "bo", "cy"):
            await organiser.contest.upload(name)
        for form in ({"format": "swiss"}, {"format": "knockout", "seeded_from": "swiss"}):
            name = form["format"]
            await organiser.post("open", {"name": name, "game": GAME, "rounds": "1", **form})
            await organiser.until_shown("Checked in 3", "tournament", tournament=name)
            await organiser.post("start", tournament=name)
            await organiser.until_shown(f"{name} finished", "tournament", tournament=name)
        await organiser.post("pause")
        voided = await organiser.post("void", tournament="knockout", round=1)
        assert "Round 2 of knockout is already paired" in words_of(voided)
        assert "Set aside: " in words_of(await organiser.post("redraw", tournament="knockout", round=2))
        assert (await organiser.decisions())[-1] == ("redraw", "knockout: round 2", None)


async def test_grades_are_listed_and_exported_and_only_the_organiser_watches_a_secret_match(tmp_path):
    milestone = MilestoneSettings(
        name=MARKUP, opponent="house:random", matches=1, wins=1, draw=1, show="results"
    )
    async with organising(tmp_path, server={"milestones": [milestone]}) as organiser:
        await organiser.post("pause")
        await organiser.contest.upload("ada")
        await organiser.contest.upload("bo", "broken")
        await organiser.until_shown("Teams to grade 1 ada", "queue")
        assert "Grading has 1 team to go." in await organiser.read("")
        await organiser.post("resume")
        await organiser.until_shown("Graded 1", "grades")
        assert "ada" not in (await organiser.read("grades", status="no working version")).split()
        table = await organiser.contest.act(grade_table)
        assert (await organiser.client.get("/organiser/grades.csv")).content == table.as_csv()
        assert "Milestones" in await organiser.read("team", team="ada")
        (played,) = table.grades[0].marks[0].matches
        await organiser.contest.finished(1)
        assert "output of ada" in await organiser.read("match", match=played.match)
        watch = partial(organiser.client.get, f"/api/matches/{played.match}")
        assert (await watch()).status_code == 200
        # A WebSocket's updates are shared with other visitors, so there the session counts for nothing.
        headers = f"{UPGRADE}Cookie: {ORGANISER_COOKIE}={organiser.client.cookies[ORGANISER_COOKIE]}\r\n"
        with request(organiser.client.base_url.port, f"/api/matches/{played.match}/live", headers) as link:
            assert not await trio.to_thread.run_sync(is_told_of_the_match, link)
        await organiser.issue_token()
        assert (await watch()).status_code == 403


async def test_a_deadline_is_set_extended_and_lifted(tmp_path):
    async with organising(tmp_path) as organiser:
        version = (await organiser.contest.upload("ada")).version
        set_page = await organiser.post("set-deadline", {"when": "2099-03-01T23:59", "zone": "Europe/Berlin"})
        assert "1 March 2099, 23:59 Europe/Berlin" in words_of(set_page)
        assert f"{version} Frozen" in words_of(await organiser.post("set-deadline", {"now": "on"}))
        assert f"{version} Open" in words_of(await organiser.post("extend", {"team": "Ada", "when": "2d"}))
        assert "Its extension runs to" in await organiser.read("team", team="ada")
        assert f"{version} Frozen" in words_of(await organiser.post("end-extension", team="ada"))
        assert version in (await organiser.client.get("/organiser/frozen.csv")).text
        sources = files_in((await organiser.client.get("/organiser/frozen.zip")).content)
        assert sources[f"001-ada-{GAME}/bot.py"] == b"# a bot\n"
        assert "There is none" in words_of(await organiser.post("lift-deadline"))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "its file cannot be read"),
        (lambda path: path.write_bytes(path.read_bytes()[:30]), "its file is damaged"),
        (lambda path: path.write_bytes(upload_of("other files")), "its file is damaged"),
    ],
)
async def test_a_source_that_cannot_be_had_is_named_and_the_others_are_sent(tmp_path, spoil, cause):
    async with organising(tmp_path) as organiser:

        async def download():
            return files_in((await organiser.client.get("/organiser/frozen.zip")).content)

        await organiser.post("pause")
        await organiser.contest.upload("ada")
        (path,) = tmp_path.glob("submissions/*.source.zip")
        sound = path.read_bytes()
        await organiser.contest.upload("bo")
        spoil(path)

        sources, told = await download(), f"The source of ada for {GAME} is missing: {cause}"
        assert sources.keys() == {"000-MISSING.txt", f"002-bo-{GAME}/bot.py", "versions.csv"}
        assert sources["000-MISSING.txt"].decode().startswith(told)
        assert cause in sources["versions.csv"].decode().splitlines()[1]
        assert told in await organiser.read("deadline")
        assert "lacks the source of ada" in await organiser.read("")

        path.write_bytes(sound)
        assert "000-MISSING.txt" not in await download()
        assert "incomplete" not in await organiser.read("deadline")


@pytest.mark.parametrize("uploads", [False, True])
async def test_every_link_leads_to_a_page(tmp_path, uploads):
    async with organising(tmp_path, enabled=uploads) as organiser:
        async with trio.open_nursery() as bots:
            for name in ("ada", "bo"):
                bots.start_soon(organiser.contest.connect, name)
        await organiser.contest.finished(1)
        await organiser.post("open", {"name": "cup", "game": GAME, "format": "round-robin"})
        seen, ahead = set(), {"/organiser"}
        while ahead:
            seen.add(address := ahead.pop())
            reply = await organiser.client.get(address)
            assert reply.status_code == 200, (address, words_of(reply))
            ahead |= set(map(unescape, re.findall('href="(/organiser[^"]*)"', reply.text))) - seen
        assert {"/organiser/ban?team=ada", "/organiser/start?tournament=cup"} < seen
        assert ("/organiser/versions" in seen) == uploads
