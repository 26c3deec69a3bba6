"""Milestones on a real server, whose runner is a stand-in that plays house:greedy for every upload."""

import io
import zipfile
from contextlib import asynccontextmanager
from functools import partial
from itertools import count
from unittest.mock import patch

import httpx
import pytest
import trio

from tests.submissions.puppet_runner import GAME, taking_uploads, until
from tests.submissions.test_scheduling import pause, settle
from tests.support.uploads import write_folder, zip_of
from turnyard_protocol.errors import PeerError
from turnyard_server.contest import actions
from turnyard_server.contest.decisions import Deadline
from turnyard_server.contest.grading import grader, references
from turnyard_server.contest.grading.grades import grade_table
from turnyard_server.contest.grading.settings import MilestoneSettings
from turnyard_server.referee.clock import unix_ms
from turnyard_server.referee.new_match import is_grading
from turnyard_server.store.backup import back_up, restore
from turnyard_server.store.files import open_log
from turnyard_server.web.visibility import Spectating

SPECTATOR = "s" * 20


@pytest.fixture
def milestone(tmp_path):
    folder = write_folder(tmp_path / "reference", {"bot.py": "# the lecturer's own"})
    usual = {"name": "First", "opponent": str(folder), "matches": 2, "wins": 1, "draw": 1, "points": 5}
    return lambda **changes: MilestoneSettings(**usual | changes)


@pytest.fixture
def serve(tmp_path):
    @asynccontextmanager
    async def serving(*milestones, data="data", ladder=False, **options):
        server = {"milestones": milestones, "spectating": Spectating(open_board=True, token=SPECTATOR)}
        options |= {} if ladder else {"placement_matches": 1, "matches_per_day": 1}
        with patch.object(grader, "POLL_S", 0.01), patch.object(references, "POLL_S", 0.01):
            async with taking_uploads(tmp_path / data, server=server, **options) as contest:
                yield contest

    return serving


async def graded(contest):
    while not (table := await contest.act(grade_table)).finished:
        await trio.sleep(0.03)
    return table


def played(contest):
    return [record for record in contest.records() if is_grading(record.match)]


def ids_of(grade):
    return [match.match for mark in grade.marks for match in mark.matches]


async def test_every_team_gets_the_same_maps_seats_and_luck_beside_the_ladder(serve, milestone):
    async with serve(milestone(), milestone(name="Second", wins=2, draw=0), ladder=True) as contest:
        await pause(contest)
        await contest.upload("a", "one")
        await contest.upload("b", "two")
        await pause(contest, "resume")
        table = await graded(contest)
        await pause(contest)
        await settle(contest)

        def starts(grade):
            logs = [open_log(next(contest.data.glob(f"logs/{one}*"))) for one in ids_of(grade)[:2]]
            return [(log.created.seed, log.created.map, log.opening.names.index(grade.team)) for log in logs]

        first, second = starts(table.grades[0])
        assert starts(table.grades[1]) == [first, second]
        assert (first[2], second[2]) == (0, 1)
        assert first[0] != second[0]
        assert first[1] != second[1]
        # The two milestones share their matches, which alternate with the ladder's.
        assert [record.stake.counts_for for record in played(contest)] == ["nothing"] * 4
        kinds = [is_grading(record.match) for record in contest.records()[:6]]
        assert 2 <= sum(kinds) <= 4
        rows = await contest.act(lambda store: store.contest.standings(GAME, None, None).rows)
        assert {row.team for row in rows} == {"a", "b"}


async def test_a_superseded_version_is_dropped_and_the_same_files_are_graded_once(serve, milestone):
    async with serve(milestone(matches=3), cores=3) as contest:
        contest.runner.think_s = 0.1
        old = await contest.upload("a", "one")
        await until(lambda: contest.runner.running)
        await pause(contest)
        new = await contest.upload("a", "two")
        contest.runner.think_s = 0
        await pause(contest, "resume")
        (grade,) = (await graded(contest)).grades
        await settle(contest)

        def versions():
            return [one.entrants[one.names.index("a")].version for one in played(contest)]

        assert (grade.version, sorted(map(versions().count, (old.version, new.version)))) == (
            new.version,
            [1, 3],
        )
        await contest.upload("a", "one")
        await graded(contest)
        await contest.submissions.remove("a", GAME, new.version)
        await contest.upload("a", "two")
        await settle(contest)
        assert (await graded(contest)).grades == [grade]
        assert len(versions()) == 6


async def test_a_lost_runner_a_stop_and_a_restore_cost_a_team_nothing(serve, milestone, tmp_path):
    async with serve(milestone(matches=3)) as contest:
        contest.runner.think_s, contest.runner.failing_starts = 600, 1
        version = (await contest.upload("a")).version
        await until(lambda: contest.service.host.matches)
        contest.runner.think_s = 0.1
        contest.runner.lose_jobs()
        await contest.finished(2)
        contest.runner.think_s = 600
        await until(lambda: contest.service.director.grades.of_version("a", version))  # It follows the log.
        await until(lambda: contest.service.host.matches)
        await contest.act(lambda store: back_up(contest.data, store.accounts.database, tmp_path / "b.zip"))
        lost, kept, *_ = played(contest)
        assert any(lost.crashes)
    await trio.to_thread.run_sync(restore, tmp_path / "b.zip", tmp_path / "restored")
    async with serve(milestone(matches=3), data="restored") as contest:
        (grade,) = (await graded(contest)).grades
        assert ids_of(grade)[0] == kept.match
        assert [(one.fault, one.opponent_crashed) for one in grade.marks[0].matches] == [(None, False)] * 3


async def test_an_edit_plays_only_what_it_changes_and_a_void_match_is_played_again(serve, milestone):
    async with serve(milestone()) as contest:
        await contest.upload("a")
        before = ids_of((await graded(contest)).grades[0])
    async with serve(milestone(name="Renamed", matches=3, wins=2, points=7)) as contest:
        (grade,) = (await graded(contest)).grades
        assert ids_of(grade)[:2] == before

        def judge(kind, store):
            store.catch_up()
            actions.judge(store, kind, [actions.find_match(store, before[0])], None)

        await contest.act(partial(judge, "void"))
        again = ids_of((await graded(contest)).grades[0])
        assert (again[0] != before[0], again[1:]) == (True, ids_of(grade)[1:])
        await contest.act(partial(judge, "restore"))
        assert (await graded(contest)).grades == [grade]
    async with serve(milestone(seed=1)) as contest:
        assert set(ids_of((await graded(contest)).grades[0])).isdisjoint(before)


async def test_a_reference_bot_that_cannot_be_built_is_reported_to_the_organiser_alone(
    serve, milestone, tmp_path
):
    folder = write_folder(tmp_path / "bad", {"bot.py": "# broken secret"})
    async with serve(milestone(opponent=str(folder))) as contest, httpx.AsyncClient() as site:
        await contest.upload("a")
        while not (table := await contest.act(grade_table)).failed_builds:
            await trio.sleep(0.02)
        await settle(contest)
        assert (table.failed_builds, table.finished) == ({"First": "built # broken secret"}, False)
        reply = await site.get(contest.service.site_url + "/api/team/grades", auth=("a", "a" * 16))
        assert reply.json()["obstacle"] == "the organiser's bot has not been built"
        assert "secret" not in reply.text


async def test_a_match_that_the_server_cannot_make_is_not_tried_for_ever(serve, milestone):
    async with serve(milestone(matches=1)) as contest:
        with patch("turnyard_server.hosting.host.make_match", side_effect=ValueError) as making:
            await contest.upload("a")
            await until(lambda: contest.service.director.grader.obstacle_for("a") and making.call_count >= 3)
            await trio.sleep(0.2)
        assert making.call_count == 3
        assert (await contest.act(grade_table)).grades[0].status == "grading"


async def test_only_its_own_team_sees_a_grading_match_and_only_as_much_as_the_milestone_shows(
    serve, milestone
):
    shows = ("matches", "output", "results")
    wanted = [milestone(name=f"<i>{show}", show=show, seed=n, matches=1) for n, show in enumerate(shows)]
    async with serve(*wanted) as contest, httpx.AsyncClient(base_url=contest.service.site_url) as site:
        await contest.upload("b", "broken")
        contest.runner.think_s = 0.1
        await contest.upload("a")
        await until(lambda: contest.service.host.matches)
        assert (await site.get("/api/lobby")).json()["running"] == []
        contest.runner.think_s = 0
        matches = ids_of((await graded(contest)).grades[0])
        own, other = ({"auth": (name, name * 16)} for name in "ab")

        async def answers(path, **options):
            return [(await site.get(path.format(match), **options)).status_code for match in matches]

        for path in ("/matches/{}", "/api/matches/{}/log", "/api/matches/{}/frames"):
            assert await answers(path, **own) == [200, 403, 403]
            assert await answers(path, **other) == await answers(path) == [403] * 3
            assert await answers(path, headers={"Authorization": f"Bearer {SPECTATOR}"}) == [200] * 3
        for path in ("/team/matches/{}", "/api/team/matches/{}/stderr"):
            assert await answers(path, **own) == [200, 200, 404]
            assert await answers(path, **other) == [404] * 3
        assert (await site.get(f"/api/team/matches/{matches[0]}/stderr", **own)).text == "output of a\n"
        with pytest.raises(PeerError, match="no seat in such a match"):
            await contest.service.host.catch_up.read(matches[2], GAME, "a", 0)
        pages = [(await site.get(f"/team/matches/{match}", **own)).text for match in matches[:2]]
        assert [("Watch</a>" in page, "Grades</a>" in page) for page in pages] == [
            (True, True),
            (False, True),
        ]
        for query in ("", "?name=a", "?name=house:reference"):
            assert (await site.get("/api/matches" + query)).json() == {"matches": [], "total": 0}
        assert (
            zipfile.ZipFile(io.BytesIO((await site.get("/api/bundle")).content)).read("results.jsonl") == b""
        )

        report = (await site.get("/api/team/grades", **own)).json()
        assert [mark["matches"][0]["id"] for mark in report["marks"]] == [*matches[:2], None]
        page = (await site.get("/team/grades", **own)).text
        assert [page.count(match) for match in matches] == [2, 1, 0]
        assert "&lt;i&gt;output" in page
        assert "/team/grades" in (await site.get("/team", **own)).text
        assert "nothing to grade yet" in (await site.get("/team/grades", **other)).text
        assert (await site.get("/api/team/grades")).status_code == 401


@pytest.mark.slow
async def test_house_bots_fill_a_larger_table_and_have_cores_of_their_own(serve, milestone):
    async with serve(milestone(opponent="house:random", seats=3), cores=3) as contest:
        await contest.upload("a")
        await graded(contest)
        await settle(contest)
        first, second = played(contest)
        assert first.names == ["a", "house:random", "house:random 2"]
        assert second.names == ["house:random", "a", "house:random 2"]
        assert first.ended_at_ms <= second.started_at_ms


async def test_the_frozen_version_counts_even_if_a_later_one_is_active(serve, milestone):
    async with serve(milestone(matches=1)) as contest:
        await pause(contest)
        in_time = await contest.upload("a", "one")
        deadline = Deadline(due_ms=unix_ms() + 1, zone="UTC")
        await trio.sleep(0.01)
        late = await contest.upload("a", "two")
        await contest.act(lambda store: store.decisions.record([deadline]))
        await pause(contest, "resume")
        assert (await graded(contest)).grades[0].version == in_time.version
        extension = Deadline(due_ms=unix_ms() + 600_000, zone="UTC", team="a")
        await contest.act(lambda store: store.decisions.record([extension]))
        table = await graded(contest)
        assert (table.grades[0].version, table.warnings) == (
            late.version,
            ["The deadline has not passed for 1 team."],
        )


async def test_an_earlier_upload_that_no_runner_can_build_holds_up_no_grade(serve, milestone):
    async with serve(milestone(matches=1)) as contest:
        contest.runner.local = False
        await contest.submissions.submit("a", GAME, zip_of({"main.rs": "fn main() {}"}))
        working = await contest.upload("a")
        assert (await graded(contest)).grades[0].version == working.version


async def test_a_frozen_version_whose_build_is_lost_is_built_once_more_and_graded(serve, milestone):
    async with serve(milestone(matches=1)) as contest:
        await pause(contest)
        in_time = await contest.upload("a", "one")
        deadline = Deadline(due_ms=unix_ms() + 1, zone="UTC")
        await trio.sleep(0.01)
        await contest.upload("a", "two")
        await contest.act(lambda store: store.decisions.record([deadline]))
        await settle(contest)
        next((contest.data / "submissions").glob(f"{in_time.version}.*.build.zip")).unlink()
        build, serials = contest.runner.build, count()

        async def build_differently(*arguments):
            return (await build(*arguments))._replace(archive=b"%d" % next(serials))

        contest.runner.build = build_differently
        await pause(contest, "resume")
        assert ((await graded(contest)).grades[0].version, next(serials)) == (in_time.version, 1)


async def test_going_back_from_an_upload_that_no_runner_can_build_resumes_grading(serve, milestone):
    async with serve(milestone(matches=1)) as contest:
        await pause(contest)
        working = await contest.upload("a")
        contest.runner.local = False
        await contest.submissions.submit("a", GAME, zip_of({"main.rs": "fn main() {}"}))
        await pause(contest, "resume")
        await settle(contest)
        await contest.submissions.activate("a", GAME, working.version)
        assert (await graded(contest)).grades[0].version == working.version


async def test_the_export_gives_no_points_while_an_upload_is_on_its_way(serve, milestone):
    async with serve(milestone(matches=1)) as contest:
        await contest.upload("a")
        async with contest.submissions.choosing("a", GAME, unix_ms()):
            assert (await contest.act(grade_table)).as_csv().splitlines()[1] == b"a,building,,,,"
