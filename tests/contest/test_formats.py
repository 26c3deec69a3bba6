"""A Swiss and a knockout through the commands, the data folder and the bundle."""

import json
import zipfile

import pytest

from tests.support.cli import output_of, refusal_of
from turnyard_server.cli import tournament
from turnyard_server.contest.actions import pair_next_rounds
from turnyard_server.contest.decisions import CheckIn, Pause

TEAMS = ("eve", "dee", "cy", "bob", "ada")  # As the ladder has them. In tournaments the alphabet wins.


@pytest.fixture
def run(folder, capfd):
    for place, winner in enumerate(TEAMS):
        for loser in TEAMS[place + 1 :]:
            folder.play(winner, loser)
    return lambda words: output_of(capfd, *words.split())


def play_round(folder, name):
    with folder.store() as store:
        pair_next_rounds(store)
        pending = store.contest.progress(name).pending
    return [
        folder.play(*one.names, stake=one.stake, loser_seat=one.names.index(max(one.names)))
        for one in pending
    ]


@pytest.fixture
def qualifier(folder, run):
    run("contest tournament open qualifier --format swiss --top 5 --rounds 3")
    run("contest tournament start qualifier --everyone")
    return [play_round(folder, "qualifier") for _ in range(3)]


def rows_of(run, source=""):
    return json.loads(run(f"standings {source} --tournament qualifier --json").out)["standings"]


def test_a_swiss_seeded_by_the_ladder_and_then_a_knockout_of_its_best(folder, run, qualifier):
    rows = rows_of(run)
    assert tuple(row["team"] for row in sorted(rows, key=lambda row: row["seed"])) == TEAMS
    assert run("standings --tournament qualifier --csv").out.splitlines()[0] == (
        "rank,team,version,points,buchholz,seed,byes,matches,wins,draws,no_shows"
    )
    run("contest tournament open finals --format knockout --rounds 1 --top 3 --from qualifier")
    run("contest tournament start finals --everyone")
    first, second, third = (row["team"] for row in rows[:3])
    shown = run("contest tournament show finals").out
    assert f"(2) {second}  v  (3) {third}" in shown
    assert f"(1) {first}  v  ?" in shown
    for _ in range(2):
        play_round(folder, "finals")
    assert "ada has won." in run("contest tournament show finals").out


def test_show_lists_only_the_leaders_of_a_large_field(run, qualifier, monkeypatch):
    monkeypatch.setattr(tournament, "LEADERS_SHOWN", 2)
    shown = run("contest tournament show qualifier").out
    assert [row["team"] in shown for row in rows_of(run)] == [True, True, False, False, False]
    assert "lists all 5 teams" in shown


def test_seeds_come_only_from_a_finished_tournament(run, capfd):
    run("contest tournament open early --format swiss")
    for source, complaint in (("early", "has not finished"), ("erly", "choose from early")):
        assert complaint in refusal_of(capfd, "contest", "tournament", "open", "finals", "--from", source)


def test_seeds_wait_for_a_tournament_that_was_opened_again(run, qualifier, capfd):
    run("contest tournament open finals --format knockout --from qualifier")
    run(f"contest replay {qualifier[2][0]}")
    assert "has not finished" in refusal_of(capfd, "contest", "tournament", "start", "finals", "--everyone")


@pytest.mark.parametrize("kind", ["swiss", "knockout"])
def test_teams_stay_on_the_ladder_until_the_start(folder, run, kind):
    run(f"contest tournament open cup --format {kind}")
    with folder.store() as store:
        store.decisions.record([CheckIn(tournament="cup", team=team) for team in TEAMS])
        assert not store.contest.progress("cup").contenders
        run("contest tournament start cup")
        assert set(store.contest.progress("cup").contenders) == set(TEAMS)


def test_a_new_result_does_not_have_the_earlier_ones_read_again(folder, run):
    run("contest tournament open cup --format swiss --top 4")
    run("contest tournament start cup --everyone")
    play_round(folder, "cup")
    with folder.store() as store:
        before = store.contest.progress("cup").records
        play_round(folder, "cup")
        store.catch_up()
        after = store.contest.progress("cup").records
        assert after == store.index.of_tournament("cup")
    assert (len(after), list(map(id, after[:4]))) == (8, list(map(id, before)))


def test_a_verdict_says_what_stays_and_a_redraw_pairs_it_again(folder, run, qualifier):
    assert "Round 2 of qualifier is already paired" in run("contest void --round qualifier:1").err
    assert not run(f"contest void {qualifier[2][0]}").err
    run("contest pause")
    assert "Set aside: 8 matches" in run("contest tournament redraw qualifier --round 2").out
    assert not play_round(folder, "qualifier")
    run("contest resume")
    assert len(play_round(folder, "qualifier")) == 4


def test_a_pairing_is_dropped_if_a_decision_came_in_between(folder, run, qualifier):
    run("contest tournament redraw qualifier --round 3")
    with folder.store() as store:
        basis, pairing = store.decisions.state(), store.contest.progress("qualifier").next_pairing()
        store.decisions.record([Pause(type="pause")])
        store.decisions.record_unless_changed(pairing, basis)
        assert store.decisions.state().tournament("qualifier").round == 2


def test_a_bundle_computes_it_again(run, qualifier):
    run(f"contest void {qualifier[0][0]}")
    run("contest bundle contest.zip")
    assert rows_of(run, "contest.zip --verify") == rows_of(run)
    with zipfile.ZipFile("contest.zip") as bundle:
        assert json.loads(bundle.read("bundle.json")) == {"turnyard_bundle": 2}


def test_a_bundle_of_round_robins_keeps_the_first_format(run):
    run("contest tournament open cup --top 3")
    run("contest tournament start cup --everyone")
    run("contest bundle contest.zip")
    with zipfile.ZipFile("contest.zip") as bundle:
        assert json.loads(bundle.read("bundle.json")) == {"turnyard_bundle": 1}
        opening, start = (json.loads(line)["action"] for line in bundle.read("decisions.jsonl").splitlines())
    assert set(opening) == {"type", "tournament", "game", "seats", "rounds", "no_show_s", "invited"}
    assert set(start) == {"type", "tournament", "teams", "schedule"}


def swap_opponents(line):
    if line.get("action", {}).get("round") == 2:
        first, second = line["action"]["tables"]
        first[1], second[1] = second[1], first[1]


def turn_first_round_around(line):
    if line.get("stake", {}).get("fixture", 4) < 4:
        line["outcome"]["rated_ranks"].reverse()


@pytest.mark.parametrize("forge", [swap_opponents, turn_first_round_around])
def test_a_bundle_whose_pairings_do_not_follow_is_noticed(run, qualifier, capfd, forge):
    run("contest bundle contest.zip --no-logs")
    with zipfile.ZipFile("contest.zip") as bundle, zipfile.ZipFile("forged.zip", "w") as forged:
        for name in bundle.namelist():
            lines = [json.loads(line) for line in bundle.read(name).splitlines()]
            for line in lines:
                forge(line)
            forged.writestr(name, "\n".join(map(json.dumps, lines)))
    complaint = "round 2 of qualifier is not paired as the results before it demand"
    assert complaint in refusal_of(capfd, "standings", "forged.zip", "--tournament", "qualifier")
    assert complaint in run("standings forged.zip").err
