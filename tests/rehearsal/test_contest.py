"""A whole closed contest of bots that connect over TLS, with real processes."""

import csv
import json
import re
import shutil
import signal
import ssl
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.support.cli import output_of, python_command, serving, start, wait_until

CONFIG = """
data = "data"
game = "planetwars"
seats = 2
closed = true
tls = true
gather_s = 0
setup_ms = 60000
turn_ms = 60000

[set]
max_turns = 8
"""

# Classic bots. While the file "hold" exists, the slow one keeps its match from ending.
EACH_TURN = "import os, sys, time\nfor line in sys.stdin:\n  if line.strip() == 'go':\n"
SLOW = """
    open('playing', 'w').close()
    while os.path.exists('hold'): time.sleep(0.02)
    print('go', flush=True)
"""
CLASSIC = {"Slow": SLOW, "Crasher": "    sys.exit(3)", "Rubbish": "    print('{rubbish', flush=True)"}
GREEDY, ABSENT = "=Équipe, Zéro", "Absent"


class Organiser:
    def __init__(self, capfd):
        self._capfd = capfd

    def run(self, *words):
        return output_of(self._capfd, *words, "--config", "contest.toml").out

    def standings(self, *words):
        return {row["team"]: row for row in json.loads(self.run("standings", *words, "--json"))["standings"]}

    def collect_bots(self):
        bots = {GREEDY: "house:greedy", "Kit": python_command("bot.py"), "Unbuilt": "./bot"}
        output_of(self._capfd, "new", "Kit", "--game", "planetwars")
        Path("Unbuilt").mkdir()
        for team, turn in CLASSIC.items():
            Path(team).mkdir()
            Path(team, "bot.py").write_text(EACH_TURN + turn)
            bots[team] = "classic:" + python_command("-S", "bot.py")
        roster = "".join(f"[{json.dumps(team)}]\nbot = {json.dumps(bot)}\n" for team, bot in bots.items())
        Path("roster.toml").write_text(roster)
        return list(bots)

    def issue_tokens(self, teams):
        with Path("teams.csv").open("w", encoding="utf-8-sig", newline="") as file:
            rows = [
                ("No", "Team name", "Mail"),
                *((n, team, "") for n, team in enumerate(teams)),
                ("", "", ""),
            ]
            csv.writer(file, delimiter=";").writerows(rows)
        self.run("teams", "issue", "--csv", "teams.csv", "--out", "tokens.csv")


@contextmanager
def roster_connected(folder, server):
    pin = re.search(r"--fingerprint (\w+)", server.announcement)[1]
    words = ["connect", server.address, "--game", "planetwars", "--fingerprint", pin]
    with Path("results.txt").open("w") as results, Path("remarks.txt").open("w") as remarks:
        words += ["--roster", "roster.toml", "--tokens", "tokens.csv"]
        with start(folder, *words, stdout=results, stderr=remarks) as process:
            try:
                yield
            finally:
                process.terminate()


def download(server, path):
    trust = ssl.create_default_context(cafile=server.data / "tls.pem")
    trust.check_hostname = False
    return urlopen(server.site + path, context=trust)


@pytest.fixture
def organiser(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("contest.toml").write_text(CONFIG)
    return Organiser(capfd)


def test_a_contest_from_the_list_of_teams_to_the_recomputed_final(organiser, tmp_path):
    organiser.issue_tokens([*organiser.collect_bots(), ABSENT])
    Path("Slow/hold").touch()
    with serving(tmp_path, "--config", "contest.toml") as first, roster_connected(tmp_path, first):
        wait_until(lambda: Path("remarks.txt").read_text("utf-8").count("] connected as") == 5)
        wait_until(Path("Slow/playing").exists)
        first.stop(signal.SIGKILL)
        with serving(tmp_path, "--config", "contest.toml", port=first.port, processes=2) as server:
            Path("Slow/hold").unlink()
            wait_until(lambda: len(organiser.standings()) == 5)
            void_a_match_in_a_pause(organiser, server)
            play_a_final(organiser)
            organiser.run("contest", "pause")
            wait_until(lambda: is_idle(server))
            recompute_as_a_team(organiser, server)
    resumed = {event["match"] for event in server.events() if event["event"] == "match resumed"}
    results = dict(line.split(": ", 1) for line in Path("results.txt").read_text("utf-8").splitlines())
    assert any("Slow" in results[match] for match in resumed)
    assert "unfinished match" in server.announcement
    assert "[Unbuilt] not entered: " in Path("remarks.txt").read_text("utf-8")


def is_idle(server):
    """Say whether the server has heard of the last pause, and its matches have ended."""
    heard = [event["decision"] for event in server.events() if event["event"] == "decision"]
    with download(server, "/metrics") as metrics:
        return heard[-1:] == ["pause"] and b"turnyard_matches_running 0.0" in metrics.read()


def void_a_match_in_a_pause(organiser, server):
    organiser.run("contest", "pause", "--reason", "a look at the logs")
    wait_until(lambda: is_idle(server))
    before = organiser.standings()
    assert before["Crasher"]["crashes"] == before["Crasher"]["matches"]
    assert before["Rubbish"]["wins"] == before["Slow"]["misses"] == 0
    match = wait_until(lambda: re.search(r"(\S+): .*Slow", Path("results.txt").read_text("utf-8")))[1]
    organiser.run("contest", "void", match, "--reason", "the server was killed")
    assert matches_in(organiser.standings()) == matches_in(before) - 2
    organiser.run("contest", "resume")


def matches_in(standings):
    return sum(row["matches"] for row in standings.values())


def play_a_final(organiser):
    tournament = ["contest", "tournament"]
    invited = [word for team in (GREEDY, "Slow", "Crasher", ABSENT) for word in ("--team", team)]
    organiser.run(*tournament, "open", "final", "--rounds", 1, "--no-show-s", 1, *invited)
    wait_until(lambda: f"not checked in: {ABSENT}\n" in organiser.run(*tournament, "show", "final"))
    assert "0 of 12 matches" in organiser.run(*tournament, "start", "final", "--everyone")
    wait_until(lambda: "(finished)" in organiser.run(*tournament, "show"))
    final = organiser.standings("--tournament", "final")
    assert {row["matches"] for row in final.values()} == {6}
    assert (list(final)[-1], final[ABSENT]["no_shows"]) == (ABSENT, 6)


def recompute_as_a_team(organiser, server):
    exports = {
        "game=planetwars": organiser.run("standings", "--csv"),
        "tournament=final": organiser.run("standings", "--tournament", "final", "--csv"),
    }
    with download(server, "/api/bundle") as bundle, Path("contest.zip").open("wb") as file:
        shutil.copyfileobj(bundle, file)
    for choice, export in exports.items():
        assert f'"\'{GREEDY}"' in export
        assert organiser.run("standings", "contest.zip", f"--{choice}", "--verify", "--csv") == export
        with download(server, f"/api/standings?format=csv&{choice}") as published:
            assert published.read().decode() == export
