"""Real clients on the real host, over a simulated disk, network and clock."""

from collections import Counter
from random import Random

import pytest
import trio

from tests.contest.results import started
from tests.simulation.server import SimulatedServer
from tests.support.matches import quick_plan
from tests.support.players import TimedPlayer
from turnyard_protocol.messages import PrivateRoom
from turnyard_rules.errors import BadInput
from turnyard_rules.match.log import MatchLog
from turnyard_rules.registry import game_names
from turnyard_runtime.remote import Server, play_remote
from turnyard_server.contest.decisions import Ban
from turnyard_server.contest.fixture_queue import Series
from turnyard_server.contest.records import record_of
from turnyard_server.contest.state import ContestState
from turnyard_server.contest.tournaments import Progress
from turnyard_server.hosting.policy import Policy, SeatingPolicy


class Yard:
    def __init__(self, nursery):
        self.nursery, self.ended = nursery, []

    async def open(self, game="planetwars", seats=2, **seating):
        self.plan = quick_plan(game, 2)
        policy = Policy({game: self.plan}, seats, heartbeats=False, seating=SeatingPolicy(**seating))
        self.server = SimulatedServer(self.nursery, policy, Random(0))
        await self.server.start()
        self.host, self.lobby = self.server.host, self.server.host.lobby
        self.scheduler = self.server.scheduler
        self.host.observers.append(lambda match: match.outcome and self.ended.append(match))

    async def play(self, name, matches=1, **options):
        async def dial():
            return self.server.connect().client

        server = Server(dial, name, name[0] * 20, **options)
        for _ in range(matches):
            await play_remote(server, self.plan.game, TimedPlayer(self.nursery, self.plan.game, 0.1))

    async def send(self, names, matches=1, **options):
        for name in names:
            self.nursery.start_soon(lambda name=name: self.play(name, matches, **options))
            await trio.sleep(0.01)

    def start_cup(self, teams, *later, **choices):
        self.scheduler.follow(state := started(teams, *later, game=self.plan.game.name, **choices))
        self.scheduler.fixtures.load([Series(Progress(state.tournament("cup"), [], state).pending)], {})

    def records(self):
        return [record_of(MatchLog(self.server.log_bytes(match.created.match))) for match in self.ended]

    def tables(self, counts_for):
        return [match.names for match in self.ended if match.created.stake.counts_for == counts_for]


@pytest.fixture
async def yard(nursery):
    yield (yard := Yard(nursery))
    yard.server.accounts.database.close()


async def test_the_ladder_mixes_sizes_shuffles_seats_and_logs_versions(autojump_clock, yard):
    await yard.open(more_sizes=(3,), gather_s=2, shuffle=True)
    await yard.send("abc", 99, version="1.0")
    while len(yard.ended) < 24:
        await trio.sleep(1)
    assert {len(names) for names in yard.tables("ladder")} == {2, 3}
    assert len({names for names in yard.tables("ladder") if len(names) == 3}) > 1
    assert {entrant.version for one in yard.records() for entrant in one.entrants} == {"1.0"}


async def test_a_private_room_seats_only_those_with_its_code(autojump_clock, yard):
    await yard.open()
    await yard.send("a", room=PrivateRoom(code="Den", seats=3))
    await yard.send("x")
    await yard.send("y", room=PrivateRoom(code="other"))
    with pytest.raises(BadInput, match="opened for 3 seats"):
        await yard.play("z", room=PrivateRoom(code="den", seats=2))
    await yard.send("bc", room=PrivateRoom(code="den"))
    await trio.sleep(2)
    assert (yard.tables("nothing"), len(yard.ended)) == ([("a", "b", "c")], 1)
    assert b'"den"' not in yard.server.log_bytes(yard.ended[0].created.match).lower()


async def test_a_private_room_has_a_size_that_its_game_takes(autojump_clock, yard, monkeypatch):
    await yard.open()
    monkeypatch.setattr(yard.plan.game, "seat_counts", (3, 5))
    with pytest.raises(BadInput, match="This game is for 3 or 5 seats"):
        await yard.play("z", room=PrivateRoom(code="den", seats=4))
    await yard.send("abc", room=PrivateRoom(code="den"))
    await trio.sleep(2)
    assert yard.tables("nothing") == [("a", "b", "c")]


async def test_the_house_names_are_nobodys_to_claim(autojump_clock, yard):
    await yard.open()
    with pytest.raises(BadInput, match="the server's own"):
        await yard.play("House:greedy")


async def test_a_pause_holds_new_matches_and_the_wait_for_no_shows(autojump_clock, yard):
    await yard.open()
    yard.start_cup("ab", no_show_s=2)
    yard.scheduler.state.paused = True
    await yard.send("axy")
    await trio.sleep(5)
    assert yard.ended == []
    yard.scheduler.follow(ContestState())
    await trio.sleep(1.5)
    assert [match.names for match in yard.ended] == [("x", "y")]


async def test_a_tournament_keeps_its_teams_and_its_maps_until_it_is_over(autojump_clock, yard):
    await yard.open()
    yard.start_cup("abc", rounds=2)
    await yard.send("abcx", 9)
    await trio.sleep(1)
    first = yard.ended[0].created.match
    assert yard.scheduler.fixtures.needs_map_of(first)
    await trio.sleep(8)
    cup = [match for match in yard.ended if match.created.stake.tournament]
    assert sorted(match.created.stake.fixture for match in cup) == list(range(12))
    assert set(Counter(match.names for match in cup).values()) == {2}
    maps = {(match.created.stake.fixture // 6, match.created.map.model_dump_json()) for match in cup}
    assert len(maps) == len({text for _, text in maps}) == 2
    assert len({match.created.seed for match in cup}) == 12
    for team in "abc":
        own = [match.created.stake.counts_for for match in yard.ended if team in match.names]
        assert own[:8] == ["tournament"] * 8
    assert yard.tables("ladder")
    assert not yard.scheduler.fixtures.needs_map_of(first)


@pytest.mark.parametrize("game", game_names())
async def test_a_no_show_loses_once_the_rest_is_played_and_the_wait_is_over(autojump_clock, yard, game):
    await yard.open(game)
    yard.start_cup("abz", no_show_s=3)
    await yard.send("ab", 4)
    await trio.sleep(3)
    assert sorted(yard.tables("tournament")) == [("a", "b"), ("b", "a")]
    await trio.sleep(3)
    walkovers = yard.records()[2:]
    assert len(walkovers) == 4
    for one in walkovers:
        seat = one.names.index("z")
        assert (one.stake.absent, one.placings[seat], one.placings[1 - seat]) == ((seat,), 2, 1)


async def test_a_round_of_walkovers_does_not_use_up_the_next_rounds_wait(autojump_clock, yard):
    await yard.open()
    state = started("az", rounds=2, no_show_s=3)
    fixtures = Progress(state.tournament("cup"), [], state).pending
    await yard.send("a", 4)
    for played in (0, 2):
        yard.scheduler.fixtures.load([Series(fixtures[played : played + 2])], {})
        await trio.sleep(2.5)
        assert len(yard.ended) == played
        await trio.sleep(3)
        assert len(yard.ended) == played + 2


async def test_a_latecomer_still_plays_everything(autojump_clock, yard):
    await yard.open()
    yard.start_cup("abz", no_show_s=5)
    await yard.send("ab", 4)
    await trio.sleep(4)
    await yard.play("z", 4)
    assert [one.stake.absent for one in yard.records()] == [None] * 6


async def test_a_banned_team_is_refused_and_not_waited_for(autojump_clock, yard):
    await yard.open()
    yard.start_cup("az", Ban(type="ban", team="Z"), no_show_s=600)
    with pytest.raises(BadInput, match="banned"):
        await yard.play("z")
    with trio.fail_after(5):
        await yard.play("a", 2)


async def test_maps_are_drawn_from_the_stock_and_stay_secret(autojump_clock, yard):
    stock = tuple(quick_plan("planetwars", 2).map_for(seats, seed) for seed, seats in enumerate([2, 2, 3]))
    await yard.open(maps=stock)
    await yard.send("a", 30)
    await yard.play("b", 30)
    assert {stock.index(match.created.map) for match in yard.ended} == {0, 1}
    assert all(match.created.stake.stock_map for match in yard.ended)
    assert yard.host.uses_stock_maps("planetwars")
