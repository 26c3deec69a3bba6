"""Which uploads count when they come all at once, or while the server is busy."""

import threading
from base64 import b64encode
from hashlib import sha256
from unittest.mock import Mock, patch

import pytest
import trio

from tests.submissions.puppet_runner import GAME, until, upload_of
from tests.submissions.test_deadline import (
    decide,
    frozen,
    hold_builds,
    in_seconds,
    open_final,
    start_final,
)
from tests.submissions.test_team_site import VERSIONS, begin_upload, status_of, token_of
from tests.support.uploads import write_folder
from turnyard_rules.errors import BadInput
from turnyard_server.contest.deadlines import set_deadline
from turnyard_server.web.client import SiteClient
from turnyard_server.web.submit import submit_bot
from turnyard_server.web.team import uploads


def digest_of(body):
    return f"sha-256=:{b64encode(sha256(body).digest()).decode()}:"


def pending(contest):
    return sum(choice.version is None for choice in contest.submissions.versions.choices())


async def claim(contest, names):
    await contest.act(
        lambda store: [store.accounts.admit(one, token_of(one), closed=False, names_max=999) for one in names]
    )


def nearly_full_disk():
    return patch("shutil.disk_usage", return_value=Mock(free=200 * 2**20))


@pytest.mark.parametrize("count", [40, pytest.param(300, marks=pytest.mark.slow)])
async def test_a_crowd_from_one_address_waits_its_turn_and_is_in_time(serve, wall, count):
    names, streams = [f"t{number}" for number in range(count)], []
    async with serve() as (contest, _):
        await claim(contest, names)
        await decide(contest, set_deadline, in_seconds(60), "UTC")
        hold_builds(contest)
        async with contest.submissions._changing:  # As if a large upload were being unpacked.
            for name in names:
                streams.append(await begin_upload(contest, name, len(body := upload_of(name))))
                await streams[-1].send_all(body)
            await until(lambda: pending(contest) == count)
            wall.ahead_s = 61
        assert [await status_of(stream) for stream in streams] == [200] * count
        standing = await contest.act(frozen)
        assert {team for team, (_, version) in standing.items() if version} == set(names)


async def test_an_upload_that_states_its_hash_counts_from_its_start_and_cannot_be_changed(serve, wall):
    async with serve() as (contest, _):
        await claim(contest, ["ada", "bob", "cy"])
        await decide(contest, set_deadline, in_seconds(60), "UTC")
        early, improved = upload_of("early"), upload_of("later")
        ada, bob = [await begin_upload(contest, one, len(early), digest_of(early)) for one in ("ada", "bob")]
        assert await status_of(await begin_upload(contest, "cy", 9, sha256(early).hexdigest())) == 400
        await until(lambda: pending(contest) == 2)
        wall.ahead_s = 61
        await ada.send_all(early)
        await bob.send_all(improved)
        cy = await begin_upload(contest, "cy", len(early), digest_of(early))
        assert [await status_of(stream) for stream in (ada, bob, cy)] == [200, 400, 403]
        assert (await contest.act(frozen)).keys() == {"ada"}


async def test_an_upload_that_is_held_back_for_minutes_is_late(serve, wall):
    async with serve() as (contest, _):
        await claim(contest, ["ada"])
        await decide(contest, set_deadline, in_seconds(60), "UTC")
        stream = await begin_upload(contest, "ada", len(body := upload_of("a bot")), digest_of(body))
        await stream.send_all(body[:-1])
        await until(lambda: pending(contest))
        wall.ahead_s = 60 + 121
        await stream.send_all(body[-1:])
        assert await status_of(stream) == 403
        assert await contest.act(frozen) == {}


async def test_a_tournament_waits_for_the_second_of_two_uploads(serve, wall):
    async with serve() as (contest, _):
        await contest.upload("bob")
        await claim(contest, ["ada"])
        await open_final(contest)
        await decide(contest, set_deadline, in_seconds(60), "UTC")
        one, two = upload_of("1"), upload_of("2")
        first = await begin_upload(contest, "ada", len(one), digest_of(one))
        await until(lambda: pending(contest) == 1)
        second = await begin_upload(contest, "ada", len(two), digest_of(two))
        await until(lambda: pending(contest) == 2)
        wall.ahead_s = 61
        await first.send_all(one)
        assert await status_of(first) == 200
        await until(lambda: not contest.submissions.queued)
        with pytest.raises(BadInput, match="still to be built for ada;"):
            await start_final(contest)
        await second.send_all(two)
        assert await status_of(second) == 200


async def test_submit_is_in_time_though_the_server_is_slow_to_take_its_bytes(
    serve, wall, tmp_path, monkeypatch
):
    monkeypatch.setenv("TURNYARD_CONFIG_DIR", str(tmp_path / "config"))
    bot, read_body = write_folder(tmp_path / "bot", {"bot.py": "# a bot\n"}), uploads.read_body

    async def read_late(*arguments):
        wall.ahead_s = 61
        await read_body(*arguments)

    monkeypatch.setattr(uploads, "read_body", read_late)
    async with serve() as (contest, _):
        await decide(contest, set_deadline, in_seconds(60), "UTC")
        client = SiteClient(contest.service.site_url)
        sent = await trio.to_thread.run_sync(lambda: submit_bot(client, bot, name="ada", game=GAME))
        assert await contest.act(frozen) == {"ada": ("frozen", sent.version)}


async def test_a_busy_database_and_a_slow_disk_make_no_upload_late_or_too_slow(serve, wall, monkeypatch):
    writing, written, write = threading.Event(), threading.Event(), uploads._Body._write

    def write_slowly(body, piece):
        writing.set()
        written.wait(30)
        write(body, piece)

    monkeypatch.setattr(uploads._Body, "_write", write_slowly)
    monkeypatch.setattr(uploads, "GRACE_S", 0.5)
    async with serve() as (contest, _):
        await claim(contest, ["ada"])
        await decide(contest, set_deadline, in_seconds(60), "UTC")
        async with contest.submissions._recording:
            stream = await begin_upload(contest, "ada", len(body := upload_of("a bot")))
            await stream.send_all(body)
            await until(writing.is_set)
            wall.ahead_s = 61
            await trio.sleep(0.6)
            written.set()
        assert await status_of(stream) == 200


async def test_an_activation_is_not_undone_by_an_upload_that_began_before_it(serve):
    async with serve() as (contest, site), trio.open_nursery() as nursery:
        good = await contest.upload("ada", "good")
        stream = await begin_upload(contest, "ada", len(body := upload_of("regretted")))
        await until(lambda: pending(contest) == 1)
        nursery.start_soon(site.post, f"{VERSIONS}/{good.version}/activate")
        await until(lambda: pending(contest) == 2)
        await stream.send_all(body)
        assert await status_of(stream) == 200
        await until(lambda: not pending(contest) and not contest.submissions.queued)
        assert await contest.act(frozen) == {"ada": ("open", good.version)}


async def test_a_tournament_waits_for_an_activation_that_came_in_time(serve, wall):
    async with serve() as (contest, site):
        first, _, _ = [await contest.upload(*one) for one in (("ada", "1"), ("ada", "2"), ("bob", "3"))]
        await open_final(contest)
        await decide(contest, set_deadline, in_seconds(60), "UTC")
        async with trio.open_nursery() as nursery, contest.submissions._changing:
            nursery.start_soon(site.post, f"{VERSIONS}/{first.version}/activate")
            await until(lambda: pending(contest))
            wall.ahead_s = 61
            with pytest.raises(BadInput, match="still to be built for ada;"):
                await start_final(contest)
        assert (await start_final(contest))["ada"] == first.version


async def test_a_full_disk_stops_an_upload_on_its_way_and_fails_no_build(serve):
    async with serve() as (contest, site):
        await claim(contest, ["ada"])
        released = hold_builds(contest)
        version = (await site.post(VERSIONS, content=upload_of("in time"))).json()["version"]
        with nearly_full_disk():
            stream = await begin_upload(contest, "ada", 2**20)
            await stream.send_all(b"PK")
            assert await status_of(stream) == 422
            await decide(contest, set_deadline, "now")
            released.set()
            await until(lambda: any("nearly full" in line.get("cause", "") for line in contest.logged))
            assert await contest.act(frozen) == {"ada": ("building", version)}
        await until(lambda: not contest.submissions.queued)
        assert await contest.act(frozen) == {"ada": ("frozen", version)}
