"""A whole server on loopback, with commands run against its folder while it plays."""

import io
import json
import re
import sqlite3
import time
import zipfile
from contextlib import asynccontextmanager, closing
from functools import partial
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import urlopen

import pytest
import trio
from structlog.testing import capture_logs

from tests.contest.results import starting
from tests.support.cli import output_of
from tests.support.matches import quick_plan
from tests.support.players import TimedPlayer
from turnyard_rules.errors import BadInput
from turnyard_rules.match.events import Stake
from turnyard_runtime.remote import Server, play_remote
from turnyard_runtime.tasks import open_tasks
from turnyard_server.contest import director
from turnyard_server.contest.decisions import Cancellation, Maps, Opening
from turnyard_server.contest.index import Index
from turnyard_server.hosting import host
from turnyard_server.hosting.policy import Policy, SeatingPolicy
from turnyard_server.service import ServerConfig, running_service
from turnyard_server.store.files import open_log


class Session:
    def __init__(self, service, nursery, game, capfd):
        self.host, self.lobby, self.game = service.host, service.host.lobby, game
        self.director, self.scheduler = service.director, service.director.scheduler
        self.dial = service.bots.dial
        self._service, self._nursery, self._capfd = service, nursery, capfd

    async def play(self, name, matches=1, think_s=0.0, version="v1"):
        server = Server(self.dial, name, name * 8, version=version)
        players = (TimedPlayer(self._nursery, self.game, think_s, "greedy") for _ in range(matches))
        return [await play_remote(server, self.game, player) for player in players]

    def send(self, name, matches=1, think_s=0.0):
        self._nursery.start_soon(self.play, name, matches, think_s)

    async def command(self, *words):
        return (await trio.to_thread.run_sync(partial(output_of, self._capfd, *words))).out

    async def get(self, path):
        def fetch():
            try:
                with urlopen(self._service.site_url + path) as response:
                    return response.status, response.read()
            except HTTPError as error:
                with error:
                    return error.status, error.read()

        return await trio.to_thread.run_sync(fetch)

    async def page(self, path):
        status, body = await self.get(path)
        assert status == 200, body
        return body.decode()

    async def until_shown(self, path, text):
        while text.encode() not in (await self.get(path))[1]:
            await trio.sleep(0.02)

    async def bundle(self):
        with zipfile.ZipFile(io.BytesIO((await self.get("/api/bundle"))[1])) as bundle:
            return {name: bundle.read(name) for name in bundle.namelist()}


async def until(condition):
    while not condition():
        await trio.sleep(0.01)


@pytest.fixture
def serving(folder, capfd, monkeypatch):
    monkeypatch.setattr(director, "POLL_S", 0.02)
    monkeypatch.setattr(host, "SEATING_S", 0.02)

    @asynccontextmanager
    async def serve(game="planetwars", seats=2, turns=2, **seating):
        plan = quick_plan(game, turns).with_time(setup_ms=60_000, turn_ms=60_000)
        policy = Policy({game: plan}, seats, heartbeats=False, seating=SeatingPolicy(**seating))
        with trio.fail_after(120), capture_logs() as logged:
            async with running_service(ServerConfig(folder.data), policy) as service, open_tasks() as nursery:
                session = Session(service, nursery, plan.game, capfd)
                session.logged = logged
                yield session
                nursery.cancel_scope.cancel()

    return serve


def created(folder, match):
    return open_log(folder.data / "logs" / f"{match}.jsonl.zst").created


async def test_pause_ban_and_revoke_reach_the_running_server(serving):
    async with serving() as session:
        await session.command("contest", "pause")
        await until(lambda: session.scheduler.state.paused)

        async def be_sent_away(name, why):
            with pytest.raises(BadInput, match=why):
                await session.play(name)

        async with open_tasks() as unwanted:
            unwanted.start_soon(be_sent_away, "cheat", "banned")
            unwanted.start_soon(be_sent_away, "leak", "revoked")
            session.send("ada")
            await until(lambda: len(session.lobby.waiting) == 3)
            await session.command("contest", "ban", "CHEAT")
            await session.command("teams", "revoke", "leak")
        await session.command("contest", "resume")
        assert (await session.play("bob"))[0].names == ("ada", "bob")
        await until(lambda: all(session.scheduler.rating_of("planetwars", team) for team in ("ada", "bob")))


async def test_a_replay_has_the_same_seats_and_map_and_takes_the_place_of_the_void_match(serving, folder):
    first = folder.play("ada", "bob")
    async with serving() as session:
        await session.command("contest", "replay", first)
        await until(
            lambda: not session.scheduler.fixtures.loading and session.scheduler.fixtures.needs_map_of(first)
        )
        session.send("bob")
        await until(lambda: session.lobby.waiting)
        (again,) = await session.play("ada")
        await session.until_shown("/api/standings", '"matches":1')
    assert again.names == ("ada", "bob")
    assert created(folder, again.match).map == created(folder, first).map
    assert created(folder, again.match).stake.repeats == first
    async with serving() as session:
        await until(lambda: not session.scheduler.fixtures.loading)
        assert not session.scheduler.fixtures.needs_map_of(first)


async def test_a_tournament_from_check_in_through_a_restart_to_its_final_standings(serving, folder):
    async with serving("ants", seats=3) as session:
        await session.command("contest", "tournament", "open", "cup", "--game", "ants", "--rounds", 2)
        session.send("ada")
        async with open_tasks() as playing:
            playing.start_soon(session.play, "bob")
            await session.until_shown("/tournaments/cup", "of 4")
            assert "Checked in: " in await session.command("contest", "tournament", "show", "cup")
            assert "0 of 4" in await session.command("contest", "tournament", "start", "cup")
        await session.until_shown("/tournaments", "1 of 4")
        (first,) = (path.name.partition(".")[0] for path in (folder.data / "logs").iterdir())
        assert (await session.get(f"/api/matches/{first}/log"))[0] == 403
        secret = session.scheduler.state.tournament("cup").opening.maps.seed
        published = await session.bundle()
        assert sorted(published) == ["bundle.json", "decisions.jsonl", "results.jsonl"]
        shown = b"".join(published.values()).decode() + await session.page("/tournaments/cup")
        assert first in shown
        assert secret not in shown
        assert created(folder, first).seed not in shown
    (folder.data / "index.sqlite3").unlink()
    async with serving("ants", seats=3) as session:
        assert session.director.map_comes_again("ants", first, created(folder, first).stake)
        session.send("ada", 3)
        matches = [first, *(result.match for result in await session.play("bob", 3))]
        await session.until_shown("/tournaments/cup", "Final standings")
        assert len(await session.bundle()) == 3 + 4
        second_round = await session.page("/tournaments/cup?round=2")
        assert [match in second_round for match in matches] == [False, False, True, True]
        assert (await session.get("/tournaments/cup?round=3"))[0] == 404
        assert 'href="/tournaments/cup"' in await session.page("/bots/ada")
        table = json.loads(await session.page("/api/standings?tournament=cup"))
    assert [created(folder, match).stake.fixture for match in matches] == [0, 1, 2, 3]
    maps = [created(folder, match).map for match in matches]
    assert maps[0] == maps[1] != maps[2] == maps[3]
    assert [row["matches"] for row in table["standings"]] == [4, 4]


@pytest.mark.parametrize("from_files", [False, True])
async def test_scores_under_fog_are_hidden_while_their_map_may_come_again(serving, folder, from_files):
    game_map = created(folder, folder.play("ada", "bob", game="ants")).map
    async with serving("ants", maps=(game_map,) * from_files) as session:
        await until(lambda: not session.scheduler.fixtures.loading)
        assert (await session.page("/bots/bob")).count(">hidden<") == 2 * from_files
        assert (b'"scores":[]' in (await session.bundle())["results.jsonl"]) == from_files


async def test_scores_under_fog_are_hidden_until_the_server_knows_what_is_owed(serving, folder, monkeypatch):
    plan, may_plan = director.Director._plan, trio.Event()

    async def plan_late(self):
        await may_plan.wait()
        await plan(self)

    monkeypatch.setattr(director.Director, "_plan", plan_late)
    folder.play("ada", "bob", game="ants")
    async with serving("ants") as session:
        await session.until_shown("/bots/bob", "Worst losses")
        assert (await session.page("/bots/bob")).count(">hidden<") == 2
        may_plan.set()
        await until(lambda: not session.scheduler.fixtures.loading)
        assert ">hidden<" not in await session.page("/bots/bob")


async def test_a_fixture_cut_short_by_a_restart_is_resumed_and_not_played_twice(serving, folder):
    with folder.store() as store:
        store.decisions.record(starting(["ada", "bob"]))
    async with serving() as session:
        session.send("ada", think_s={1: 999})
        session.send("bob")
        await until(lambda: any(room.match.turn == 0 for room in session.host.matches.values()))
    async with serving() as session:
        await until(lambda: not session.scheduler.fixtures.loading)
        session.send("ada")
        assert created(folder, (await session.play("bob"))[0].match).stake.fixture == 1
        assert [
            room.match.created.stake.fixture
            for room in session.host.matches.values()
            if not room.match.outcome
        ] == [0]


async def test_house_bots_fill_the_table_and_come_back_after_a_restart(serving, folder):
    filling = {"seats": 3, "turns": 30, "fill_after_s": 0, "fill_with": {"planetwars": ("greedy",)}}
    async with open_tasks() as outliving:
        async with serving(**filling) as session:
            player = TimedPlayer(outliving, session.game, {15: 0.2})
            server = Server(lambda: session.dial(), "ada", "a" * 20)  # Whichever session runs by then.
            outliving.start_soon(play_remote, server, session.game, player)
            await until(lambda: len(player.messages) > 15)
        async with serving(**filling) as session:
            await session.until_shown("/standings", "house:greedy 2")
    assert any(entry["event"] == "match resumed" for entry in session.logged)
    with folder.store() as store:
        (record,) = map(store.index.record, store.index.ids())
    assert record.names == ["ada", "house:greedy", "house:greedy 2"]
    assert (record.outcome.turns, record.misses, record.crashes) == (30, (0, 0, 0), (0, 0, 0))


async def test_a_failing_index_stops_no_match_and_catches_up_later(serving, monkeypatch):
    def fail(*_, **__):
        raise sqlite3.OperationalError("disk I/O error")

    async with serving() as session:
        with monkeypatch.context() as broken:
            for method in ("update", "games"):
                broken.setattr(Index, method, fail)
            session.send("ada", 2)
            await session.play("bob", 2)
            await until(lambda: any("index fails" in entry["event"] for entry in session.logged))
            assert (await session.get("/standings"))[0] == 503
        await session.until_shown("/api/standings", '"matches":2')


async def test_pages_show_names_as_text_and_explain_mistakes(serving, folder):
    names = ["<script>x</script>", "..", "=a/b?c"]
    folder.play(names[0], names[1])
    void = folder.play(names[1], names[2], day=1)
    folder.play(names[2], names[0], day=2)
    async with serving() as session:
        await session.command("contest", "void", void, "--reason", "<img src=x>")
        leaderboard = await session.page("/standings")
        links = re.findall(r'href="(/bots/[^"]+)"', leaderboard)
        assert len(links) == 3
        assert not any(link.startswith("/bots/..?") for link in links)
        pages = [leaderboard, *[await session.page(path) for path in (*links, "/decisions", "/tournaments")]]
        assert not any(markup in page for page in pages for markup in (names[0], "<img src=x", " style="))
        assert "&lt;img src=x&gt;" in pages[4]
        assert "Worst losses" in await session.page("/bots/" + quote(names[2].upper(), safe=""))
        assert "\n1,'=a/b?c," in await session.page("/api/standings?format=csv")
        assert await session.page("/api/standings") + "\n" == await session.command("standings", "--json")
        assert (await session.page("/standings?as_of=2026-03-01")).count('href="/bots/') == 2
        for path in ("/standings?as_of=soon", "/api/standings?game=chess", "/api/standings?format=xml"):
            assert (await session.get(path))[0] == 400
        for path in ("/bots/nobody", "/bots/", "/tournaments/none"):
            assert (await session.get(path))[0] == 404


async def test_an_index_that_is_damaged_under_a_running_server_is_built_again(serving, folder):
    folder.play("ada", "bob")
    async with serving() as session:
        await session.until_shown("/bots/bob", "Worst losses")
        with closing(sqlite3.connect(folder.data / "index.sqlite3")) as sql, sql:
            sql.execute("UPDATE matches SET record = x'00'")
        assert (await session.get("/"))[0] in (200, 503)
        with trio.fail_after(30):
            await session.until_shown("/bots/bob", "Worst losses")


async def test_a_wall_clock_that_is_set_back_changes_no_order(serving, folder, monkeypatch):
    async def play_once(session, version):
        async with open_tasks() as both:
            both.start_soon(partial(session.play, "bob", version=version))
            return (await session.play("ada", version=version))[0]

    async with serving() as session:
        await play_once(session, "v1")
    (folder.data / "index.sqlite3").unlink()
    monkeypatch.setattr("time.time_ns", lambda now_ns=time.time_ns: now_ns() - 3600 * 10**9)
    async with serving() as session:
        await play_once(session, "v2")
        await session.command("contest", "bundle", "contest.zip")
        for source in (folder.data, "contest.zip"):
            rows = json.loads(await session.command("standings", source, "--json"))["standings"]
            assert [row["version"] for row in rows] == ["v2", "v2"]


async def test_a_tournament_keeps_its_settings_over_a_restart(serving, folder):
    with folder.store() as store:
        store.decisions.record(starting(["ada", "bob"]))
    matches = []
    for turns in (2, 3):
        async with serving(turns=turns) as session:
            session.send("ada")
            matches += [created(folder, result.match) for result in await session.play("bob")]
    assert [(match.stake.fixture, match.settings.max_turns) for match in matches] == [(0, 2), (1, 2)]


async def test_a_fixture_whose_log_is_deleted_is_played_again(serving, folder):
    with folder.store() as store:
        store.decisions.record(starting(["ada", "bob"]))

    async def be_dismissed(name):
        with pytest.raises(BadInput, match="log was deleted"):
            await session.play(name, think_s={1: 0.5})

    async with serving() as session:
        async with open_tasks() as playing:
            for name in ("ada", "bob"):
                playing.start_soon(be_dismissed, name)
            await until(lambda: any(room.match.turn == 0 for room in session.host.matches.values()))
            next((folder.data / "logs").iterdir()).unlink()
        await until(lambda: not session.scheduler.fixtures.loading)
        session.send("ada", 2)
        assert {created(folder, result.match).stake.fixture for result in await session.play("bob", 2)} == {
            0,
            1,
        }


async def test_a_map_stays_secret_while_a_resumed_match_is_on_it(serving, folder):
    game_map = created(folder, folder.play("ada", "bob", game="ants")).map
    async with serving("ants", maps=(game_map,)) as session:
        session.send("ada", think_s={1: 999})
        session.send("bob")
        await until(lambda: any(room.match.turn == 0 for room in session.host.matches.values()))
    async with serving("ants") as session:
        await until(lambda: not session.scheduler.fixtures.loading)
        assert (await session.get("/api/matches/m0/log"))[0] == 403
        assert "logs/m0.jsonl.zst" not in await session.bundle()
    next((folder.data / "logs").glob("*.jsonl")).unlink()
    async with serving("ants") as session:
        await until(lambda: not session.scheduler.fixtures.loading)
        assert (await session.get("/api/matches/m0/log"))[0] == 200


async def test_the_maps_of_a_qualifier_stay_secret_until_the_final_on_them_is_over(serving, folder):
    stake = Stake(counts_for="tournament", tournament="heats", fixture=0)
    heat, on_the_ladder = (
        folder.play("ada", "bob", game="ants", stake=stake),
        folder.play("ada", "bob", game="ants"),
    )
    maps = Maps(seed="1", files=("a map",))
    with folder.store() as store:
        for name in ("heats", "final"):
            store.decisions.record(
                [Opening(tournament=name, game="ants", seats=2, rounds=1, no_show_s=9, maps=maps)]
            )
        store.decisions.record([Cancellation(tournament="heats")])
    async with serving("ants") as session:
        await until(lambda: not session.scheduler.fixtures.loading)
        statuses = [(await session.get(f"/api/matches/{match}/log"))[0] for match in (heat, on_the_ladder)]
        assert statuses == [403, 200]
        await session.command("contest", "tournament", "cancel", "final")
        await session.until_shown(f"/api/matches/{heat}", '"turns"')


async def test_the_servers_pauses_are_a_counter(serving):
    async with serving() as session:
        metrics = await session.page("/metrics")
    assert "# TYPE turnyard_stalled_seconds_total counter" in metrics
    assert "\nturnyard_stalled_seconds " in metrics
