"""A Swiss and a knockout of uploaded bots, on a server whose runner is a stand-in."""

from functools import partial

import pytest
import trio

from tests.submissions.puppet_runner import GAME, taking_uploads, until
from tests.submissions.test_deadline import decide, pause
from turnyard_rules.registry import load_game
from turnyard_server.contest import actions
from turnyard_server.contest.decisions import CheckIn

NO_SHOW_S = 3600


@pytest.fixture
def serve(tmp_path):
    """The ladder stops after one match."""
    return partial(taking_uploads, tmp_path / "data", placement_matches=1, matches_per_day=1)


async def start(contest, name, **options):
    await decide(
        contest, actions.open_tournament, name, load_game(GAME), seats=2, no_show_s=NO_SHOW_S, **options
    )
    return await decide(contest, actions.start_tournament, name, everyone=True)


def progress_of(contest, name):
    return contest.service.director._store.contest.progress(name)


async def no_shows_at_the_end(contest, name):
    await until(lambda: progress_of(contest, name).phase == "finished")
    return {row.team: row.no_shows for row in progress_of(contest, name).standings}


async def ada_and_bob_with_versions_and_cy_without(contest):
    for name, text in ("ada", "a bot"), ("bob", "a bot"), ("cy", "broken"):
        await contest.upload(name, text)
    return "ada", "bob", "cy"


async def test_a_team_without_a_version_holds_up_neither_a_swiss_nor_its_knockout(serve):
    async with serve() as contest:
        teams = await ada_and_bob_with_versions_and_cy_without(contest)
        (note,) = await start(contest, "qualifier", format="swiss", rounds=3, teams=teams)
        assert note.endswith("no upload: cy.")
        assert await no_shows_at_the_end(contest, "qualifier") == {"ada": 0, "bob": 0, "cy": 4}
        await start(contest, "finals", format="knockout", rounds=1, seeded_from="qualifier")
        assert await no_shows_at_the_end(contest, "finals") == {"ada": 0, "bob": 0, "cy": 2}


async def test_a_team_that_checked_in_and_then_left_is_waited_for(serve):
    def check_in(store):
        store.decisions.record([CheckIn(tournament="cup", team="cy")])

    async with serve() as contest:
        await ada_and_bob_with_versions_and_cy_without(contest)
        options = {"seats": 2, "no_show_s": NO_SHOW_S, "format": "swiss", "rounds": 1, "teams": ["ada", "cy"]}
        await decide(contest, actions.open_tournament, "cup", load_game(GAME), **options)
        await decide(contest, check_in)
        assert not await decide(contest, actions.start_tournament, "cup", everyone=True)
        await until(lambda: contest.scheduler.fixtures.teams(GAME) or progress_of(contest, "cup").played)
        await trio.sleep(0.3)
        assert not progress_of(contest, "cup").played
        for _ in range(2):
            await contest.connect("cy")
        assert await no_shows_at_the_end(contest, "cup") == {"ada": 0, "cy": 0}


async def test_a_version_that_is_lost_is_not_waited_for(serve):
    async with serve() as contest:
        await decide(contest, pause)
        lost, _ = await contest.upload("ada", "lost"), await contest.upload("bob")
        await start(contest, "cup", format="knockout", rounds=1, teams=["ada", "bob"])
        for path in (contest.data / "submissions").glob(f"{lost.version}.*"):
            path.unlink()
        await decide(contest, pause, "resume")
        assert await no_shows_at_the_end(contest, "cup") == {"ada": 2, "bob": 0}


async def test_a_team_that_has_connected_is_waited_for_and_also_after_a_restart(serve):
    async with serve() as contest:
        await ada_and_bob_with_versions_and_cy_without(contest)
        await contest.finished(1)
        contest.nursery.start_soon(contest.connect, "cy")
        await until(lambda: "cy" in contest.scheduler.teams_present(GAME))
        await start(contest, "cup", format="swiss", rounds=1, teams=["ada", "cy"])
        await until(lambda: progress_of(contest, "cup").played)
        await trio.sleep(0.3)
    async with serve() as contest:
        await until(lambda: not contest.scheduler.fixtures.loading)
        await trio.sleep(0.3)
        assert progress_of(contest, "cup").played == 1
        await contest.connect("cy")
        assert await no_shows_at_the_end(contest, "cup") == {"ada": 0, "cy": 0}
