from collections import Counter
from dataclasses import replace
from itertools import combinations
from random import Random

import pytest

from tests.contest.paired import Event, by_chance, by_seed, drawn, team
from turnyard_rules.errors import BadInput
from turnyard_server.contest.decisions import Ban, Cancellation, FrozenVersion, Pairing, Redraw, Verdict
from turnyard_server.contest.formats import unfounded_pairings
from turnyard_server.contest.pairing import later_tables
from turnyard_server.contest.swiss import usual_rounds


def upset(fixture):
    return by_seed(fixture)[::-1]


def can_be_paired(teams, met):
    return not teams or any(
        can_be_paired([t for t in teams[1:] if t != other], met)
        for other in teams[1:]
        if other not in met[teams[0]]
    )


def meetings(teams, pairs):
    met = [Counter() for _ in range(teams)]
    for first, second in pairs:
        met[first][second] = met[second][first] = 1
    return met


@pytest.mark.parametrize(("teams", "seats"), [(2, 2), (3, 2), (9, 2), (70, 2), (5, 4), (14, 3), (23, 6)])
def test_every_round_seats_everyone_once_and_byes_go_round(teams, seats):
    progress = Event("swiss", teams, seats).finish(by_chance(teams))
    assert len(progress.swiss_rounds) == usual_rounds(teams)
    for _, tables, byes in progress.swiss_rounds:
        assert sorted([*byes, *(name for table in tables for name in table.teams)]) == list(progress.teams)
        assert len(byes) == teams % seats
    rows = progress.standings
    assert max(row.byes for row in rows) - min(row.byes for row in rows) <= 1
    assert sum(row.points for row in rows) == progress.rounds * teams * seats * (seats - 1) / 2
    assert rows == sorted(rows, key=lambda row: (-row.points, -row.buchholz, row.seed))
    assert progress.played == progress.matches


def test_a_team_that_has_not_played_is_listed_with_its_frozen_version():
    event = Event("swiss", 3)
    tournament = event.progress.tournament
    frozen = FrozenVersion(team=team(3), version="v7", source_sha256="0" * 64, build_sha256="0" * 64)
    uploaded = replace(tournament, start=tournament.start.model_copy(update={"versions": (frozen,)}))
    rows = type(event.progress)(uploaded, [], event.state).standings
    assert {row.team: row.version for row in rows} == {team(1): "", team(2): "", team(3): "v7"}


def test_two_teams_meet_again_only_if_no_pairing_avoids_it():
    random, avoidable = Random(0), Counter()
    for _ in range(300):
        teams = random.choice([4, 6, 8, 10])
        met = meetings(teams, (pair for pair in combinations(range(teams), 2) if random.random() < 0.6))
        tables = later_tables(random.sample(range(teams), teams), 2, met)
        assert sorted(team for table in tables for team in table) == list(range(teams))
        avoided = not any(second in met[first] for first, second in tables)
        assert avoided == can_be_paired(list(range(teams)), met)
        avoidable[avoided] += 1
    assert min(avoidable[True], avoidable[False]) > 30


@pytest.mark.parametrize(("teams", "seats", "rounds"), [(66, 2, 20), (80, 4, 6)])
def test_a_field_too_large_to_search_has_no_rematches(teams, seats, rounds):
    played = Event("swiss", teams, seats, rounds).finish(by_seed).swiss_rounds
    pairs = [pair for one in played for table in one.tables for pair in combinations(sorted(table.teams), 2)]
    assert len(pairs) == len(set(pairs))


def test_a_small_swiss_worked_by_hand():
    progress = Event("swiss", 5, rounds=2).finish(by_seed)
    assert [(pairing.tables, pairing.byes) for pairing, _ in progress.tournament.pairings] == [
        (((0, 2), (1, 3)), (4,)),
        (((0, 1), (4, 2)), (3,)),
    ]
    assert [(row.seed, row.points, row.buchholz, row.byes) for row in progress.standings] == [
        (1, 4, 4, 0),
        (2, 2, 5, 0),
        (3, 2, 5, 0),
        (4, 1, 3, 1),
        (5, 1, 3, 1),
    ]


def test_the_usual_rounds_fit_the_field():
    assert [usual_rounds(teams) for teams in (4, 8, 16, 64, 300, 10_000)] == [3, 5, 6, 9, 14, 10]


def test_a_round_waits_for_every_result_and_every_repeat():
    event = Event("swiss", 4)
    event.decide(event.progress.next_pairing())
    event.play(by_seed, most=3)
    assert event.progress.next_pairing() is None
    event.play(by_seed)
    assert event.progress.next_pairing().round == 2
    event.decide(Verdict(type="replay", match=event.records[0].match))
    assert (event.progress.phase, event.progress.next_pairing()) == ("running", None)


def test_a_late_verdict_changes_points_and_no_pairing():
    event = Event("swiss", 8, rounds=3)
    before = event.finish(by_seed)
    event.decide(*(Verdict(type="replay", match=one.match) for one in before.of_round(1)))
    after = event.finish(upset)
    assert after.tournament.pairings == before.tournament.pairings
    assert [row.points for row in after.standings if row.seed == 1] == [4]
    assert unfounded_pairings(event.decisions, lambda _: event.records) == {}


def test_a_redraw_sets_later_matches_aside_and_uses_no_number_twice():
    event = Event("swiss", 8, rounds=3)
    event.finish(by_seed)
    event.decide(Redraw(tournament="cup", round=2))
    assert (event.progress.played, len(event.progress.set_aside)) == (8, 16)
    assert event.finish(drawn).played == 24
    assert len({one.stake.fixture for one in event.records}) == 40
    assert unfounded_pairings(event.decisions, lambda _: event.records) == {}
    with pytest.raises(BadInput, match="has not been paired"):
        event.decide(Redraw(tournament="cup", round=4))


def test_a_banned_team_is_paired_no_more_and_its_opponents_keep_their_points():
    event = Event("swiss", 4)
    event.play_round(by_seed)
    event.decide(Ban(type="ban", team=team(3)))
    rows = event.progress.standings
    assert [(row.seed, row.points, row.wins) for row in rows] == [(1, 2, 2), (2, 2, 2), (4, 0, 0)]
    assert [one.byes for one in event.finish(by_seed).swiss_rounds] == [[], [team(4)], [team(2)]]


def test_absent_teams_score_nothing_even_against_each_other():
    rows = Event("swiss", 4).finish(drawn, absent={team(1), team(2)}).standings
    assert [(row.seed, row.points, row.no_shows) for row in rows] == [
        (3, 5, 0),
        (4, 5, 0),
        (1, 0, 6),
        (2, 0, 6),
    ]


def test_a_cancelled_swiss_holds_nobody():
    event = Event("swiss", 4)
    event.play_round(by_seed)
    event.decide(Cancellation(tournament="cup"))
    assert (event.progress.contenders, event.progress.next_pairing()) == ([], None)


def test_standings_as_of_a_moment_know_no_later_bye():
    event = Event("swiss", 5)
    event.play_round(by_seed)
    early, moment_ms = event.progress.standings, event.records[-1].ended_at_ms
    assert event.finish(by_seed).until(moment_ms).standings == early


def test_the_estimate_counts_the_rounds_that_are_not_yet_paired():
    event = Event("swiss", 8, rounds=5)
    event.play_round(by_seed)
    assert (event.progress.matches, event.progress.seconds_left(59)) == (40, 8 * 60)


@pytest.mark.parametrize(
    "fields",
    [{"round": 2}, {"tables": ((0, 4),)}, {"tables": ((0, 1), (1, 2))}, {"tables": ((),)}, {"decider": True}],
)
def test_a_pairing_that_does_not_fit_is_refused(fields):
    with pytest.raises(BadInput, match="does not fit"):
        Event("swiss", 4).decide(Pairing(**{"tournament": "cup", "round": 1, "tables": ((0, 1),), **fields}))


def test_a_lost_result_that_comes_out_otherwise_is_noticed_until_a_redraw():
    event = Event("swiss", 8, rounds=2)
    event.finish(by_seed)
    event.records[:2] = []
    event.decide()
    event.finish(upset)
    assert unfounded_pairings(event.decisions, lambda _: event.records) == {"cup": 2}
    event.decide(Redraw(tournament="cup", round=2))
    event.finish(by_seed)
    assert unfounded_pairings(event.decisions, lambda _: event.records) == {}


def test_a_result_of_other_teams_does_not_stand_for_a_fixture():
    event = Event("swiss", 4)
    event.play_round(by_seed)
    event.records[0] = event.records[0].model_copy(update={"entrants": event.records[2].entrants})
    event.decide()
    assert [fixture.number for fixture in event.progress.pending] == [0]


def test_a_match_to_which_nobody_came_is_not_a_draw():
    rows = Event("swiss", 4, rounds=1).finish(drawn, absent=[team(1), team(3)]).standings
    counts = {row.seed: (row.points, row.draws, row.no_shows) for row in rows}
    assert counts == {1: (0, 0, 2), 2: (1, 2, 0), 3: (0, 0, 2), 4: (1, 2, 0)}
