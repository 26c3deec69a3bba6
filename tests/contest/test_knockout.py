from itertools import pairwise

import pytest

from tests.contest.paired import Event, by_chance, by_seed, drawn, team
from turnyard_server.contest.bracket import stages_of
from turnyard_server.contest.decisions import Ban, Redraw, Verdict
from turnyard_server.contest.formats import unfounded_pairings
from turnyard_server.contest.knockout import DECIDERS_MAX


def seeds_of(ties):
    return [tuple(entry.seed for entry in tie.entries) for tie in ties]


@pytest.mark.parametrize("seats", range(2, 11))
def test_any_field_comes_down_to_one_full_table(seats):
    for teams in range(seats, 150):
        left, stages = teams, stages_of(teams, seats)
        for stage in stages:
            assert sorted(slot for table in stage.tables for slot in table) == list(range(stage.byes, left))
            assert all(len(table) == seats > stage.going_through(table) > 0 for table in stage.tables)
            left = stage.survivors
        assert (left, stages[-1].byes) == (1, 0)
        assert not any(stage.byes for stage in stages[1 if seats == 2 else 2 :])


def test_the_whole_bracket_is_known_from_the_start():
    bracket = Event("knockout", 6).progress.bracket
    assert [(one.title, seeds_of(one.ties)) for one in bracket.rounds] == [
        ("Quarter-finals", [(1,), (4, 5), (2,), (3, 6)]),
        ("Semi-finals", [(1, None), (2, None)]),
        ("Final", [(None, None)]),
    ]
    assert [[entry.source for entry in tie.entries] for tie in bracket.rounds[1].ties] == [[0, 1], [2, 3]]
    assert (seeds_of([bracket.third_place]), bracket.champion) == ([(None, None)], None)


@pytest.mark.parametrize(("teams", "seats"), [(2, 2), (3, 2), (13, 2), (8, 3), (7, 4), (16, 4), (20, 6)])
def test_favourites_meet_last_and_the_count_of_matches_is_known(teams, seats):
    event = Event("knockout", teams, seats, rounds=2)
    foreseen, progress = event.progress.matches, event.finish(by_seed)
    assert [(row.rank, row.seed) for row in progress.standings[:seats]] == [
        (n, n) for n in range(1, seats + 1)
    ]
    assert progress.played == foreseen
    assert len({one.map_number for one in progress.fixtures}) == 2 * progress.rounds


@pytest.mark.parametrize(("teams", "seats"), [(5, 2), (16, 2), (27, 2), (10, 3), (11, 4), (13, 5)])
def test_whatever_the_results_those_who_go_through_play_on(teams, seats):
    event = Event("knockout", teams, seats)
    progress = event.finish(by_chance(teams))
    for before, after in pairwise(progress.bracket.rounds):
        through = {(e.team, n) for n, tie in enumerate(before.ties) for e in tie.entries if e.through}
        assert through == {(entry.team, entry.source) for tie in after.ties for entry in tie.entries}
    for tie in (tie for one in progress.bracket.rounds for tie in one.ties if not tie.is_bye):
        best = sorted(tie.entries, key=lambda e: (e.points, e.decider_points, -e.seed), reverse=True)
        assert [entry.through for entry in best] == [n < tie.going_through for n in range(seats)]
    assert [row.team for row in progress.standings if row.rank == 1] == [progress.bracket.champion]
    assert unfounded_pairings(event.decisions, lambda _: event.records) == {}


def test_the_beaten_semi_finalists_play_for_third_place_and_earlier_losers_share_a_rank():
    event = Event("knockout", 8)
    for _ in range(2):
        event.play_round(by_seed)
    assert sorted(event.progress.contenders) == [team(seed) for seed in (1, 2, 3, 4)]
    rows = event.finish(lambda fixture: by_seed(fixture)[::-1]).standings
    assert [(row.rank, row.seed) for row in rows] == [
        (1, 2),
        (2, 1),
        (3, 4),
        (4, 3),
        *((5, n) for n in range(5, 9)),
    ]
    assert [row.reached for row in rows] == [3, 3, 2, 2, 1, 1, 1, 1]


def test_a_level_tie_has_a_few_deciders_on_new_maps_and_then_goes_by_seed():
    progress = Event("knockout", 2).finish(drawn)
    (final,) = progress.bracket.rounds[0].ties
    assert (progress.bracket.champion, final.by_seed) == (team(1), True)
    assert final.entries[0].decider_points == (1,) * DECIDERS_MAX
    assert {one.map_number for one in progress.fixtures} == set(range(1 + DECIDERS_MAX))


def test_absent_teams_get_no_deciders():
    progress = Event("knockout", 2).finish(drawn, absent={team(1), team(2)})
    assert (progress.played, progress.bracket.champion) == (2, team(1))


def test_a_void_tie_is_decided_on_another_map():
    event = Event("knockout", 2)
    event.finish(by_seed)
    event.decide(*(Verdict(type="void", match=one.match) for one in event.records))
    assert event.finish(lambda fixture: by_seed(fixture)[::-1]).bracket.champion == team(2)


def test_a_banned_team_loses_its_tie():
    event = Event("knockout", 4)
    event.play_round(by_seed)
    event.decide(Ban(type="ban", team=team(1)))
    assert [row.seed for row in event.finish(by_seed).standings] == [2, 4, 3]


def test_an_overturned_tie_is_shown_and_only_a_redraw_changes_who_went_through():
    event = Event("knockout", 4)
    event.finish(by_seed)
    event.decide(*(Verdict(type="replay", match=one.match) for one in event.records[:2]))
    bracket = event.finish(lambda fixture: by_seed(fixture)[::-1]).bracket
    assert [tie.overturned for tie in bracket.rounds[0].ties] == [True, False]
    assert (seeds_of(bracket.rounds[1].ties), bracket.champion) == ([(1, 2)], team(1))
    event.decide(Redraw(tournament="cup", round=2))
    bracket = event.finish(by_seed).bracket
    assert (seeds_of(bracket.rounds[1].ties), bracket.champion) == ([(4, 2)], team(2))
    assert not any(tie.overturned for tie in bracket.rounds[0].ties)
    assert unfounded_pairings(event.decisions, lambda _: event.records) == {}


def test_an_earlier_tie_that_is_made_void_is_overturned_and_a_redraw_gives_it_a_decider():
    event = Event("knockout", 4)
    event.finish(by_seed)
    event.decide(*(Verdict(type="void", match=one.match) for one in event.records[:2]))
    tie = event.progress.bracket.rounds[0].ties[0]
    assert (event.progress.phase, tie.overturned, tie.by_seed) == ("finished", True, False)
    event.decide(Redraw(tournament="cup", round=2))
    assert (event.progress.next_pairing().tables, event.progress.next_pairing().decider) == (((0, 3),), True)


def test_a_final_of_banned_teams_has_no_champion():
    event = Event("knockout", 4)
    event.finish(by_seed)
    event.decide(Ban(type="ban", team=team(1)))
    assert event.progress.bracket.champion == team(2)
    event.decide(Ban(type="ban", team=team(2)))
    assert event.progress.bracket.champion is None
