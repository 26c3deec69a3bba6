"""Records a course: uploads, grades, a deadline with an extension, a Swiss and a knockout."""

import json

from tests.released.samples import COURSE, facts_of_course
from tests.support.cli import serving, turnyard, wait_until
from tests.support.uploads import CLASSIC_BOT, write_folder

CONFIG = """data = "data"
title = "A sample course"
game = "planetwars"
seats = 2
setup_ms = 60000
turn_ms = 60000

[set]
max_turns = 30
planets_per_seat = 3

[submissions]
placement_matches = 1
matches_per_day = 1

[[milestones]]
name = "Warm-up"
opponent = "reference"
matches = 2
wins = 1
draw = 0.5
points = 20
"""
# On its first turn it sends `ships` to the nearest small planet, so that the teams differ.
BOT = """import math, sys

planets, turn = [], 0
for words in map(str.split, sys.stdin):
    if words[:1] == ["P"]:
        planets.append([float(word) for word in words[1:]])
    elif words == ["go"]:
        if turn == 0:
            home = next(one for one in planets if one[2] == 1)
            free = [one for one in planets if one[2] == 0]
            goal = min(free, key=lambda one: one[3] + math.dist(one[:2], home[:2]))
            print(planets.index(home), planets.index(goal), {ships})
        print("go", flush=True)
        turn += 1
"""
SHIPS = {"Åda": 90, "bob": 40, "cy": 1}


def record_course(folder):
    """Leave its config, its data folder, a backup and a bundle. Return the facts."""

    def run(*words):
        return turnyard(folder, *words).stdout

    def contest(*words):
        return run("contest", *words, *COURSE)

    def submit(name, files, status=0):
        team = ["--name", name, "--token", tokens[name], "--game=planetwars"]
        turnyard(folder, "submit", server.site, write_folder(folder / "upload", files), *team, status=status)

    def play(name, *options):
        contest("tournament", "open", name, *options)
        contest("tournament", "start", name)
        standings = ["standings", "--tournament", name, "--json", *COURSE]
        wait_until(lambda: json.loads(run(*standings))["phase"] == "finished", 300)

    write_folder(folder, {"course.toml": CONFIG, "reference/MyBot.py": CLASSIC_BOT})
    tokens = {name: f"not-a-secret-{name.encode().hex()}" for name in SHIPS}
    with serving(folder, "--config=course.toml") as server:
        submit("bob", {"MyBot.py": "not Python at all"}, status=1)
        for name, ships in SHIPS.items():
            submit(name, {"MyBot.py": BOT.format(ships=ships)})
        contest("deadline", "now", "--zone=Europe/Berlin")
        contest("extend", "cy", "2d", "--reason=illness")
        submit("cy", {"MyBot.py": BOT.format(ships=2)})
        contest("extend", "cy", "now")
        wait_until(lambda: json.loads(contest("grades", "--json"))["finished"], 300)
        play("qualifier", "--format=swiss", "--rounds=2")
        play("finals", "--format=knockout", "--rounds=1", "--from=qualifier")
        contest("pause")
        tokens["organiser"] = run("organiser", "token", *COURSE).strip()
    run("backup", "backup.zip", *COURSE)
    contest("bundle", "bundle.zip")
    return {"tokens": tokens, "course": facts_of_course(run)}
