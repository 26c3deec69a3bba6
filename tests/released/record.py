"""Store samples of all that this version writes and speaks: python -m tests.released.record FOLDER

Run it for a release that changes a format, into a new folder beside this file. Never change an old one.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import trio
from trio.testing import MockClock

from tests.released import conversations
from tests.released.course import record_course
from tests.released.own_game import record_own_game
from tests.released.samples import BATCH, IDLERS, LEAGUE, SERVE, TUNING, facts_of_contest, facts_of_log
from tests.released.surface import surface
from tests.support.cli import PATIENT, python_command, serving, start, turnyard, wait_until
from tests.support.matches import quick_settings
from turnyard_protocol.model import to_json
from turnyard_rules.registry import game_names
from turnyard_runtime.tasks import open_tasks

TURNS = 52  # Past the first snapshot.
NOT_KEPT = ("replay", "upload", "server.log", "*lock", "cache", "__pycache__")
IDLE_BOT = """import sys

for line in sys.stdin:
    if line == "go\\n":
        print("go", flush=True)
"""
STALLING_BOT = """
import sys, time
for number, line in enumerate(line for line in sys.stdin if line == "go\\n"):
    time.sleep(600 * (number == 3))
    print("go", flush=True)
"""


def record_logs(folder):
    for game in game_names():
        settings = [f"--set={key}={json.dumps(value)}" for key, value in quick_settings(game, TURNS).items()]
        bots, log = ["house:greedy"] * 2, f"logs/{game}.jsonl.zst"
        turnyard(folder, "play", game, *bots, *settings, *PATIENT, "--seed", 1, "--log", log)
    turnyard(folder, "fork", "logs/ants.jsonl.zst", "--turn", 45, *bots, "--log", "logs/fork.jsonl.zst")
    turnyard(folder, "log", "export", "logs/planetwars.jsonl.zst", "--replay", "replay")
    turnyard(folder, "log", "import", "replay", "--log", "logs/import.jsonl.zst")
    bots, log = ["house:random"] * 2, "logs/openspiel.jsonl.zst"
    turnyard(folder, "play", "openspiel-kuhn_poker", *bots, *PATIENT, "--seed", 1, "--log", log)


def record_lab(folder):
    """A batch, a tuning run, a league and a suite of positions. Return the league's table."""
    (folder / "idle.py").write_text(IDLE_BOT)
    (folder / "suite.toml").write_text('[middle]\nlog = "logs/planetwars.jsonl.zst"\nturn = 40\nseat = 0\n')
    turnyard(folder, *BATCH, "--matches", 2)
    turnyard(folder, *TUNING, "--matches", 10)
    for name, bot in zip("ab", IDLERS, strict=True):
        turnyard(folder, "league", "add", "league", name, bot, "--game=planetwars")
    turnyard(folder, *LEAGUE)
    return json.loads(turnyard(folder, "league", "show", "league", "--json").stdout)


def record_contest(folder):
    """A ladder, a tournament, a decision of most kinds, and a match that the server left unfinished."""

    def connect(name, bot, *options):
        team = ["--name", name, "--token", f"not-a-secret-{name.encode().hex()}"]
        return start(folder, "connect", server.address, bot, *team, "--game=planetwars", *options)

    def play(matches):
        for team in [connect(name, f"house:{bot}", "--matches", matches) for name, bot in teams.items()]:
            team.communicate()

    def contest(*words):
        turnyard(folder, "contest", *words, "--data", "data")

    teams = {"Åda": "veteran", "bob": "greedy"}
    with serving(folder, *SERVE) as server:
        play(3)
        contest("void", min((server.data / "logs").iterdir()), "--reason", "a trial")
        contest("tournament", "open", "final", "--game=planetwars", "--rounds=1", "--top=2")
        contest("tournament", "start", "final", "--everyone")
        wait_until(lambda: "final" in turnyard(folder, "contest", "decisions", "--data", "data").stdout)
        play(2)
        turnyard(folder, "teams", "issue", "cheat", "--data", "data")
        contest("ban", "cheat")
        stalled = [
            connect("Åda", "house:veteran"),
            connect("bob", f"classic:{python_command('-c', STALLING_BOT)}"),
        ]
        wait_until(lambda: any(b'"turn":3,' in log.read_bytes() for log in server.data.glob("logs/*.jsonl")))
    for team in stalled:
        team.terminate()
        team.communicate()
    contest("bundle", "bundle.zip")
    return server.address


async def record_conversation(game):
    settings = quick_settings(game, 5)
    async with open_tasks() as nursery:
        lines = await conversations.record(conversations.Stage(nursery, game, settings), game)
        nursery.cancel_scope.cancel()
    return "".join(f"{line}\n" for line in [to_json(settings).decode(), *lines])


def main(target):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        record_logs(folder)
        address = record_contest(folder)
        record_own_game(folder)
        facts = {
            "address": address,
            "logs": {path.name: facts_of_log(path) for path in sorted(folder.glob("logs/*.zst"))},
            "contest": facts_of_contest(lambda *words: turnyard(folder, *words).stdout, "data"),
            "league": record_lab(folder),
            **record_course(folder / "course"),
        }
        (folder / "facts.json").write_text(json.dumps(facts, indent=1, ensure_ascii=False) + "\n", "utf-8")
        (folder / "conversations").mkdir()
        for game in game_names():
            text = trio.run(record_conversation, game, clock=MockClock(autojump_threshold=0))
            (folder / "conversations" / f"{game}.txt").write_text(text, "utf-8")
        (folder / "surface.txt").write_text("".join(f"{line}\n" for line in surface()), "utf-8")
        shutil.copytree(folder, target, ignore=shutil.ignore_patterns(*NOT_KEPT))


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
