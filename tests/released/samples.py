"""What the recorder and the tests both ask of the samples."""

import json

from tests.support.cli import PATIENT
from turnyard_server import open_log

SHORT_MATCHES = ["--set=max_turns=30", "--set=planets_per_seat=3", *PATIENT]
SERVE = ["--game=planetwars", "--seats=2", *SHORT_MATCHES]
IDLERS = ["classic:python3 idle.py a", "classic:python3 idle.py b"]  # House bots may change between releases.
BATCH = ["batch", "planetwars", *IDLERS, *SHORT_MATCHES, "--jobs=1", "--out=batch", "--json"]
TUNED = ["classic:python3 idle.py {depth}", IDLERS[1], "--param=depth=1..8"]
TUNING = ["tune", "planetwars", *TUNED, *SHORT_MATCHES, "--jobs=1", "--out=tuning", "--json"]
LEAGUE = ["league", "play", "league", *SHORT_MATCHES, "--jobs=1", "--matches=2"]
SUITE = ["batch", "planetwars", *IDLERS, "--positions=suite.toml", "--jobs=1", "--json"]
COURSE = ["--config=course.toml"]


def facts_of_log(path):
    log = open_log(path)
    end = log.verify()
    return {
        "names": list(end.names),
        "turns": [log.first_turn, log.turns],
        "orders": sum(len(play.orders) for match in log.replay() for play in match.played.plays),
        "last tallies": [list(tally) for tally in log.game.tallies(log.at(log.turns).state)],
        "outcome": end.outcome.model_dump(mode="json"),
    }


def facts_of_contest(run, source):
    """`run` takes a command's words, and returns its output."""
    return {
        "ladder": json.loads(run("standings", source, "--json")),
        "tournament": json.loads(run("standings", source, "--tournament=final", "--json")),
    }


def facts_of_course(run):
    def as_json(*words):
        return run(*words, "--json", *COURSE)

    return {
        "grades": json.loads(as_json("contest", "grades")),
        "frozen": [json.loads(line) for line in as_json("contest", "frozen").splitlines()],
        **{name: json.loads(as_json("standings", "--tournament", name)) for name in ("qualifier", "finals")},
    }
