"""Reading milestones, and turning results into grades."""

import csv
import io
import json
import re

import pytest

from tests.support.cli import output_of, refusal_of
from tests.support.uploads import zip_of
from turnyard_rules.errors import BadInput
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.registry import load_game
from turnyard_server.config import load_config, policy_of
from turnyard_server.contest.freeze import uploads_of
from turnyard_server.contest.grading.grades import Mark, counting_matches
from turnyard_server.contest.grading.milestones import Milestone, plan_grading
from turnyard_server.contest.grading.store import GradedMatch, GradeStore
from turnyard_server.contest.store import open_store
from turnyard_server.submissions.building import Build, Program

SERVER = 'game = "planetwars"\nsubmissions = true\nport = 0\nhttp_port = 0\n'
TABLE = '[[milestones]]\nname = "One"\nopponent = "house:greedy"\nwins = 2\n'
THREE = TABLE + "matches = 3\n"
MILESTONE = Milestone(
    name="=One",
    game="planetwars",
    opponent="house:x",
    wins=1.5,
    draw=0.5,
    points=10,
    show="matches",
    cases=tuple("xyz"),
)


def plan_of(folder, text, secret="secret"):
    (path := folder / "course.toml").write_text(text)
    config = load_config(path, {}, ())
    return plan_grading(config.milestones, policy_of(config), config.submissions, secret)


def match(case, result, *, team="a", version="v", fault=None, opponent_crashed=False, number=0):
    return GradedMatch(f"{team}-{case}{number}", team, version, case, result, fault, opponent_crashed)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (THREE.replace("[[milestones]]", "[milestones]"), "in double brackets"),
        (THREE + "point = 3", "milestone 1: there is no key 'point'; did you mean points?"),
        (THREE + "turn_ms = 3", "move its line above [[milestones]]"),
        (THREE + THREE.replace("One", "one"), "milestone 2: an earlier one is called 'one' too"),
        (THREE.replace("wins = 2", ""), "it needs the key wins"),
        (THREE.replace("wins = 2", "wins = 4"), "milestone 'One': 4 wins are more than its matches"),
        (THREE + "points = nan", "points: Input should be a finite number"),
        (THREE + "draw = 2", "draw: Input should be less than or equal to 1"),
        (THREE + "seats = 11", "seats, not 11"),
        (TABLE, "say how many matches it has"),
        (TABLE + "maps = 10", "write matches = 10"),
        (TABLE + 'maps = ""', "maps is empty"),
        (TABLE + 'maps = "nowhere"', "nowhere: there is no such folder"),
        (THREE.replace("house:greedy", "house:gredy"), "greedy"),
        (THREE.replace("house:greedy", "greedy"), "name a bot's folder, or one of house:"),
        (THREE + THREE.replace("One", "Two") + 'show = "results"', "only one hides it"),
    ],
)
def test_a_fault_in_a_milestone_is_named_at_the_start(tmp_path, text, complaint):
    with pytest.raises(BadInput, match=re.escape(complaint)):
        plan_of(tmp_path, SERVER + text)


def test_milestones_need_uploads_and_one_game(tmp_path, capfd):
    (path := tmp_path / "course.toml").write_text(THREE)
    assert "they need --game and --submissions" in refusal_of(capfd, "serve", "--config", path)


def test_each_map_file_is_played_from_each_seat_however_the_files_were_saved(tmp_path):
    game, plans = load_game("planetwars"), []
    maps = [MatchPlan.standard(game).map_for(2, seed) for seed in range(2)]
    (tmp_path / "maps").mkdir()
    for newline in ("\n", "\r\n"):
        for number, game_map in enumerate(maps):
            (tmp_path / "maps" / f"{number}.txt").write_text(game.write_map(game_map), newline=newline)
        plans.append(plan_of(tmp_path, SERVER + TABLE + 'Maps = "maps"\nmatches = "4"'))
    cases = plans[0].cases.values()
    assert [(maps.index(case.plan.scenario.map), case.seat) for case in cases] == [
        (0, 0),
        (1, 1),
        (0, 1),
        (1, 0),
    ]
    assert plans[0].milestones == plans[1].milestones


def test_a_case_keeps_its_key_until_something_that_decides_the_match_changes(tmp_path):
    # Stored results hang on these, so a release that changed them would have every team graded again.
    usual = plan_of(tmp_path, SERVER + THREE).milestones[0].cases
    assert usual[0] == "a3dca88798b2647398181ee8"
    changes = [
        SERVER + "turn_ms = 5\n" + THREE,
        SERVER + "[set]\nmax_turns = 5\n" + THREE,
        SERVER + THREE + "seed = 1",
        SERVER + THREE.replace("greedy", "random"),
    ]
    others = [*(plan_of(tmp_path, text) for text in changes), plan_of(tmp_path, SERVER + THREE, "another")]
    assert [plan.cases.keys() & usual for plan in others] == [set()] * 5


def test_under_fog_a_team_sees_its_output_and_not_the_match(tmp_path):
    assert plan_of(tmp_path, SERVER.replace("planetwars", "ants") + THREE).milestones[0].show == "output"


@pytest.mark.parametrize(
    ("results", "verdict", "points"),
    [
        (["won", "drawn", None], "passed", 10),
        (["drawn", "lost", None], "pending", 0),
        (["lost", "lost", None], "failed", 0),
        (["drawn", "drawn", "lost"], "failed", 0),
    ],
)
def test_a_verdict_comes_once_it_is_certain(results, verdict, points):
    mark = Mark(MILESTONE, [result and match("x", result) for result in results])
    assert (mark.verdict, mark.points) == (verdict, points)


def test_rounding_fails_nobody_who_can_still_pass():
    exacting = MILESTONE.model_copy(update={"draw": 0.36, "wins": 1.36})
    assert Mark(exacting, [match("x", "drawn"), None]).verdict == "pending"


def test_a_match_in_which_the_opponent_crashes_is_played_again_and_at_last_given_to_the_team():
    spoilt = [match("x", "lost", opponent_crashed=True, number=number) for number in range(3)]
    assert counting_matches(spoilt[:2], ()) == counting_matches(spoilt, {"a-x0"}) == {}
    assert counting_matches([*spoilt[:2], sound := match("x", "lost", number=9)], ()) == {"x": sound}
    assert counting_matches(spoilt, ())["x"].result == "won"
    assert counting_matches([one._replace(fault="crashed") for one in spoilt], ())["x"].result == "lost"


def test_the_export_has_every_team_and_leaves_unknown_points_empty(tmp_path, capfd):
    results = {"a": ["won", "won", "lost"], "b": ["won"], "c": None}
    with open_store(tmp_path, print, create=True) as store:
        store.accounts.issue(["=1+1", *results, "d"])
        uploads, grades = uploads_of(store), GradeStore(store.accounts.database)
        assert "no milestones" in refusal_of(capfd, "contest", "grades", "--data", tmp_path)
        grades.set_milestones([MILESTONE])
        for team, own in results.items():
            added = uploads.add(team, "planetwars", zip_of({"bot.py": "pass"}))
            uploads.store_build(added, Build(own and Program(command="bot"), b"", ""))
            for case, result in zip("xyz", own or (), strict=False):
                grades.add(match(case, result, team=team, version=added.version))
        uploads.add("d", "planetwars", zip_of({"bot.py": "pass"}))

    def run(*flags):
        return output_of(capfd, "contest", "grades", *flags, "--data", tmp_path)

    version, exported = f"v{added.version}", run("--csv")
    assert list(csv.reader(io.StringIO(exported.out))) == [
        ["team", "status", "version", "points", "'=One (points)", "'=One (wins)"],
        ["'=1+1", "no upload", "", "0", "0", ""],
        ["a", "graded", version, "10", "10", "2"],
        ["b", "grading", version, "", "", "1"],
        ["c", "no working version", "", "0", "0", ""],
        ["d", "building", version, "", "", "0"],
    ]
    assert exported.err == "Grading is unfinished for 2 of 5 teams, whose points may change.\n"
    report = json.loads(run("--json").out)
    assert (report["finished"], [team["points"] for team in report["teams"]]) == (False, [0, 10, 0, 0, 0])
    assert "passed 2/3" in run().out
    assert "3  lost   a-z0" in run("A").out
    (config := tmp_path / "course.toml").write_text(SERVER + THREE)
    assert "Restart it for your edits" in run("--config", config).err
