import random

import pytest
import trio

from tests.simulation.contest import ContestInProcesses, ContestWorld
from tests.simulation.disk import SimulatedDisk
from tests.simulation.formats import KnockoutWorld, SwissWorld
from tests.simulation.run import SeveralProcesses, TakingTurns, simulate
from tests.support.samples import samples_installed
from turnyard_server.contest import director, swiss
from turnyard_server.contest.fixture_queue import FixtureQueue
from turnyard_server.hosting.processes.worker import MatchWorker
from turnyard_server.referee.clock import FairClock, WallClock


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_a_quick_batch_breaks_no_promise(first):
    happened = {event for seed in range(first, first + 30) for event in simulate(seed)}
    assert {"power cut", "match resumed", "seat rejoined", "seat missed", "match ended"} <= happened


def test_a_game_of_taking_turns_breaks_no_promise():
    with samples_installed():
        happened = {event for seed in range(30) for event in simulate(seed, TakingTurns)}
    assert {"power cut", "match resumed", "seat rejoined", "seat missed", "match ended"} <= happened


@pytest.mark.parametrize("seed", [1266, 3689], ids=["a pause during the first ping", "two pauses in a turn"])
def test_runs_that_once_broke_a_promise(seed):
    assert "match ended" in simulate(seed)


@pytest.mark.parametrize("seed", [3751, 4729])
def test_connections_that_reach_a_process_together_leave_the_seat_with_the_last(seed):
    assert "match ended" in simulate(seed, SeveralProcesses)


def test_a_seed_repeats_its_run():
    assert [simulate(seed) for seed in (3, 4, 5)] == [simulate(seed) for seed in (3, 4, 5)]


@pytest.mark.parametrize(
    ("owner", "method", "sabotage", "finding"),
    [
        (SimulatedDisk, "sync_file", lambda *_: None, "on disk|lost|not a Turnyard log"),
        (SimulatedDisk, "sync_folder", lambda *_: None, "is lost"),
        (FairClock, "run", lambda _: trio.sleep_forever(), "in time|overcharged"),
    ],
    ids=["no sync of files", "no sync of folders", "no refund of pauses"],
)
def test_the_simulation_catches_sabotage(monkeypatch, owner, method, sabotage, finding):
    monkeypatch.setattr(owner, method, sabotage)
    with pytest.raises(AssertionError, match=rf"seed \d+: .*({finding})"):
        [simulate(seed) for seed in range(100)]


def test_several_processes_break_no_promise():
    happened = {event for seed in range(25) for event in simulate(seed, SeveralProcesses)}
    assert {
        "a match process has died",
        "power cut",
        "match resumed",
        "seat rejoined",
        "match ended",
    } <= happened
    assert "a match process has died" in simulate(0, ContestInProcesses)


def test_the_simulation_catches_a_clock_that_runs_while_the_coordinator_pauses(monkeypatch):
    run = MatchWorker.run

    async def run_with_own_ticks(self):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._clock.run)
            await run(self)

    monkeypatch.setattr(MatchWorker, "run", run_with_own_ticks)
    with pytest.raises(AssertionError, match=r"seed \d+: .*(in time|overcharged)"):
        [simulate(seed, SeveralProcesses) for seed in range(100)]


def test_a_few_contests_break_no_promise():
    happened = {event for seed in range(8) for event in simulate(seed, ContestWorld)}
    assert {"restored", "wall clock step", "replay", "match resumed"} <= happened


@pytest.mark.parametrize(
    ("owner", "method", "sabotage", "finding"),
    [
        (SimulatedDisk, "exists", lambda *_: False, "was replaced"),
        (WallClock, "note_end", lambda *_: None, "in another order"),
        (director, "tournament_plan", lambda *given: given[-1], "two settings"),
    ],
    ids=["no look for a sealed log", "a wall clock that goes back", "no settings kept"],
)
def test_the_simulated_contest_catches_sabotage(monkeypatch, owner, method, sabotage, finding):
    monkeypatch.setattr(owner, method, sabotage)
    with pytest.raises(AssertionError, match=rf"seed \d+: .*({finding})"):
        [simulate(seed, ContestWorld) for seed in range(40)]


@pytest.mark.slow
@pytest.mark.parametrize("world", [SwissWorld, KnockoutWorld])
def test_a_swiss_and_a_knockout_break_no_promise(world):
    happened = {event for seed in range(5) for event in simulate(seed, world)}
    assert {"restored", "replay", "match resumed"} <= happened


@pytest.mark.slow
@pytest.mark.parametrize(
    ("owner", "name", "sabotage", "finding"),
    [
        (FixtureQueue, "reserved", lambda *_: set(), "on the ladder"),
        (FixtureQueue, "is_open", FixtureQueue._has_matches, "given away"),
        (FixtureQueue, "between_rounds", False, "never ends"),
        (
            swiss,
            "later_tables",
            lambda order, *_: swiss.first_tables(random.sample(order, 4), 2),
            "not follow",
        ),
    ],
    ids=["no teams held", "no secrecy between rounds", "no pairing after a result", "pairing by chance"],
)
def test_the_simulated_swiss_catches_sabotage(monkeypatch, owner, name, sabotage, finding):
    monkeypatch.setattr(owner, name, sabotage)
    with pytest.raises(AssertionError, match=rf"seed \d+: .*({finding})"):
        [simulate(seed, SwissWorld) for seed in range(12)]
