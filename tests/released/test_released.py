"""The two promises: what was written against a release keeps working, and what it stored opens whole."""

import json
import shutil
from pathlib import Path

import httpx
import pytest

from tests.released import conversations
from tests.released.conversations import within
from tests.released.samples import (
    BATCH,
    COURSE,
    LEAGUE,
    SERVE,
    SUITE,
    TUNING,
    facts_of_contest,
    facts_of_course,
    facts_of_log,
)
from tests.released.surface import surface
from tests.support.cli import PATIENT, output_of, serving, turnyard, wait_until
from tests.support.sandbox import needs_bubblewrap
from tests.support.uploads import files_in
from tests.web.sites import ask
from turnyard_runtime.tokens import TokenFile
from turnyard_server import open_log
from turnyard_server.web.credentials import Credentials

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/facts.json"))
assert RELEASES
since_0_2 = pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name, indirect=True)


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path, monkeypatch):
    """Work in a copy of a release's samples, and return what that release made of them."""
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path, dirs_exist_ok=True))
    monkeypatch.setenv("TURNYARD_CONFIG_DIR", str(tmp_path / "config"))
    return json.loads(Path("facts.json").read_bytes())


def test_every_command_route_message_and_public_name_is_still_there(release):
    assert set(Path("surface.txt").read_text("utf-8").splitlines()) - set(surface()) == set()


def test_every_log_opens_whole(release):
    found = {path.name: facts_of_log(path) for path in Path("logs").glob("*.zst")}
    assert within(release["logs"], found) == within(release["logs"], release["logs"])


@pytest.mark.parametrize("source", ["data", "data without its index", "bundle.zip"])
def test_a_contest_has_the_same_standings(release, source, capfd):
    if source == "data without its index":
        Path("data/index.sqlite3").unlink()
    found = facts_of_contest(lambda *words: output_of(capfd, *words).out, source.split()[0])
    assert within(release["contest"], found) == within(release["contest"], release["contest"])


def test_a_server_goes_on_with_the_teams_their_notes_and_the_unfinished_match(release, tmp_path):
    (unfinished,) = Path("data/logs").glob("*.jsonl")
    before, finished = open_log(unfinished), open_log(min(Path("data/logs").glob("*.zst")))
    tokens = {name: TokenFile(release["address"], name).read() for name in before.opening.names}
    with serving(tmp_path, *SERVE, "--grace-ms=1") as server:
        page = (
            f"{server.site}/api/matches/{finished.created.match}/notes/{finished.opening.names.index('Åda')}"
        )
        assert ask(page, Authorization=f"Basic {Credentials('Åda', tokens['Åda']).encoded()}").status == 200
        assert ask(page, Authorization=f"Basic {Credentials('Åda', tokens['bob']).encoded()}").status == 403
        assert [match["turns"] for match in ask(f"{server.site}/api/lobby").json["running"]] == [before.turns]


def test_a_batch_goes_on(release, capfd):
    played = Path("batch/results.ndjson").read_bytes().splitlines()
    assert json.loads(output_of(capfd, *BATCH, "--matches", 4).out)["matches"] == 4
    kept = Path("batch/results.ndjson").read_bytes().splitlines()[:2]
    assert [json.loads(line)["wall_ms"] for line in kept] == [json.loads(line)["wall_ms"] for line in played]


@since_0_2
def test_a_tuning_run_goes_on(release, capfd):
    searched = Path("tuning/results.ndjson").read_bytes()
    output_of(capfd, *TUNING, "--matches", 20)
    assert Path("tuning/results.ndjson").read_bytes().removeprefix(searched).count(b"\n") == 8


@since_0_2
def test_a_league_goes_on(release, capfd):
    def table():
        return json.loads(output_of(capfd, "league", "show", "league", "--json").out)

    assert within(release["league"], table()) == within(release["league"], release["league"])
    output_of(capfd, *LEAGUE)
    assert [(bot["played"], bot["crashes"]) for bot in table()["bots"]] == [(4, 0)] * 2


@since_0_2
def test_a_suite_of_positions_is_played(release, capfd):
    assert json.loads(output_of(capfd, *SUITE).out)["matches"] == 1


@since_0_2
@pytest.mark.slow
def test_an_organisers_own_game_keeps_its_log_and_is_played(release, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "own-game"))
    turnyard(tmp_path, "log", "verify", "own-game/stones.jsonl.zst")
    turnyard(tmp_path, "check-game", "stones")
    assert "Stones ended" in turnyard(tmp_path, "play", "stones", *["house:random"] * 2, *PATIENT).stdout


@since_0_2
@pytest.mark.parametrize("restored", [False, True], ids=["its folder", "its backup"])
def test_a_course_has_the_same_grades_versions_and_finals(release, restored, capfd, monkeypatch):
    monkeypatch.chdir("course")
    if restored:
        shutil.rmtree("data")
        output_of(capfd, "restore", "backup.zip", *COURSE)
    found = facts_of_course(lambda *words: output_of(capfd, *words).out)
    assert within(release["course"], found) == within(release["course"], release["course"])


@since_0_2
@pytest.mark.parametrize("name", ["qualifier", "finals"])
def test_a_bundle_recomputes_a_swiss_and_a_knockout(release, name, capfd):
    found = output_of(capfd, "standings", "course/bundle.zip", "--tournament", name, "--verify", "--json")
    recorded = release["course"][name]
    assert within(recorded, json.loads(found.out)) == within(recorded, recorded)


@since_0_2
@needs_bubblewrap
@pytest.mark.slow
def test_a_course_goes_on_with_its_tokens_and_its_builds(release, tmp_path):
    def run(*words):
        return turnyard(tmp_path / "course", *words, *COURSE).stdout

    def standings():
        return json.loads(run("standings", "--tournament=again", "--json"))

    with serving(tmp_path / "course", *COURSE) as server, httpx.Client(base_url=server.site) as site:
        assert site.post("/organiser/sign-in", data={"token": release["tokens"]["organiser"]}).is_redirect
        site.auth = ("bob", release["tokens"]["bob"])
        active, failed = site.get("/api/team").json()["versions"]
        source = site.get(f"/api/team/versions/planetwars/{failed['version']}/source")
        assert (active["status"], files_in(source.content)) == ("active", {"MyBot.py": b"not Python at all"})
        assert site.get("/api/team/grades").json()["status"] == "graded"
        run("contest", "resume")
        run("contest", "tournament", "open", "again", "--rounds=1")
        run("contest", "tournament", "start", "again")
        wait_until(lambda: standings()["phase"] == "finished", 300)
        assert not any(event["event"] == "seat crashed" for event in server.events())
    assert [(row["matches"], row["no_shows"]) for row in standings()["standings"]] == [(4, 0)] * 3


@pytest.mark.parametrize(
    "path",
    [path for folder in RELEASES for path in sorted(folder.glob("conversations/*"))],
    ids=lambda path: path.stem,
)
async def test_a_recorded_client_is_understood(path, autojump_clock, nursery):
    settings, *lines = path.read_text("utf-8").splitlines()
    stage = conversations.Stage(nursery, path.stem, json.loads(settings))
    await conversations.replay(stage, lines)
    stage.server.accounts.database.close()
