"""A course in the organiser's own game, on two Dask workers behind nginx, through kills and a restore."""

import csv
import io
import json
import signal
import ssl
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.kits.workshop import pip_install
from tests.support.cli import RunningServer, output_of, refusal_of, wait_until
from tests.support.dask import dask_cluster
from tests.support.sandbox import needs_bubblewrap
from tests.support.uploads import files_in, write_folder, zip_of
from tests.web.nginx import Nginx, needs_nginx
from turnyard_rules.registry import load_game, plugins

pytest.importorskip("distributed")
pytestmark = [pytest.mark.slow, needs_bubblewrap, needs_nginx]

GAME = "four"
CONFIG = f"""
title = "Four in a row"
data = "data"
game = "{GAME}"
closed = true
trusted_proxies = "127.0.0.1"
setup_ms = 60000
turn_ms = 60000

[submissions]
readable = ["site"]
placement_matches = 1
matches_per_day = 1

[[milestones]]
name = "Beat the reference"
opponent = "reference"
matches = 2
wins = 2
points = 10
"""
BOT = """
from turnyard_client import Bot

class MyBot(Bot):
    game = "{game}"

    def play(self, board):
        return [{move}]

MyBot.run()
"""
# A bot that piles its discs up beats one that spreads them, from either seat.
PILES, SPREADS = "board.moves[-1]", "board.moves[board.turn // 2 % 3]"
ON_TIME = {"piler": PILES, "a": SPREADS, "b": SPREADS}
TEAMS = [*ON_TIME, "late", "absent"]


def bot(move):
    return {"bot.py": BOT.format(game=GAME, move=move)}


class Course:
    def __init__(self, folder, capfd, stack):
        self._folder, self._capfd = folder, capfd
        self.cluster = stack.enter_context(dask_cluster(folder))
        self.server = self._start()
        stack.callback(lambda: self.server.stop(signal.SIGKILL))
        proxy = Nginx(folder / "nginx", self.server.site)
        stack.enter_context(proxy.running())
        trust = ssl.create_default_context(cafile=proxy.authority)
        self.site = stack.enter_context(httpx.Client(base_url=proxy.url, verify=trust, timeout=60))
        issued = csv.DictReader(io.StringIO(self.run("teams", "issue", *TEAMS)))
        self._tokens = {row["team"]: row["token"] for row in issued}

    def _start(self, **ports):
        flags = ["--config=course.toml", "--scheduler", self.cluster.address]
        return RunningServer(self._folder, *flags, processes=2, **ports)

    def start_again(self):
        self.server = self._start(port=self.server.port, http_port=httpx.URL(self.server.site).port)

    def run(self, *words):
        return output_of(self._capfd, *words, "--config=course.toml").out

    def ask(self, team, path, body=None):
        method = "GET" if body is None else "POST"
        return self.site.request(method, f"/api/team{path}", content=body, auth=(team, self._tokens[team]))

    def upload(self, team, files):
        """Return the version, once it has been built."""
        sent = self.ask(team, f"/versions/{GAME}", zip_of(files)).raise_for_status().json()

        def built():
            version = self.ask(team, f"/versions/{GAME}/{sent['version']}").json()
            return version["status"] != "queued" and version

        return wait_until(built, 300)

    def standings(self, name):
        return json.loads(self.run("standings", "--tournament", name, "--json"))

    def wait_for_matches(self, name, count):
        wait_until(lambda: sum(row["matches"] for row in self.standings(name)["standings"]) >= 2 * count, 300)

    def finish(self, name):
        wait_until(lambda: self.standings(name)["phase"] == "finished", 600)
        return self.standings(name)["standings"]


@pytest.fixture
def course(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("course.toml").write_text(CONFIG)
    write_folder(Path("reference"), bot(SPREADS))
    output_of(capfd, "new-game", GAME)
    pip_install(f"./{GAME}", site := tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.syspath_prepend(site)
    with ExitStack() as stack:
        for cached in (plugins, load_game):
            cached.cache_clear()
            stack.callback(cached.cache_clear)
        yield Course(tmp_path, capfd, stack)


def test_a_course_from_the_uploads_to_a_restored_final(course, capfd):
    versions = take_uploads_until_the_deadline(course, capfd)
    grade(course)
    play_a_swiss_through_kills(course, versions)
    play_a_knockout_through_a_restore(course)

    Path("bundle.zip").write_bytes(course.site.get("/api/bundle").content)
    for name in ("qualifier", "finals"):
        recomputed = output_of(capfd, "standings", "bundle.zip", "--tournament", name, "--verify", "--json")
        assert json.loads(recomputed.out) == course.standings(name)
        assert "piler" in course.site.get(f"/tournaments/{name}/projector").text


def take_uploads_until_the_deadline(course, capfd):
    assert "Four in a row" in course.site.get("/").text
    starter = files_in(course.site.get(f"/starters/{GAME}/python").content)
    first = course.upload("late", starter)
    assert first["status"] == "active", first["log"]
    assert "SyntaxError" in course.upload("a", {"bot.py": "def play(:\n"})["log"]
    versions = {team: course.upload(team, bot(move))["version"] for team, move in ON_TIME.items()}

    course.run("contest", "deadline", "now", "--zone=UTC")
    course.run("contest", "extend", "late", "1d")
    wait_until(lambda: (course.ask("late", "").json()["deadline"] or {}).get("team"))  # Its extension.
    assert course.ask("b", f"/versions/{GAME}", zip_of(bot(PILES))).status_code == 403
    versions["late"] = course.upload("late", bot(SPREADS))["version"]

    course.run("contest", "tournament", "open", "qualifier", "--format=swiss", "--rounds=3")
    assert "late" in refusal_of(capfd, "contest", "tournament", "start", "qualifier", "--config=course.toml")
    course.run("contest", "extend", "late", "now")
    return versions


def grade(course):
    wait_until(lambda: json.loads(course.run("contest", "grades", "--json"))["finished"], 300)
    rows = csv.DictReader(io.StringIO(course.run("contest", "grades", "--csv")))
    assert {row["team"]: row["points"] for row in rows} == dict.fromkeys(TEAMS, "0") | {"piler": "10"}


def play_a_swiss_through_kills(course, versions):
    course.run("contest", "tournament", "start", "qualifier")
    course.wait_for_matches("qualifier", 1)
    course.cluster.workers[0].kill()
    course.cluster.add_worker()
    course.wait_for_matches("qualifier", 5)
    course.server.stop(signal.SIGKILL)
    course.start_again()

    rows = course.finish("qualifier")
    assert (rows[0]["team"], rows[0]["wins"]) == ("piler", 6)
    assert {row["team"]: row["version"] for row in rows} == versions
    assert {(row["matches"], row["no_shows"]) for row in rows} == {(6, 0)}


def play_a_knockout_through_a_restore(course):
    before = course.standings("qualifier"), course.run("contest", "grades", "--csv")
    knockout = ["--format=knockout", "--from=qualifier", "--top=3", "--rounds=1"]
    course.run("contest", "tournament", "open", "finals", *knockout)
    course.run("contest", "tournament", "start", "finals")
    course.wait_for_matches("finals", 1)
    course.run("backup", "backup.zip")
    course.server.stop(signal.SIGKILL)
    Path("data").rename("data.old")
    course.run("restore", "backup.zip")
    course.start_again()

    rows = course.finish("finals")
    assert (rows[0]["team"], rows[0]["wins"], len(rows)) == ("piler", 2, 3)
    assert not any(row["no_shows"] for row in rows)
    assert (course.standings("qualifier"), course.run("contest", "grades", "--csv")) == before
