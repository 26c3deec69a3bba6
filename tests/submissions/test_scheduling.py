"""Which matches uploaded bots get, and what becomes of those whose runner fails."""

import json
import os
import signal
from collections import Counter
from functools import partial
from random import Random
from unittest.mock import Mock, patch

import pytest
import trio

from tests.submissions.puppet_runner import GAME, PuppetRunner, taking_uploads, until, upload_of
from tests.support.cli import match_processes_of
from tests.support.players import TimedPlayer
from turnyard_protocol.errors import Code, PeerError
from turnyard_protocol.limits import Limits
from turnyard_protocol.messages import Answer, Note
from turnyard_protocol.model import to_json
from turnyard_rules.errors import BadInput, Refused
from turnyard_rules.registry import load_game
from turnyard_runtime.remote import Server, play_remote
from turnyard_server.contest import actions
from turnyard_server.contest.decisions import Pause
from turnyard_server.contest.fixture_queue import Series
from turnyard_server.contest.history import RatingEntry
from turnyard_server.contest.matchmaking import Matchmaker
from turnyard_server.hosting.hosted_match import LocalPool
from turnyard_server.hosting.seats import RUNNER_SESSION
from turnyard_server.store.backup import back_up, restore
from turnyard_server.store.files import open_log
from turnyard_server.submissions.runner_pool import RunnerPool

ONLY_PLACEMENT = {"placement_matches": 1, "matches_per_day": 1}  # The ladder stops after one match.


@pytest.fixture
def serve(tmp_path):
    return partial(taking_uploads, tmp_path / "data")


async def pause(contest, kind="pause"):
    await contest.act(lambda store: store.decisions.record([Pause(type=kind)]))
    await until(lambda: contest.scheduler.paused == (kind == "pause"))


async def settle(contest):
    """Give the server time to start any match that it is going to."""
    await trio.sleep(0.3)
    await until(lambda: not contest.service.host.matches and not contest.runner.running)
    await contest.service.director.await_index()


async def test_uploads_are_rated_under_their_versions_and_their_output_is_kept(serve):
    async with serve() as contest:
        versions = {name: (await contest.upload(name, name)).version for name in "ab"}
        first, *_ = await contest.finished(3)
        assert {entrant.name: entrant.version for entrant in first.entrants} == versions
        assert (first.stake.counts_for, first.misses, first.crashes) == ("ladder", (0, 0), (0, 0))
        path = contest.submissions.output_path(first.match, first.names.index("b"))
        assert path.read_text() == "output of b\n"
        rows = await contest.act(lambda store: store.contest.standings(GAME, None, None).rows)
        assert {row.team: row.version for row in rows} == versions


async def test_a_failed_build_leaves_the_old_version_playing_and_a_team_can_go_back(serve):
    async with serve() as contest:
        first, second = await contest.upload("a", "one"), await contest.upload("a", "two")
        failed = await contest.upload("a", "broken")
        assert (failed.status, contest.submissions.versions.log_of(failed)) == ("failed", "built # broken\n")
        assert contest.submissions.active[GAME]["a"].version == second.version
        with pytest.raises(BadInput, match="has not passed its trial"):
            await contest.submissions.activate("a", GAME, failed.version)
        await contest.submissions.activate("a", GAME, first.version)
        assert [one.status for one in contest.submissions.versions.of_team("A")] == [
            "failed",
            "ready",
            "active",
        ]
        await contest.upload("b")
        (record, *_) = await contest.finished(1)
        assert record.entrants[record.names.index("a")].version == first.version
        assert (await contest.upload("a", "two"))[:4] == second[:4]  # The same files are the same version.
        assert contest.submissions.active[GAME]["a"].version == second.version


async def test_a_new_version_gets_its_placement_matches_first_and_then_all_take_turns(serve):
    async with serve(placement_matches=3) as contest:
        for name in "abcdefgh":
            await contest.upload(name)
        await contest.finished(40)
        await pause(contest)
        await settle(contest)
        before = contest.records()
        assert min(Counter(name for record in before[-16:] for name in record.names).values()) >= 2
        assert len({name for record in before[-8:] for name in record.names}) == 8
        await contest.upload("c", "better")
        assert contest.scheduler.place_on_ladder(GAME, "c") == 1
        await pause(contest, "resume")
        after = (await contest.finished(len(before) + 9))[len(before) :]
        assert ["c" in record.names for record in after[:3]] == [True] * 3
        assert not all("c" in record.names for record in after[3:])


async def test_each_bot_has_a_core_of_its_own_and_a_small_runner_still_plays(serve):
    async with serve(cores=5) as contest:
        contest.runner.think_s = 600
        for name in "abcdef":
            await contest.upload(name)
        await until(lambda: len(contest.runner.running) == 2)
        await trio.sleep(0.2)
        cores = [core for job in contest.runner.jobs for (core,) in job.cores]
        assert len(cores) == len(set(cores)) == 4
        assert not any("fewer cores" in event["event"] for event in contest.logged)
    async with serve(seats=4, cores=2) as contest:
        await until(lambda: any(len(record.names) == 4 for record in contest.records()))
        assert sum("fewer cores" in event["event"] for event in contest.logged) == 1


async def test_a_build_waits_for_a_core_and_then_goes_before_the_next_match(serve):
    async with serve() as contest:
        contest.runner.think_s = 0.2
        await contest.upload("a")
        await contest.upload("b")
        await until(lambda: contest.runner.running)
        await contest.upload("c")
        events = [
            event["event"] for event in contest.logged if event["event"].startswith(("match", "version b"))
        ]
        assert events[2:5] == ["match started", "match ended", "version built"]


async def test_remote_bots_meet_uploads_and_stand_in_for_their_own(serve):
    async with serve() as contest:
        await contest.upload("a")
        await contest.upload("b")
        for name in ("r", "a"):
            result = await contest.connect(name)
            await until(partial(contest.service.director.index.record, result.match))
            record = contest.service.director.index.record(result.match)
            assert sorted(entrant.version == "remote" for entrant in record.entrants) == [False, True]
            assert len(set(record.names)) == 2


async def test_a_lone_upload_is_placed_against_house_bots(serve):
    async with serve(fill=True, placement_matches=1) as contest:
        await contest.upload("a")
        await contest.finished(1)
        await settle(contest)
        assert [record.names for record in contest.records()] == [["a", "house:random"]]


async def test_a_tournament_of_uploads_and_a_remote_bot_is_played_through_a_lost_runner(serve):
    async with serve(**ONLY_PLACEMENT) as contest:
        for name in "abc":
            await contest.upload(name)
        await contest.finished(1)

        async def keep_connecting():
            while True:
                await contest.connect("r")

        contest.nursery.start_soon(keep_connecting)
        await contest.act(
            partial(
                actions.open_tournament, name="final", game=load_game(GAME), seats=2, no_show_s=60, rounds=1
            )
        )
        await until(
            lambda: len(getattr(contest.scheduler.state.tournaments.get("final"), "checked_in", ())) == 4
        )
        contest.runner.think_s, contest.runner.failing_starts = 0.3, 1
        await contest.act(partial(actions.start_tournament, name="final"))
        await until(lambda: contest.service.host.matches)
        contest.runner.think_s = 0
        contest.runner.lose_jobs()
        while (progress := await contest.act(lambda store: store.contest.progress("final"))).pending:
            await trio.sleep(0.1)
        void = contest.scheduler.state.replayed
        counted = [record for record in progress.records if record.match not in void]
        assert void
        assert sorted(record.stake.fixture for record in counted) == list(range(12))
        assert not any(sum(record.crashes + record.misses) or record.stake.absent for record in counted)


async def start_a_slow_match(contest):
    contest.runner.think_s = 600
    await contest.upload("a")
    await contest.upload("b")
    await until(lambda: any(event["event"] == "match started" for event in contest.logged))
    return next(iter(contest.service.host.matches))


async def check_played_again(contest, lost):
    await until(partial(contest.service.director.index.repeat_of, lost))
    await settle(contest)
    assert contest.scheduler.state.void == {lost}
    (repeat,) = [record.match for record in contest.records() if record.stake.repeats]
    first, again = (open_log(contest.data / "logs" / f"{one}.jsonl.zst").created for one in (lost, repeat))
    assert (to_json(again.map), again.entrants) == (to_json(first.map), first.entrants)
    rows = await contest.act(lambda store: store.contest.standings(GAME, None, None).rows)
    assert [row.crashes for row in rows] == [0, 0]


async def test_the_match_of_a_lost_runner_is_void_and_played_again(serve):
    async with serve(**ONLY_PLACEMENT) as contest:
        lost = await start_a_slow_match(contest)
        contest.runner.think_s = 0
        contest.runner.lose_jobs()
        await check_played_again(contest, lost)


@pytest.mark.slow
async def test_so_is_a_match_whose_process_dies(serve):
    async with serve(server={"processes": 2}, **ONLY_PLACEMENT) as contest:
        lost = await start_a_slow_match(contest)
        await until(lambda: not any(seat.link for seat in contest.service.host.matches[lost].seats))
        contest.runner.think_s = 0
        for pid in match_processes_of(os.getpid()):
            os.kill(pid, signal.SIGKILL)
        await check_played_again(contest, lost)


@pytest.mark.parametrize("uploads_off_meanwhile", [False, True])
async def test_so_is_a_match_that_a_restart_finds_running(serve, uploads_off_meanwhile):
    async with serve(**ONLY_PLACEMENT) as contest:
        lost = await start_a_slow_match(contest)
    if uploads_off_meanwhile:
        async with serve(enabled=False) as contest:
            await contest.finished(1)
            await until(lambda: contest.scheduler.state.void == {lost})
    async with serve(**ONLY_PLACEMENT) as contest:
        await check_played_again(contest, lost)


async def test_a_runner_that_cannot_start_rests_while_another_plays(serve):
    async with serve() as contest:
        contest.runner.failing_starts = 1000
        await contest.upload("a")
        await contest.upload("b")
        await until(lambda: contest.submissions.runners.states()[0].trouble == "it has no disk")
        assert not contest.records()
        contest.submissions.runners.add(PuppetRunner("second"))
        assert not any(any(record.crashes) for record in await contest.finished(3))
        assert not contest.scheduler.state.void


async def test_a_bot_cannot_void_its_match_by_being_thrown_out(serve, monkeypatch):
    async def answer_at_length(player, answer):
        notes = (Note(text="x" * 200),) * 400
        player.listener.answered(Answer(**{**dict(answer), "notes": notes}), trio.current_time())

    monkeypatch.setattr(TimedPlayer, "_answer_later", answer_at_length)
    async with serve(limits=Limits(line_bytes=4096), **ONLY_PLACEMENT) as contest:
        await contest.upload("a")
        await contest.upload("b")
        (record,) = await contest.finished(1)
        await settle(contest)
        assert (record.crashes, contest.scheduler.state.void) == ((1, 1), set())


async def test_nor_by_falling_silent_again_and_again(serve):
    async with serve(**ONLY_PLACEMENT) as contest:
        await start_a_slow_match(contest)
        host, silenced = contest.service.host, []
        for _ in range(3):
            await until(lambda: host.matches.keys() - silenced)
            (match,) = host.matches.keys() - silenced
            silenced.append(match)
            seats = {seat.team: seat for seat in host.matches[match].seats}
            await until(lambda: seats["b"].due)  # noqa: B023
            seats["a"].link.close(PeerError(Code.TOO_SLOW, "Nothing was heard"))
        seats["b"].give_up("the test cannot wait for it")
        last = (await contest.finished(3))[-1]
        await settle(contest)
        assert contest.scheduler.state.void == set(silenced[:2])
        assert last.crashes[last.names.index("a")] == 1


async def test_a_teams_many_uploads_hold_up_no_other(serve):
    async with serve() as contest:
        contest.submissions.runners.remove(contest.runner)
        for name, text in ("a1", "a2", "a3", "b1"):
            await contest.submissions.submit(name, GAME, upload_of(text))
        contest.submissions.runners.add(contest.runner)
        await until(lambda: not contest.submissions.queued)
        assert [one["name"] for one in contest.logged if one["event"] == "version built"] == list("abaa")


async def test_a_failed_build_stops_only_builds_and_jobs_that_fail_together_count_once(autojump_clock):
    (pool := RunnerPool(1)).add(PuppetRunner(cores=8))
    pool.release(pool.reserve_build(None), "it was killed")
    assert pool.reserve_build(None) is None
    for rest_s in (2, 4):
        for reservation in [pool.reserve_match([None, None]) for _ in range(4)]:
            pool.release(reservation, "the network failed")
        await trio.sleep(rest_s - 0.1)
        assert not pool.has_room(2)
        await trio.sleep(0.2)
        assert pool.has_room(2)


async def test_a_teams_waiting_challenges_are_bounded(serve):
    async with serve(challenges_per_hour=2) as contest:
        versions = contest.submissions.versions
        versions.challenge("b", GAME, "first")
        for hours, opponent in enumerate("wxyz"):
            with patch("turnyard_server.submissions.versions.unix_ms", return_value=hours * 4_000_000):
                versions.challenge("a", GAME, opponent)
        assert [one.opponent for one in versions.owed_challenges()] == ["first", "y", "z"]


async def test_uploads_do_not_take_the_last_of_the_disk(serve):
    async with serve() as contest:
        with (
            patch("shutil.disk_usage", return_value=Mock(free=200 * 2**20)),
            pytest.raises(Refused, match="disk is nearly full"),
        ):
            await contest.submissions.submit("a", GAME, upload_of("a bot"))


async def test_a_seats_token_opens_nothing_else_and_a_team_cannot_take_its_uploads_seat(serve):
    async with serve(**ONLY_PLACEMENT) as contest:
        await start_a_slow_match(contest)
        (match,), ticket, game = (
            contest.service.host.matches,
            contest.runner.jobs[0].tickets[0],
            load_game(GAME),
        )
        server = Server(contest.service.bots.dial, ticket.name, ticket.token)
        with pytest.raises(Refused, match="is taken"):
            await play_remote(server, game, TimedPlayer(contest.nursery, game))
        for claim, code in (
            ({"session": RUNNER_SESSION}, b"invalid"),
            ({"resume": {"match": match, "turn": 0}}, b"busy"),
        ):
            hello = {"type": "hello", "protocol": 1, "name": "a", "game": GAME, "token": "a" * 16, **claim}
            async with await contest.service.bots.dial() as stream:
                await stream.send_all(json.dumps(hello).encode() + b"\n")
                assert b'"code":"%s"' % code in b"".join([part async for part in stream])
        assert not contest.scheduler.state.void


async def test_challenges_are_unrated_limited_and_owed_across_a_restart(serve):
    async with serve(challenges_per_hour=2, **ONLY_PLACEMENT) as contest:
        await contest.upload("a")
        with pytest.raises(BadInput, match="no other team called 'b'"):
            await contest.submissions.challenge("a", GAME, "b")
        await contest.upload("b")
        await contest.finished(1)
        await settle(contest)
        await pause(contest)
        for opponent in ("B", "house:random"):
            await contest.submissions.challenge("a", GAME, opponent)
        with pytest.raises(Refused, match="2 challenges an hour; try again in 60 min"):
            await contest.submissions.challenge("a", GAME, "b")
    async with serve(**ONLY_PLACEMENT) as contest:
        await pause(contest, "resume")
        await until(lambda: not contest.submissions.challenges)
        await settle(contest)
        unrated = {
            record.match: record.names for record in contest.records() if record.stake.counts_for == "nothing"
        }
        played = contest.submissions.versions.challenges_of("a", 10)
        assert {one.match: [one.challenger, one.opponent] for one in played} == unrated
        assert sorted(unrated.values()) == [["a", "b"], ["a", "house:random"]]


async def test_challenges_and_the_ladder_take_turns(serve):
    async with serve() as contest:
        await pause(contest)
        for name in "ab":
            await contest.upload(name)
        for _ in range(3):
            await contest.submissions.challenge("a", GAME, "b")
        await pause(contest, "resume")
        stakes = [record.stake.counts_for for record in await contest.finished(6)]
        assert stakes[:6] == ["nothing", "ladder"] * 3


async def test_a_team_that_keeps_changing_its_version_does_not_have_the_ladder_to_itself(serve):
    async with serve(placement_matches=2) as contest:
        await pause(contest)
        for name in "abcd":
            await contest.upload(name)
        versions = contest.submissions.active[GAME]
        ratings = {
            team: RatingEntry(1, team, versions[team].version, "", 0, 25, 1, 50, 0, 0, 0) for team in "bcd"
        }
        contest.scheduler.note_ratings(GAME, ratings)
        contest.scheduler.note_ratings = lambda *_: None  # So that "a" stays new for ever.
        with patch.object(Matchmaker, "table_for", autospec=True, side_effect=Matchmaker.table_for) as drawn:
            await pause(contest, "resume")
            await contest.finished(6)
        assert [call.args[1].team == "a" for call in drawn.call_args_list[:6]] == [True, True, False] * 2


async def test_a_tournament_is_not_searched_through_while_the_runners_are_full(serve):
    async with serve() as contest:
        await pause(contest)
        for name in "abcdef":
            await contest.upload(name)
        game = load_game(GAME)
        await contest.act(
            partial(actions.open_tournament, name="f", game=game, seats=2, no_show_s=60, rounds=1)
        )
        await until(lambda: len(getattr(contest.scheduler.state.tournaments.get("f"), "checked_in", ())) == 6)
        await contest.act(partial(actions.start_tournament, name="f"))
        await until(lambda: contest.scheduler.fixtures.teams(GAME))
        contest.runner.think_s = 600
        await pause(contest, "resume")
        await until(lambda: contest.runner.running)
        with patch.object(Series, "take", autospec=True, side_effect=Series.take) as searched:
            assert not list(contest.service.host.lobby.lineups())
        assert searched.call_count == 1


async def test_the_ladder_leaves_room_for_others_on_a_server_that_is_nearly_full(serve, monkeypatch):
    monkeypatch.setattr(LocalPool, "capacity", 10)
    async with serve(cores=40) as contest:
        contest.runner.think_s = 600
        for name in "abcd":
            await contest.upload(name)
        await until(lambda: len(contest.service.host.matches) >= 9)
        await trio.sleep(0.3)
        assert len(contest.service.host.matches) == 9


async def test_the_organisers_caps_and_bans_stop_the_ladder(serve, tmp_path):
    async with serve(matches_per_day=3) as contest:
        for name in "ab":
            await contest.upload(name)
        await contest.finished(3)
        await settle(contest)
        assert len(contest.records()) == 3
        assert contest.scheduler.ladder_obstacle() == "the ladder has played its 3 matches of the day"
        await contest.act(partial(actions.set_ban, kind="ban", team="b", reason=None))
    async with serve() as contest:
        await contest.upload("c")
        assert {name for record in (await contest.finished(6))[3:] for name in record.names} == {"a", "c"}
        await pause(contest)
        await settle(contest)
        played = len(contest.records())
    (tmp_path / "data" / "notes" / "large").write_bytes(bytes(2**20))
    async with serve(logs_mib=1) as contest:
        await pause(contest, "resume")
        await settle(contest)
        assert len(contest.records()) == played
        assert contest.scheduler.ladder_obstacle() == "the logs have reached their limit of 1 MiB"


async def test_uploads_have_a_rate_and_a_quota(serve):
    async with serve(uploads_per_hour=2, team_mib=1) as contest:
        versions = contest.submissions.versions
        for _ in range(2):
            versions.count_upload("a")
        with pytest.raises(Refused, match="2 times an hour"):
            versions.count_upload("A")
        versions.count_upload("b")
        noise = [Random(seed).randbytes(200_000).hex() for seed in range(3)]
        first, _ = [await contest.upload("a", text) for text in noise[:2]]
        with pytest.raises(Refused, match="may take 1 MiB in all"):
            await contest.submissions.submit("a", GAME, upload_of(noise[2]))
        await contest.submissions.remove("a", GAME, first.version)
        assert (await contest.upload("a", noise[2])).status == "active"


async def test_a_backup_holds_the_uploads_and_a_damaged_build_is_made_again(serve, tmp_path):
    async with serve() as contest:
        versions = {name: (await contest.upload(name, name)).version for name in "ab"}
        await contest.finished(1)
        await contest.act(
            lambda store: back_up(contest.data, store.accounts.database, tmp_path / "backup.zip")
        )
    restore(tmp_path / "backup.zip", tmp_path / "new")
    next((tmp_path / "new" / "submissions").glob("*.build.zip")).write_bytes(b"damaged")
    async with taking_uploads(tmp_path / "new") as contest:
        before = len(await contest.act(lambda store: store.logs.match_ids()))
        last = (await contest.finished(before + 1))[-1]
        assert {entrant.name: entrant.version for entrant in last.entrants} == versions
        assert sum(event["event"] == "version built" for event in contest.logged) == 1
