"""Games played on the contest's engine."""

import pytest

from tests.rules.halite1.boards import LUCK
from tests.rules.halite1.recorded import exported, played_through
from tests.support.recordings import each_tape, load_tape, replay_text
from turnyard_rules.errors import BadInput
from turnyard_rules.halite1 import GAME
from turnyard_rules.halite1.settings import Settings
from turnyard_rules.turns import Play

CLASSIC = GAME.classic["classic"]
FAULTS = {None: None, "timeout": "timeout", "crash": "crashed"}


def play_of(briefing, received, fault):
    orders, malformed = CLASSIC.read(briefing, (received or "").encode())
    return Play(orders, "malformed" if malformed else FAULTS[fault])


def recorded_form(state):
    board = GAME.view(state, 0).classic_text.decode().removesuffix("\n")
    return {"board": board, "alive": list(GAME.in_play(state)), "territory": list(state.territory)}


def check_result(state, tape):
    outcome = GAME.outcome(state).model_dump(mode="json", exclude={"rated_ranks"})
    assert outcome == {key: tape["result"][key] for key in outcome}
    last_alive = [state.turn if turn < 0 else turn - 1 for turn in state.out_on]
    assert last_alive == tape["result"]["last_frame_alive"]


@each_tape("halite1")
def test_the_recorded_answers_lead_to_the_recorded_game(tape_path):
    tape = load_tape(tape_path)
    if tape["players"] == 1:
        with pytest.raises(BadInput, match="2 to 10 players"):
            GAME.read_map(tape["map"], Settings(), None)
        return
    (first, *frames), seats = tape["frames"], range(tape["players"])
    state = GAME.opening(Settings(), GAME.read_map(tape["map"], Settings(), None))
    briefings = [GAME.briefing(state, seat) for seat in seats]
    assert [CLASSIC.greeting(each, GAME.time_control).decode() for each in briefings] == first["sent"]
    state = GAME.set_up(state, [FAULTS[fault] for fault in first["fault"]], LUCK).state
    assert recorded_form(state) == first["state"]
    for frame in frames:
        assert GAME.outcome(state) is None
        sent = [CLASSIC.prompt(briefings[seat], GAME.view(state, seat), state.turn + 1) for seat in seats]
        assert [sent[seat].decode() if state.alive[seat] else None for seat in seats] == frame["sent"]
        state = GAME.step(state, list(map(play_of, briefings, frame["received"], frame["fault"])), LUCK).state
        assert recorded_form(state) == frame["state"]
    closing = [CLASSIC.farewell(briefings[seat], GAME.view(state, seat)) or None for seat in seats]
    assert closing == tape["closing"]
    assert [seat for seat in seats if state.ejected[seat]] == tape["result"]["ejected"]
    check_result(state, tape)


@each_tape("halite1")
def test_the_replay_imports_and_is_written_back_unchanged(tape_path):
    tape, text = load_tape(tape_path), replay_text(tape_path)
    assert GAME.replay_format.recognises(text)
    if tape["players"] == 1:
        with pytest.raises(BadInput, match="solo game"):
            GAME.replay_format.read(text)
        return
    recording = GAME.replay_format.read(text)
    assert recording.scenario.settings == Settings()
    turns = played_through(recording)
    assert [recorded_form(turn.step.state) for turn in turns] == [frame["state"] for frame in tape["frames"]]
    check_result(turns[-1].step.state, tape)
    is_unchanged = exported(turns, recording.names) == text  # A diff of megabytes would take minutes.
    assert is_unchanged
