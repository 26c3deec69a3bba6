"""What freezes at the deadline and what a tournament then plays, on a server whose runner is a stand-in."""

import csv
import io
import json
from contextlib import closing
from unittest.mock import patch

import pytest
import trio

from tests.submissions.puppet_runner import GAME, until, upload_of
from tests.submissions.test_team_site import VERSIONS, begin_upload, status_of, text_of, visiting
from tests.support.cli import output_of, refusal_of
from tests.support.uploads import files_in, write_folder
from turnyard_rules.errors import BadInput
from turnyard_rules.registry import load_game
from turnyard_server.contest import actions
from turnyard_server.contest.deadlines import extend_deadline, lift_deadline, lift_extension, set_deadline
from turnyard_server.contest.decisions import Pause
from turnyard_server.contest.freeze import entries, uploads_of
from turnyard_server.contest.store import open_store
from turnyard_server.referee import clock
from turnyard_server.store.accounts import FILE_NAME, MIGRATIONS
from turnyard_server.store.backup import back_up, restore
from turnyard_server.store.database import Database
from turnyard_server.wording import datetime_of

in_thread = trio.to_thread.run_sync
HOUR_S = 3600


def in_seconds(seconds):
    return datetime_of(clock.unix_ms() + seconds * 1000).isoformat()


async def decide(contest, action, *arguments, **options):
    """Do as the organiser, and wait for the server to heed it."""

    def act(store):
        return action(store, *arguments, **options), len(store.decisions.state().decisions)

    result, count = await contest.act(act)
    await until(lambda: len(contest.scheduler.state.decisions) >= count)
    return result


def pause(store, kind="pause"):
    store.decisions.record([Pause(type=kind)])


def frozen(store):
    return {
        one.team: (one.status, one.version) for one in entries(uploads_of(store), store.decisions.state())
    }


async def open_final(contest, *teams, no_show_s=1):
    options = {"seats": 2, "no_show_s": no_show_s, "rounds": 1, "teams": teams}
    await decide(contest, actions.open_tournament, "final", load_game(GAME), **options)


async def start_final(contest, **options):
    await decide(contest, actions.start_tournament, "final", **options)
    return {one.team: one.version for one in contest.scheduler.state.tournament("final").start.versions}


async def final_matches(contest, count=2):
    def played():
        return [record for record in contest.records() if record.stake.tournament == "final"]

    await until(lambda: len(played()) >= count)
    return played()


def versions_in(record):
    return {entrant.name: entrant.version for entrant in record.entrants}


def hold_builds(contest):
    """Return the event that lets them go on."""
    build, released = contest.runner.build, trio.Event()

    async def held(*arguments):
        await released.wait()
        return await build(*arguments)

    contest.runner.build = held
    return released


async def test_after_its_deadline_a_team_can_change_nothing(serve, wall):
    async with serve() as (contest, site):
        first, second = [await contest.upload("ada", text) for text in ("first", "second")]
        await decide(contest, set_deadline, in_seconds(HOUR_S), "Asia/Tokyo")
        assert "59 min left" in await text_of(site, "/team")
        wall.ahead_s = HOUR_S + 120
        for refused in (
            await site.post(VERSIONS, content=upload_of("third")),
            await site.post(f"{VERSIONS}/{first.version}/activate"),
            await site.delete(f"{VERSIONS}/{first.version}"),
        ):
            assert refused.status_code == 403
            assert "Asia/Tokyo (UTC+09:00), 2 min ago" in refused.json()["error"]
        team, page = (await site.get("/api/team")).json(), await text_of(site, "/team")
        assert (team["deadline"]["left_ms"], team["frozen"][0]["version"]) == (0, second.version)
        assert f"Version {second.version} is frozen" in page
        assert second.source_hash in page
        assert not any(offer in page for offer in ("Choose a zip", "Make active", "Delete"))

        await decide(contest, extend_deadline, "ADA", "1h")
        assert "57 min left. Your team's extended deadline" in await text_of(site, "/team")
        assert (await site.post(f"{VERSIONS}/{first.version}/activate")).status_code == 200
        assert await contest.act(frozen) == {"ada": ("open", first.version)}
        await decide(contest, lift_extension, "ada")
        assert await contest.act(frozen) == {"ada": ("frozen", second.version)}
        assert "Your active version came too late" in await text_of(site, "/team")
        await decide(contest, lift_deadline)
        assert (await site.delete(f"{VERSIONS}/{second.version}")).status_code == 200


async def test_an_upload_counts_by_its_last_byte_however_late_it_is_stored_and_built(serve, wall):
    async with serve() as (contest, site):
        before = {name: (await contest.upload(name)).version for name in ("ada", "bob", "cy")}
        await open_final(contest)
        await decide(contest, set_deadline, in_seconds(60), "UTC")
        released, bodies = hold_builds(contest), {"ada": "good", "bob": "broken", "cy": "slow", "di": "first"}
        await contest.act(lambda store: store.accounts.admit("di", "di" * 16, closed=False, names_max=9))
        uploads, versions = {}, contest.submissions.versions
        async with contest.submissions._changing:  # As if another team's large upload were being unpacked.
            for name, text in bodies.items():
                uploads[name] = await begin_upload(contest, name, len(body := upload_of(text)))
                await uploads[name].send_all(body[:-1] if name == "cy" else body)
            await until(lambda: sum(choice.version is None for choice in versions.choices()) == 4)
            wall.ahead_s = 61
            with pytest.raises(BadInput, match="still to be built for ada, bob, cy, di;"):
                await start_final(contest)
        await uploads["cy"].send_all(upload_of("slow")[-1:])
        assert [await status_of(stream) for stream in uploads.values()] == [200, 200, 403, 200]
        assert "came in time" in await text_of(site, "/team")
        with pytest.raises(BadInput, match="still to be built for ada, bob, di;"):
            await start_final(contest)
        released.set()
        await until(lambda: not contest.submissions.queued)
        latest = {name: versions.of_team(name)[0].version for name in ("ada", "di")}
        assert latest["ada"] != before["ada"]
        assert await start_final(contest) == before | latest


async def test_a_past_deadline_freezes_what_each_team_had_then_also_after_a_restore(serve, wall, tmp_path):
    async with serve() as (contest, site):
        first, _ = [await contest.upload("ada", text) for text in ("first", "second")]
        await site.post(f"{VERSIONS}/{first.version}/activate")
        bob, cy = await contest.upload("bob"), await contest.upload("cy")
        wall.ahead_s = HOUR_S
        for name in ("ada", "cy", "di"):
            await contest.upload(name, "late")
        await contest.submissions.remove("cy", GAME, cy.version)
        await decide(contest, set_deadline, in_seconds(-60), "UTC")
        await contest.act(
            lambda store: back_up(contest.data, store.accounts.database, tmp_path / "backup.zip")
        )
    restore(tmp_path / "backup.zip", tmp_path / "restored")
    async with visiting(tmp_path / "restored", matches_per_day=1) as (contest, site):
        await open_final(contest, "ada", "bob", "cy", "di")
        with pytest.raises(BadInput, match="version of cy was deleted"):
            await start_final(contest)
        expected = {"ada": first.version, "bob": bob.version}
        assert await start_final(contest, without=["cy"]) == expected
        assert list(map(versions_in, await final_matches(contest))) == [expected] * 2


async def test_a_clock_that_is_put_back_does_not_reorder_versions(serve, wall):
    async with serve() as (contest, _):
        await contest.upload("ada", "first")
        wall.ahead_s = -HOUR_S
        second = await contest.upload("ada", "second")
        wall.ahead_s = 1
        await decide(contest, set_deadline, "now")
        assert await contest.act(frozen) == {"ada": ("frozen", second.version)}


async def test_a_tournament_waits_for_an_extension_and_seats_no_connected_bot(serve, wall):
    async with serve() as (contest, _):
        await decide(contest, pause)
        expected = {name: (await contest.upload(name)).version for name in ("ada", "bob")}
        for name in ("ada", "cy"):
            contest.nursery.start_soon(contest.connect, name)
        await open_final(contest)
        await until(lambda: "cy" in contest.scheduler.state.tournament("final").checked_in)
        await decide(contest, set_deadline, "now")
        await decide(contest, extend_deadline, "cy", "1h")
        with pytest.raises(BadInput, match=r"extension is still running for cy, until .*, in 59 min"):
            await start_final(contest)
        wall.ahead_s = HOUR_S
        notes = await decide(contest, actions.start_tournament, "final")
        assert notes == ("Left out, with no upload that came before the deadline and passed: cy.",)
        await decide(contest, pause, "resume")
        assert list(map(versions_in, await final_matches(contest))) == [expected] * 2


async def test_a_tournament_and_its_replays_keep_to_the_recorded_versions(serve):
    async with serve() as (contest, site):
        await decide(contest, pause)
        recorded, _ = await contest.upload("ada", "recorded"), await contest.upload("bob")
        await open_final(contest, "ada", "bob")
        expected = await start_final(contest, everyone=True)
        await contest.upload("ada", "better")
        assert "in a tournament" in (await site.delete(f"{VERSIONS}/{recorded.version}")).json()["error"]
        await decide(contest, pause, "resume")
        first, _ = await final_matches(contest)
    (build,) = (contest.data / "submissions").glob(f"{recorded.version}.*.build.zip")
    build.unlink()
    async with serve() as (contest, site):
        await decide(contest, actions.judge, "replay", [first], None)
        played = await final_matches(contest, 3)
        assert [versions_in(record) for record in played] == [expected] * 3
        assert (expected["ada"], played[-1].stake.absent) == (recorded.version, None)
        await decide(contest, actions.cancel_tournament, "final", None)
        assert (await site.delete(f"{VERSIONS}/{recorded.version}")).status_code == 200


async def test_fixtures_that_are_planned_before_the_start_is_heeded_wait_for_it(serve, wall):
    async with serve() as (contest, _):
        expected = {name: (await contest.upload(name)).version for name in ("ada", "bob")}
        wall.ahead_s = HOUR_S
        await contest.upload("ada", "late")
        await open_final(contest)
        await decide(contest, set_deadline, in_seconds(-60), "UTC")
        with patch.object(contest.scheduler, "follow"):
            await contest.act(lambda store: actions.start_tournament(store, "final"))
            contest.scheduler.fixtures.stale = True
            await trio.sleep(0.3)
        assert list(map(versions_in, await final_matches(contest))) == [expected] * 2


async def test_no_other_bot_plays_for_a_version_that_is_lost_or_was_never_recorded(serve):
    async with serve() as (contest, _):
        await decide(contest, pause)
        await contest.upload("ada", "earlier")
        lost, _ = await contest.upload("ada", "lost"), await contest.upload("bob")
        await contest.upload("cy", "broken")
        await open_final(contest, "ada", "bob", "cy")
        assert (await start_final(contest, everyone=True)).keys() == {"ada", "bob"}
        await contest.upload("cy", "too late")
        for path in (contest.data / "submissions").glob(f"{lost.version}.*"):
            path.unlink()
        contest.nursery.start_soon(contest.connect, "ada")
        await decide(contest, pause, "resume")
        played = await final_matches(contest, 6)
    present = {name for one in played for seat, name in enumerate(one.names) if seat not in one.stake.absent}
    assert present == {"bob"}


async def test_an_extension_is_known_only_to_its_team_and_the_organiser(serve, capfd):
    async with serve() as (contest, site):
        await decide(contest, pause)
        for name in ("ada", "Zebras"):
            await contest.upload(name)
        await decide(contest, set_deadline, "2100-03-01 23:59", "Berlin", "end of term")
        await decide(contest, extend_deadline, "zebras", "2100-04-01 12:00", None, "measles")
        listed = await in_thread(output_of, capfd, "contest", "decisions", "--data", contest.data, "--json")
        assert "measles" in listed.out
        await decide(contest, lift_extension, "zebras", "recovered")
        await decide(contest, extend_deadline, "zebras", "2100-04-02 12:00", None, "measles")
        page = await text_of(site, "/decisions")
        assert "Set the deadline for uploads to Monday 1 March 2100, 23:59 Europe/Berlin" in page
        await in_thread(output_of, capfd, "contest", "bundle", contest.data / "b.zip", "--data", contest.data)
        bundled = files_in((contest.data / "b.zip").read_bytes())["decisions.jsonl"].decode()
        assert "end of term" in bundled
        for text in (page, bundled, await text_of(site, "/"), await text_of(site, "/api/team")):
            assert not any(secret in text for secret in ("Zebras", "measles", "recovered", "April"))
        await decide(contest, lift_deadline)
        assert "Lifted the deadline" in await text_of(site, "/decisions")
        assert not contest.scheduler.state.extensions


async def test_the_commands_from_a_deadline_to_the_sources(serve, tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TURNYARD_CONFIG_DIR", str(tmp_path / "config"))
    write_folder(tmp_path / "bot", {"bot.py": "# a bot\n"})

    monkeypatch.setattr("turnyard_server.web.submit.POLL_S", 0.01)

    async def release_soon(builds):
        await until(lambda: contest.submissions.building)
        await trio.sleep(0.2)
        builds.set()

    async def run(*words, check=output_of):
        return await in_thread(check, capfd, "contest", *words, "--data", "data")

    async with serve() as (contest, _):
        submit = "submit", contest.service.site_url, "bot", "--name", "=A/da", "--game", GAME
        assert "--zone" in await run("deadline", "2100-03-01 23:59", check=refusal_of)
        told = await run("deadline", "2100-03-01", "23:59", "--zone", "berlin")
        assert told.out.startswith(
            "The deadline is Monday 1 March 2100, 23:59 Europe/Berlin (UTC+01:00), in "
        )
        await until(lambda: contest.scheduler.state.deadline)
        contest.nursery.start_soon(release_soon, hold_builds(contest))
        told = await in_thread(output_of, capfd, *submit)
        assert "deadline is Monday 1 March 2100" in told.out
        assert told.err.count("being built") <= 1  # Although each answer has less time left.
        assert "after the deadline" in await run("extend", "=a/da", "2099-01-01 12:00", check=refusal_of)
        assert "=A/da has until Wednesday 3 March 2100" in (await run("extend", "=a/da", "2d")).out
        assert json.loads((await run("deadline", "--json")).out)["extensions"][0]["team"] == "=A/da"
        await run("extend", "=a/da", "--lift")
        assert "=A/da uploaded or activated too late" in (await run("deadline", "2020-01-01 00:00")).err
        await decide(contest, set_deadline, "now")
        assert "its bot is frozen" in await in_thread(refusal_of, capfd, *submit)

    own_hash = (await in_thread(output_of, capfd, "hash", "bot")).out.strip()
    assert own_hash in (await run("frozen")).out
    (row,) = csv.DictReader(io.StringIO((await run("frozen", "--csv", "--sources", "all.zip")).out))
    assert (row["team"], row["status"], row["source_sha256"]) == ("'=A/da", "frozen", own_hash)
    assert row["version"] == f"v{own_hash[:12]}"
    packed = files_in((tmp_path / "all.zip").read_bytes())
    assert packed.pop(f"001-_A_da-{GAME}/bot.py") == b"# a bot\n"
    assert packed.keys() == {"versions.csv"}
    next((tmp_path / "data" / "submissions").glob("*.source.zip")).write_bytes(upload_of("changed"))
    refusal = await run("frozen", "--sources", "x.zip", check=refusal_of)
    assert "x.zip lacks the source of =A/da" in refusal
    assert files_in((tmp_path / "x.zip").read_bytes()).keys() == {"000-MISSING.txt", "versions.csv"}


def test_versions_from_before_choices_were_dated_can_be_frozen(tmp_path):
    earlier = MIGRATIONS[: next(n for n, script in enumerate(MIGRATIONS) if "TABLE choices" in script)]
    with closing(Database(tmp_path / FILE_NAME, earlier)) as database, database.transaction() as sql:
        sql.executemany(
            "INSERT INTO versions (team, game, version, name, submitted_ms, size, requested, built) "
            "VALUES ('ada', 'ants', ?, 'ada', 1, 1, ?, ?)",
            [("chosen", 2, "yes"), ("older", 1, "yes"), ("failed", 3, "no")],
        )
    with open_store(tmp_path, print, indexed=False) as store:
        uploads = uploads_of(store)
        (tmp_path / "submissions").mkdir()
        uploads.source_path(uploads.get("ada", "ants", "chosen")).write_bytes(upload_of("a bot"))
        set_deadline(store, "now")
        assert frozen(store) == {"ada": ("frozen", "chosen")}
