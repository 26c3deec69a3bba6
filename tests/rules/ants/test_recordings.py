"""Holds the rules, the classic text and the replay format to games played on the contest's engine."""

import json

from tests.rules.ants.colonies import CLASSIC, described
from tests.support.recordings import each_tape, load_tape, replay_text
from turnyard_protocol.time_control import TimeControl
from turnyard_rules.ants import GAME
from turnyard_rules.ants.chance import Chance
from turnyard_rules.ants.geometry import orient
from turnyard_rules.ants.settings import Settings
from turnyard_rules.dice import Dice
from turnyard_rules.replays import import_dice
from turnyard_rules.turns import Luck, Play, PlayedTurn

FAULTS = {"timeout": "timeout", "crash": "crashed"}


def chance_of(frame, torus):
    noted = frame["chance"]
    draws = {
        name: tuple(tuple(found[0]) for found in noted.get(name, ()))
        for name in ("visible_sets", "food_sets")
    }
    symmetry = []
    for row, col, orientation in noted.get("symmetry", ()):
        down, right = orient(orientation, *noted["symmetry"][0][:2])
        symmetry.append((orientation, (row - down) % torus.rows, (col - right) % torus.cols))
    return Chance(symmetry=tuple(symmetry), hill_ties=tuple(map(tuple, noted.get("hill_ties", ()))), **draws)


def play_of(briefing, received, fault):
    answer = (received or "").encode()
    if received and not fault:
        assert CLASSIC.answer_end(answer) == len(answer)
    orders, malformed = CLASSIC.read(briefing, answer)
    return Play(orders, FAULTS.get(fault) or (malformed and "malformed"))


def state_as_taped(state):
    arena, shown = state.arena, described(state)
    hills = arena.torus.table(arena.hill_squares, arena.hill_seats, state.hills_touched)
    weighs = len(state.ant_squares) + len(state.food) + state.hives @ state.hill_counts
    return {
        "ants": [ant[:3] for ant in shown["ants"]],
        "dead": [ant[:3] for ant in shown["dead"]],
        "food": shown["food"],
        "hills": hills[state.hills_standing].tolist(),
        "hive": shown["hives"],
        "scores": state.scores.tolist(),
        "alive": GAME.in_play(state),
        "waiting": arena.torus.table(state.waiting_squares, state.waiting_amounts).tolist(),
        "food_credit": None if arena.settings.food == "none" else state.food_credit,
        "dominance": list(shown["dominance"].values()) if weighs else None,
    }


@each_tape("ants")
def test_a_tape_is_repeated_exactly(tape_path):
    tape = load_tape(tape_path)
    given, seats = dict(tape["settings"], engine_seed=None), range(tape["players"])
    times = TimeControl(setup_ms=given.pop("loadtime"), turn_ms=given.pop("turntime"))
    settings = Settings(**given)
    state = GAME.opening(settings, GAME.read_map(tape["map"], settings, None))
    briefing, closing = GAME.briefing(state, 0), [None for _ in seats]
    texts = [CLASSIC.greeting(briefing, times).decode() if alive else None for alive in state.alive]

    for turn, frame in enumerate(tape["frames"]):
        assert texts == frame["sent"], f"turn {turn}"
        plays = [play_of(briefing, frame["received"][seat], frame["fault"][seat]) for seat in seats]
        luck = Luck(Dice(0), chance_of(frame, state.arena.torus))
        state = (
            GAME.step(state, plays, luck) if turn else GAME.set_up(state, [p.fault for p in plays], luck)
        ).state
        if frame.get("state"):
            assert state_as_taped(state) == frame["state"], f"turn {turn}"
        outcome = GAME.outcome(state)
        assert (outcome is None) == (frame is not tape["frames"][-1])
        for seat in (seat for seat in seats if texts[seat]):
            view = GAME.view(state, seat)
            plays_on = state.alive[seat] and outcome is None
            texts[seat] = CLASSIC.prompt(briefing, view, turn + 1).decode() if plays_on else None
            closing[seat] = CLASSIC.farewell(briefing, view).decode() or None

    assert closing == tape["closing"]
    assert outcome.model_dump(mode="json", exclude={"rated_ranks"}) == tape["result"]


def turns_of(recording):
    state = GAME.opening(recording.scenario.settings, recording.scenario.map)
    for turn, plays in enumerate(recording.plays):
        luck = Luck(import_dice(), recording.scenario.chance_at(turn))
        step = GAME.step(state, plays, luck) if turn else GAME.set_up(state, [p.fault for p in plays], luck)
        yield PlayedTurn(state, plays, step)
        state = step.state


def comparable(text):
    """Leave out what depends on the host, and sort the lists that have no defined order."""
    replay = json.loads(text)
    data = replay.pop("replaydata")
    unordered = {name: sorted(data[name]) for name in ("hills", "ants", "food")}
    host = dict.fromkeys(("location", "game_id", "loadtime", "turntime", "engine_seed"))
    return replay | data | unordered | host


@each_tape("ants")
def test_a_replay_is_imported_and_written_back_as_it_was(tape_path):
    text = replay_text(tape_path)
    assert GAME.replay_format.recognises(text)
    recording = GAME.replay_format.read(text)
    turns = list(turns_of(recording))
    outcome = GAME.outcome(turns[-1].step.state)

    assert outcome.model_dump(mode="json", exclude={"rated_ranks"}) == load_tape(tape_path)["result"]
    assert not any(any(turn.step.rejected) for turn in turns)
    assert comparable(GAME.replay_format.write(turns, recording.names, outcome)) == comparable(text)
