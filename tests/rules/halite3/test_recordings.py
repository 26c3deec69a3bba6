"""Holds the game to matches recorded on the official engine."""

import json

import pytest

from tests.rules.halite3.seas import CLASSIC, as_play, fold
from tests.support.recordings import each_tape, load_tape, replay_text
from turnyard_rules.compression import expand
from turnyard_rules.errors import BadInput
from turnyard_rules.halite3 import GAME, Settings
from turnyard_rules.replays import Scenario
from turnyard_rules.turns import Play

FAULTS = {"timeout": "timeout", "crash": "crashed"}


def plays_of(frame):
    answers = zip(frame["received"], frame["fault"], strict=True)
    return [
        Play(GAME.idle.orders, FAULTS[fault]) if fault else as_play(line or "") for line, fault in answers
    ]


def in_order(text, seats):
    """Sort the ship and cell lines, which have no defined order."""
    lines, at = text.split("\n"), 1
    for _ in range(seats):
        _, ships, dropoffs, _ = map(int, lines[at].split())
        lines[at + 1 : at + 1 + ships] = sorted(lines[at + 1 : at + 1 + ships])
        at += 1 + ships + dropoffs
    return lines[: at + 1] + sorted(lines[at + 1 :])


def assert_same_state(state, recorded):
    view = state.view
    assert recorded == {
        "banks": list(view.banks),
        "deposited": list(view.deposited),
        "ejected": [status == "ejected" for status in view.status],
        "ships": view.ships.tolist(),
        "dropoffs": view.dropoffs.tolist(),
        "halite": state.grid.tolist(),
    }


@each_tape("halite3")
def test_a_tape_plays_out_exactly(tape_path):
    tape = load_tape(tape_path)
    seats, frames = tape["players"], tape["frames"]
    settings = Settings(**{name.lower(): value for name, value in tape["settings"].items()})
    if not 2 <= seats <= 10:
        with pytest.raises(BadInput, match=r"at (least 2|most 10) "):
            GAME.read_map(tape["map"], settings, None)
        return
    frames[0]["received"] = [None] * seats  # These are names, not orders.
    scenario = Scenario(settings, GAME.read_map(tape["map"], settings, None))
    for match in fold(scenario, lambda match: plays_of(frames[match.turn + 1])):
        frame, before = frames[match.turn], match.played.before
        asked = [seat for seat, receipt in enumerate(match.receipts) if receipt]
        assert asked == [seat for seat, text in enumerate(frame["sent"]) if text]
        if match.turn == 0:
            briefings = [GAME.briefing(before, seat) for seat in asked]
            assert [CLASSIC.greeting(told, GAME.time_control).decode() for told in briefings] == frame["sent"]
        for text in {frame["sent"][seat] for seat in asked if match.turn}:
            ours = CLASSIC.prompt(briefings[0], before.view, match.turn).decode()
            assert in_order(ours, seats) == in_order(text, seats)
        if frame.get("state"):
            assert_same_state(match.state, frame["state"])
    assert match.outcome.model_dump(mode="json", exclude={"rated_ranks"}) == tape["result"]
    assert [CLASSIC.farewell(told, match.state.view) or None for told in briefings] == tape["closing"]


def comparable(text):
    """Drop from a replay what depends on the machine, and sort what has no defined order."""
    replay = json.loads(text)
    del replay["ENGINE_VERSION"], replay["number_of_players"], replay["game_statistics"]["execution_time"]
    for player in replay[
        "players"
    ]:  # Some official maps list halite under a shipyard, which play never sees.
        cell = replay["production_map"]["grid"][player["factory_location"]["y"]][
            player["factory_location"]["x"]
        ]
        replay["game_statistics"]["map_total_halite"] -= cell.pop("energy")
    for player in replay["game_statistics"]["player_statistics"]:
        player["halite_per_dropoff"].sort(key=str)
    for frame in replay["full_frames"]:
        frame["cells"] = sorted(tuple(cell.values()) for cell in frame["cells"] if frame["moves"])
        for event in frame["events"]:
            event.get("ships", []).sort()
        frame["events"].sort(key=str)
    return replay


@each_tape("halite3")
def test_a_replay_imports_and_exports_as_the_engine_wrote_it(tape_path):
    tape, text, replays = load_tape(tape_path), replay_text(tape_path), GAME.replay_format
    assert replays.recognises(text)
    if not 2 <= tape["players"] <= 10:
        with pytest.raises(BadInput, match=f"a {tape['players']}-seat game"):
            replays.read(text)
        return
    recording = replays.read(text)
    history = list(fold(recording.scenario, lambda match: recording.plays[match.turn + 1]))
    outcome = history[-1].outcome
    assert (outcome.model_dump(mode="json", exclude={"rated_ranks"}), recording.outcome) == (
        tape["result"],
        None,
    )
    written = replays.write((match.played for match in history), recording.names, outcome)
    ours, official = comparable(expand(written, 2**28)), comparable(text)
    for key, value in official.items():
        assert ours.pop(key) == value, key
    assert not ours
