"""The front page, the organiser's text, and the rules and starter kits of a game from another package."""

import io
import json
import os
import re
from contextlib import contextmanager
from html import unescape
from zipfile import ZipFile

import httpx
import pytest
import trio

from tests.contest.results import Folder, write
from tests.kits.pages import DOCS, blocks
from tests.submissions.puppet_runner import GAME, taking_uploads
from tests.submissions.test_team_site import Overspender, visiting
from tests.support import players
from tests.support.cli import output_of, refusal_of, wait_until
from tests.support.samples import CONNECT_FOUR, DARTS, TRICKS, samples_installed
from tests.support.uploads import files_in
from tests.web.sites import ask, in_background
from turnyard_rules.errors import BadInput
from turnyard_rules.registry import load_game
from turnyard_server.config import load_config, policy_of
from turnyard_server.contest.deadlines import extend_deadline, set_deadline
from turnyard_server.service import running_service, server_config
from turnyard_server.starter.connect_four import GAME as TEMPLATE_GAME
from turnyard_server.starter.game_guide import game_guide
from turnyard_server.web.credentials import Credentials
from turnyard_server.web.introduction import Introduction

TEXT = "# Café Cup\n\nWrite a **bot**.\n\n## Prizes\n\n- Crème brûlée\n"


def words(html):
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


@contextmanager
def serving(folder, toml):
    config = load_config(
        write(folder / "contest.toml", toml), {"port": 0, "http_port": 0, "processes": 1}, ()
    )

    async def serve(task_status):
        async with running_service(server_config(config), policy_of(config)) as service:
            task_status.started(service.site_url)
            await trio.sleep_forever()

    with in_background(serve) as url:
        yield url


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home = tmp_path_factory.mktemp("front")
    folder = Folder(home / "turnyard-data")
    folder.play("ada", "bob")
    with folder.store() as store:
        set_deadline(store, "2099-03-01 23:59", "Europe/Berlin", None)
        extend_deadline(store, "bob", "2099-03-05 12:00", None, None)
    with serving(home, "title = 'R&D <Cup>'\nclosed = true") as url:
        wait_until(lambda: ask(f"{url}/api/matches").json["total"])
        yield url


def test_the_title_is_on_every_page(site):
    assert "<title>R&amp;D &lt;Cup&gt;</title>" in ask(f"{site}/").text
    for path in ("/standings", "/matches", "/matches/m0", "/projector", "/nowhere"):
        assert "· R&amp;D &lt;Cup&gt;</title>" in ask(site + path).text, path


@pytest.mark.parametrize(
    "path", ["/matches", "/?name=ada", "/?game=", "/?seats=2", "/?offset=0", "/?limit=5"]
)
def test_the_list_of_matches_keeps_its_addresses(site, path):
    assert 'href="/matches/m0"' in ask(site + path).text


def test_without_uploads_the_steps_lead_to_connect_for_the_chosen_game(site):
    page = ask(f"{site}/?play=planetwars").text
    assert re.search(r"turnyard connect \S+ my-bot --name NAME --game planetwars --token TOKEN<", page)
    assert "It plays as soon as 2 teams are connected." in page
    assert re.search("Planet Wars leaders.* 1 ?ada.* 2 ?bob", words(page))
    assert "No bot is rated yet" in ask(f"{site}/?play=ants").text
    kit = files_in(ask(site + re.search('href="(/starters/[^"]*)"', page)[1]).body)
    assert b"turnyard connect" in kit["my-bot/README.md"]
    assert b"self.note(" in kit["my-bot/README.md"]
    assert kit["my-bot/RULES.md"].startswith(b"# Planet Wars")


def test_only_its_team_sees_an_extension(site):
    public = words(ask(f"{site}/").text)
    own = words(ask(f"{site}/", Authorization=f"Basic {Credentials('bob', 'bob' * 8).encoded()}").text)
    assert "1 March 2099, 23:59 Europe/Berlin" in public
    assert "5 March" not in public
    assert re.search("Your team's extension .* 5 March 2099, 12:00", own)


async def test_a_server_with_uploads_has_a_front_page_without_a_title(tmp_path):
    async with (
        taking_uploads(tmp_path) as contest,
        httpx.AsyncClient(base_url=contest.service.site_url) as site,
    ):
        action = re.search('method="post" action="([^"]*)"', (await site.get("/")).text)[1]
        assert f'href="/team?game={GAME}"' in (await site.post(action, data={"name": "dee"})).text
        assert re.search("you are signed in as dee.* Upload a bot", words((await site.get("/")).text))
        await contest.act(lambda store: set_deadline(store, "2020-01-01 12:00", "UTC", None))
        assert "only a team with an extension can upload" in (await site.get("/")).text


async def test_the_leaders_are_teams_even_if_a_house_bot_is_ahead(tmp_path, monkeypatch):
    monkeypatch.setattr(players, "house_bot", lambda *_: Overspender)
    async with visiting(tmp_path, fill=True, matches_per_day=1) as (contest, site):
        await contest.upload("ada")
        await contest.finished(1)
        assert re.search("1 ?house:random.* 2 ?ada", words((await site.get("/standings")).text))
        assert re.search(r"Rating 1ada-?[\d.]+ Latest", words((await site.get("/")).text))


async def test_on_a_closed_server_the_second_step_signs_in(tmp_path):
    async with visiting(tmp_path, closed=True) as (contest, site):
        (token,) = await contest.act(lambda store: store.accounts.issue(["ada"]))
        action = re.search('method="post" action="([^"]*)"', (await site.get("/", auth=None)).text)[1]
        reply = await site.post(action, data={"name": "ada", "token": token, "as": "team"}, auth=None)
        assert reply.headers["Location"] == f"/team?game={GAME}"

        site.cookies.clear()
        slip = await site.post(action, data={"name": "ada", "token": token[1:], "as": "team"}, auth=None)
        assert re.search("the organiser gave you.*Lost your token", words(slip.text))
        assert "turnyard token" not in slip.text
        assert 'value="ada"' in slip.text


@pytest.mark.slow
def test_the_kit_and_the_line_on_the_page_give_a_rated_bot(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    toml = "title = 'Cup'\ngame = 'planetwars'\nfill_after_s = 0\nno_clock = true\n[set]\nmax_turns = 5"
    with serving(tmp_path, toml) as site:
        ZipFile(io.BytesIO(ask(f"{site}/starters/planetwars/python").body)).extractall()
        line = re.search('id="join-line">turnyard (.*)<', ask(f"{site}/").text)[1]
        output_of(capfd, *line.replace("NAME", "newcomer").split(), "--matches", "1")
        wait_until(lambda: 'href="/bots/newcomer' in ask(f"{site}/").text)


def test_the_manuals_example_gives_its_title_and_text(tmp_path):
    (toml,) = blocks((DOCS / "front-page.md").read_text(), "toml")
    introduction = server_config(load_config(write(tmp_path / "contest.toml", toml), {}, ())).introduction
    assert introduction.title == "CS 180 Bot Battle"
    assert "<strong>Planet Wars</strong>" in introduction.text().lead
    assert "<li>Teams have" in introduction.text().rest


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_reads_the_same_however_it_is_saved(tmp_path, encoding):
    (file := tmp_path / "about.md").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    indented = "".join(f"    {line}\n" for line in TEXT.splitlines())
    for introduction in Introduction(file=file), Introduction(text=indented.replace("# ", "#\xa0")):
        assert introduction.title == "Café Cup"
        assert introduction.text().lead == "<p>Write a <strong>bot</strong>.</p>\n"
        assert words(introduction.text().rest) == "Prizes Crème brûlée"


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "a <img src=x onerror=alert(1)>",
        "[a](javascript:alert(1))",
        "[a](JaVa&#x53;cript:alert(1))",
        "[a](java&#9;script:alert(1))",
        "[a](< javascript:alert(1)>)",
        "<javascript:alert(1)>",
        "[a][b]\n\n[b]: vbscript:x",
        "![a](data:image/png;base64,AAAA)",
    ],
)
def test_markup_and_script_links_stay_text(text):
    assert set(re.findall(r"<(\w+)", "".join(Introduction(text=text).text()))) == {"p"}


def test_ordinary_links_work_and_an_image_becomes_one():
    text = Introduction(text="[a](/rules) [b](mailto:x@example.org) ![c](https://example.org/c.png)").text()
    links = [("/rules", "a"), ("mailto:x@example.org", "b"), ("https://example.org/c.png", "c")]
    assert re.findall(r'<a href="([^"]*)">(\w)</a>', text.lead) == links


def test_an_edited_file_is_shown_and_a_lost_one_is_not_missed(tmp_path):
    introduction = Introduction(file=(file := write(tmp_path / "about.md", "Old")))
    os.utime(write(file, "New"), ns=(1, 1))
    assert words(introduction.text().lead) == "New"
    file.unlink()
    assert words(introduction.text().lead) == "New"


@pytest.mark.parametrize(
    ("content", "reason"),
    [("{\\rtf1 Hello}", "save it as plain text"), ("x" * 2**21, "more than the 1 MiB")],
    ids=len,
)
def test_a_file_that_is_no_short_text_is_refused(tmp_path, content, reason):
    with pytest.raises(BadInput, match=f"about.md.*{reason}"):
        Introduction(file=write(tmp_path / "about.md", content))


def test_a_text_is_given_once(capfd):
    assert "--text or --text-file, not both" in refusal_of(capfd, "serve", "--text", "a", "--text-file", "b")


def test_the_template_game_explains_itself():
    guide = game_guide(TEMPLATE_GAME)
    assert "\nTwo seats take turns" in guide
    assert "`board.state.grid`" in guide
    _, view, answer = map(json.loads, re.findall("(?s)````json\n(.*?)````", guide))
    assert (view["moves"], view["state"]["grid"], answer) == ([*range(7)], [["."] * 7] * 6, [0])


@pytest.mark.parametrize("game", [CONNECT_FOUR, TRICKS, DARTS])
def test_a_game_from_another_package_has_rules_and_a_kit(tmp_path, game):
    with samples_installed(), serving(tmp_path, f"game = '{game}'\nturn_ms = 1234\ntitle = 'Cup'") as site:
        assert "The game is a package of its own" in ask(f"{site}/").text
        assert ask(f"{site}/rules").headers["Location"] == f"/rules/{game}"
        page = words(ask(f"{site}/rules/{game}").text)
        assert all(part in page for part in (load_game(game).title, "1,234 ms", "Its first view"))
        kit = files_in(ask(f"{site}/starters/{game}/python").body)
        assert b"Its first view" in kit["my-bot/RULES.md"]
        assert kit["my-bot/schema.json"] == ask(f"{site}/rules/{game}/schema.json").body


def test_the_rules_show_changed_settings_but_no_secret_one(tmp_path, monkeypatch):
    monkeypatch.setattr(load_game("ants"), "secret_settings", ("viewradius2",))
    with serving(tmp_path, "game = 'ants'\n[set]\nturns = 321\nviewradius2 = 61") as site:
        here = words(re.search("(?s)<aside.*</aside>", ask(f"{site}/rules/ants").text)[0])
    assert re.search("turns ?321", here)
    assert "viewradius2" not in here


def test_the_rules_say_how_many_late_answers_lose_the_match(tmp_path):
    with serving(tmp_path, "game = 'ants'\non_timeout = 'skip'\nmisses_max = 4") as site:
        assert "costs the turn, and 4 in a row the match" in words(ask(f"{site}/rules/ants").text)
