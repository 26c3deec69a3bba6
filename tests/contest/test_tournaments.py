from collections import Counter
from dataclasses import replace
from itertools import combinations
from random import Random

import pytest

from tests.contest.field import interval_coverage, ranks_of
from tests.contest.results import record, started
from turnyard_rules.errors import BadInput
from turnyard_server.contest.decisions import Ban, FrozenVersion, Verdict
from turnyard_server.contest.large_fit import large_fit
from turnyard_server.contest.schedule import draw_schedule, tables_in_round
from turnyard_server.contest.tournaments import Progress
from turnyard_server.strengths import Ranking, fit


def progress_of(records, *actions, **choices):
    state = started("abc", *actions, **choices)
    return Progress(state.tournament("cup"), records, state)


def played_by_name(fixtures, first_number=0):
    """The earlier a name is in the alphabet, the better it does."""
    return [
        record(number, one.names, [1 + sorted(one.names).index(name) for name in one.names], stake=one.stake)
        for number, one in enumerate(fixtures, first_number)
    ]


@pytest.mark.parametrize("teams", [2, 3, 8, 9])
def test_a_round_robin_has_every_pair_once_in_each_round(teams):
    for tables in draw_schedule(teams, 2, 2, Random(0)):
        assert sorted(tuple(sorted(table)) for table in tables) == list(combinations(range(teams), 2))


@pytest.mark.parametrize(("teams", "seats"), [(3, 3), (5, 4), (16, 4), (23, 6), (11, 10)])
def test_larger_tables_are_balanced(teams, seats):
    schedule = draw_schedule(teams, seats, 10, Random(0))
    for tables in schedule:
        assert len(tables) == tables_in_round(teams, seats)
        assert {team for table in tables for team in table} == set(range(teams))
        assert {len(set(table)) for table in tables} == {seats}
    tables = [sorted(table) for tables in schedule for table in tables]
    played = Counter(team for table in tables for team in table)
    met = Counter(pair for table in tables for pair in combinations(table, 2))
    assert max(played.values()) - min(played.values()) <= 1
    assert len(met) == teams * (teams - 1) // 2
    assert max(met.values()) - min(met.values()) <= 3


def test_an_endless_tournament_is_refused():
    with pytest.raises(BadInput, match="take fewer teams or rounds"):
        draw_schedule(400, 2, 1, Random(0))


def test_every_team_has_every_seat_on_every_map():
    fixtures = progress_of([], seats=3, rounds=2).fixtures
    seatings = Counter((one.round, seat, team) for one in fixtures for seat, team in enumerate(one.teams))
    assert list(seatings.values()) == [1] * 18


def test_the_fit_does_not_depend_on_the_order_of_the_matches():
    random = Random(0)
    tables = [tuple(random.sample(range(9), 4)) for _ in range(60)]
    results = [Ranking(n // 2, t, tuple(ranks_of([s / 3 for s in t], random))) for n, t in enumerate(tables)]
    assert fit(9, results) == fit(9, random.sample(results, len(results)))


def test_three_wins_in_four_are_191_points():
    strong, weak = fit(2, [Ranking(n, (0, 1), (1, 2) if n % 4 else (2, 1)) for n in range(2000)])
    assert strong.points - weak.points == pytest.approx(191, abs=1)


@pytest.mark.parametrize(("seats", "repeating"), [(2, False), (2, True), (4, False), (4, True)])
def test_intervals_cover_the_truth_even_for_bots_that_repeat_themselves(seats, repeating):
    assert 0.91 <= interval_coverage(seats, repeating=repeating, trials=25) <= 0.99


def test_what_is_left_follows_from_the_results_and_the_decisions():
    records = played_by_name(progress_of([]).pending[:4])
    assert [one.number for one in progress_of(records).pending] == [4, 5]
    verdicts = Verdict(type="void", match=records[0].match), Verdict(type="replay", match=records[1].match)
    pending = progress_of(records, *verdicts).pending
    assert [(one.number, one.repeats) for one in pending] == [(1, records[1].match), (4, None), (5, None)]
    done = progress_of(records + played_by_name(pending, 10), *verdicts)
    assert (done.phase, done.played, [row.team for row in done.standings]) == ("finished", 6, list("abc"))
    assert sum(row.matches for row in done.standings) == 2 * 5


def test_a_banned_team_is_as_if_it_had_not_come():
    records = played_by_name(progress_of([]).pending)
    rows = progress_of(records, Ban(type="ban", team="A")).standings
    assert [(row.rank, row.team, row.matches, row.wins) for row in rows] == [(1, "b", 2, 2), (2, "c", 2, 0)]


def test_a_shared_first_place_is_a_draw():
    first, second = progress_of([]).pending[:2]
    records = [record(0, first.names, [1, 1], stake=first.stake), *played_by_name([second], 1)]
    assert [(row.wins, row.draws) for row in progress_of(records).standings] == [(1, 1), (0, 1)]


def test_a_team_has_no_place_before_its_first_match():
    progress = progress_of(played_by_name(progress_of([]).pending[:1]))
    assert [row.matches for row in progress.standings] == [1, 1]
    assert sorted(progress.matches_to_go.values()) == [3, 3, 4]


@pytest.mark.parametrize("seats", [2, 3])
def test_a_match_knows_its_round(seats):
    fixtures = progress_of([], seats=seats, rounds=3).fixtures
    progress = progress_of(played_by_name(fixtures), seats=seats, rounds=3)
    assert [progress.round_of(one) - 1 for one in progress.records] == [one.round for one in fixtures]


def test_a_no_show_comes_last_whatever_the_game_says():
    stake = progress_of([]).pending[0].stake.model_copy(update={"absent": (0, 3)})
    assert record(0, "abcd", [1, 3, 2, 4], stake=stake).placings == (3, 2, 1, 3)


def test_the_estimate_knows_how_many_matches_can_run_at_once():
    four = started("abcd", rounds=2)
    assert Progress(four.tournament("cup"), [], four).seconds_left(59) == 12 * 60
    assert progress_of([]).seconds_left(59) == 6 * 60


def test_the_estimate_for_uploads_follows_the_pace_of_the_results_but_not_a_pause():
    state = started("abcdef")
    connected = state.tournament("cup")
    frozen = FrozenVersion(team="a", version="v1", source_sha256="0" * 64, build_sha256="0" * 64)
    uploaded = replace(connected, start=connected.start.model_copy(update={"versions": (frozen,)}))
    records = [
        record(number, one.names, [1, 2], stake=one.stake, at_ms=number * 5000 + (number > 7) * 3_600_000)
        for number, one in enumerate(Progress(uploaded, [], state).fixtures[:14])
    ]
    assert Progress(uploaded, records, state).seconds_left_at_its_pace(1) == (30 - 14) * 5
    assert Progress(uploaded, records[:3], state).seconds_left_at_its_pace(1) == 0
    assert Progress(connected, records, state).seconds_left_at_its_pace(1) == 0


def test_a_fixture_counts_once_whatever_the_order_in_which_its_matches_seem_to_have_ended():
    first, *others = played_by_name(progress_of([]).fixtures, 10)
    replay = Verdict(type="replay", match=first.match)
    repeats = played_by_name(progress_of([first, *others], replay).pending * 2)
    progress = progress_of([*repeats, first, *others], replay)
    assert progress.phase == "finished"
    assert progress.standings == progress_of([first, *others]).standings
    again = Verdict(type="replay", match=repeats[0].match)
    assert [one.repeats for one in progress_of([repeats[0], first, *others], replay, again).pending] == [
        again.match
    ]


def test_the_fit_for_large_fields_finds_the_same_strengths():
    random = Random(0)
    tables = [tuple(random.sample(range(30), random.choice([2, 4]))) for _ in range(200)]
    results = [Ranking(n, t, tuple(ranks_of([s / 5 for s in t], random))) for n, t in enumerate(tables)]
    for some in (results, []):
        exact = [one.points for one in fit(31, some)]
        assert [one.points for one in large_fit(31, some)] == pytest.approx(exact, abs=0.11)
