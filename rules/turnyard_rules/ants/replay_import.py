"""Recovers a match from a replay: its start and its luck, and by playing it, its orders and its end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from turnyard_protocol.messages import Fault
from turnyard_protocol.tables import Table
from turnyard_rules.ants.chance import Chance, Places
from turnyard_rules.ants.ending import ANTS_DOMINATE, FOOD_DOMINATES, end_reason, outcome
from turnyard_rules.ants.geometry import STAYED, Torus, unspell
from turnyard_rules.ants.maps import ANTS, ANTS_ON_HILLS, FOOD, HILLS, WATER, Map, paint
from turnyard_rules.ants.replay_file import Ant, Food, Hill, Replay, checking
from turnyard_rules.ants.settings import TURNS_MAX, Settings, settle
from turnyard_rules.ants.state import Ants, Arena, State, Status, opening
from turnyard_rules.ants.turn import play_turn, set_up
from turnyard_rules.errors import BadInput
from turnyard_rules.replays import Recording, Scenario, import_dice
from turnyard_rules.turns import Luck, Play

_FAULTS: dict[str, Fault] = {"timeout": "timeout", "crashed": "crashed", "invalid": "malformed"}


class _Frame(NamedTuple):
    """A turn as the file has it."""

    before: Ants
    """With the moves that they are about to make."""
    living: Ants
    dead: Ants


def scenario_of(replay: Replay) -> Scenario[Chance]:
    data = replay.replaydata
    starters = [ant for ant in data.ants if ant.born == 0]
    is_scenario = _owned_places(starters) != _owned_places(data.hills)
    # A scenario's first food is part of its map; all other food is luck.
    lucky_food = [food for food in data.food if food.born or not is_scenario]
    food_by_turn, births_by_turn = _by_turn(lucky_food), _by_turn(data.ants)
    stored = {name: value for name, value in data if name in Settings.model_fields and value is not None}
    inferred = {
        "food": "symmetric" if lucky_food else "none",
        "scenario": is_scenario,
        "strict": Status.INVALID.word in replay.status,
    }
    with checking():
        settings = settle(Settings.model_validate(stored | inferred), import_dice())
        chance = [
            Chance(placed=food_by_turn[turn], hill_ties=births_by_turn[turn] or None)
            for turn in range(replay.game_length + 1)
        ]
        return Scenario(settings, _map_of(replay, starters if is_scenario else None), chance)


def recording_of(replay: Replay) -> Recording[Chance]:
    scenario, dice = scenario_of(replay), import_dice()
    # The file does not say how long dominance had to last, so at first it ends nothing.
    state = opening(scenario.settings.model_copy(update={"cutoff_turn": TURNS_MAX + 1}), scenario.map)
    torus, all_plays, dominance = state.arena.torus, [], []
    for turn, (frame, food) in enumerate(zip(_frames(replay, torus), _food(replay, torus), strict=True)):
        plays, luck = _plays(replay, turn, frame.before, torus), Luck(dice, scenario.chance[turn])
        if turn == 0:
            state = set_up(state, [play.fault for play in plays], luck).state
        elif reason := end_reason(state):
            raise BadInput(f"the replay goes on after turn {state.turn}, where the rules end it: {reason}")
        else:
            state = play_turn(state, plays, luck).state
        _compare_frame(replay, state, frame, food)
        all_plays.append(plays)
        dominance.append(state.dominant_turns)

    settings = scenario.settings.model_copy(update={"cutoff_turn": _cutoff_turn(replay, dominance)})
    _compare_end(replay, state.but(arena=Arena(settings, scenario.map)))
    names = [name or "" for name in replay.playernames] + [""] * scenario.map.seats
    return Recording(replace(scenario, settings=settings), names[: scenario.map.seats], all_plays)


def _owned_places(things: Sequence[Ant | Hill]) -> list[tuple[int, int, int]]:
    return sorted((thing.row, thing.col, thing.owner) for thing in things)


def _by_turn(things: Sequence[Ant | Food]) -> dict[int, Places]:
    places = defaultdict(list)
    for thing in things:
        places[thing.born].append((thing.row, thing.col))
    return defaultdict(tuple, {turn: tuple(sorted(found)) for turn, found in places.items()})


def _map_of(replay: Replay, scenario_ants: list[Ant] | None) -> Map:
    data = replay.replaydata
    torus = Torus(data.map.rows, data.map.cols)

    def layer(alphabet: str, things: Sequence[tuple[int, int, int]]) -> tuple[str, Table, Table]:
        row, col, owner = np.array(things, np.int64).reshape(-1, 3).T
        return alphabet, torus.square(row, col), owner

    hills = _owned_places(data.hills)
    layers = [(WATER, np.array([letter == WATER for letter in "".join(data.map.data)]), np.array(0))]
    if scenario_ants is not None:
        ants = _owned_places(scenario_ants)
        layers += [
            layer(FOOD, [(food.row, food.col, 0) for food in data.food if food.born == 0]),
            layer(ANTS, ants),
            layer(HILLS, hills),
            layer(ANTS_ON_HILLS, sorted({*ants} & {*hills})),
        ]
    else:
        layers.append(layer(HILLS, hills))
    return Map(seats=data.players, grid=paint(torus.shape, *layers))


def _frames(replay: Replay, torus: Torus) -> Iterator[_Frame]:
    """Walk the file's ants through their lives."""
    lives = sorted(replay.replaydata.ants, key=lambda ant: ant.born)
    row, col, born, end, seats = np.array([ant[:5] for ant in lives], np.int64).reshape(-1, 5).T
    letters = unspell("".join(ant.moves for ant in lives))
    lengths = np.minimum(end, replay.game_length) - born
    turn_zero = lengths.cumsum() - lengths - born - 1  # Add a turn to find an ant's letter for it.
    squares, present = torus.square(row, col), np.empty(0, np.int64)
    for turn in range(replay.game_length + 1):
        moves = letters[turn_zero[present] + turn]
        before = Ants(squares[present], seats[present], moves)
        squares[present] = torus.step(before.squares, moves)
        moved, dying = before._replace(squares=squares[present]), end[present] == turn
        newborn = np.arange(*born.searchsorted([turn, turn + 1]))
        present = np.concatenate((present[~dying], newborn))
        living = moved.pick(~dying).joined(Ants.born(squares[newborn], seats[newborn]))
        yield _Frame(before.in_order(), living, moved.pick(dying).in_order())


def _food(replay: Replay, torus: Torus) -> Iterator[list[int]]:
    """Yield the squares with food after each turn."""
    waiting, present = sorted(replay.replaydata.food, key=lambda food: -food.born), []
    for turn in range(replay.game_length + 1):
        while waiting and waiting[-1].born == turn:
            food = waiting.pop()
            present.append((torus.square(food.row, food.col), food.end))
        present = sorted(item for item in present if item[1] > turn)
        yield [square for square, _ in present]


def _plays(replay: Replay, turn: int, ants: Ants, torus: Torus) -> list[Play]:
    movers = ants.pick(ants.moves != STAYED)
    orders = torus.table(movers.squares, movers.moves)
    return [
        Play(orders[movers.seats == seat], _FAULTS.get(status) if last_turn == turn else None)
        for seat, (status, last_turn) in enumerate(zip(replay.status, replay.playerturns, strict=True))
    ]


def _cutoff_turn(replay: Replay, dominance: list[int]) -> int:
    if replay.replaydata.cutoff in (FOOD_DOMINATES, ANTS_DOMINATE):
        return max(dominance[-1], max(dominance[:-1], default=-1) + 1)
    return max(Settings().cutoff_turn, max(dominance) + 1)


def _compare_frame(replay: Replay, state: State, frame: _Frame, food: list[int]) -> None:
    data, arena, turn = replay.replaydata, state.arena, state.turn
    hills = arena.torus.table(arena.hill_squares, arena.hill_seats)[state.hills_standing]
    # The first item of a history is from before any forfeit at the set-up.
    scores = state.scores if turn else state.scores + state.hill_counts * state.removed
    _compare(
        f"turn {turn}",
        ants=(np.stack(frame.living).tolist(), np.stack(state.ants).tolist()),
        deaths=(np.stack(frame.dead[:2]).tolist(), np.stack(state.dead[:2]).tolist()),
        food=(food, state.food.tolist()),
        hills=(
            _owned_places([hill for hill in data.hills if hill.end > turn]),
            list(map(tuple, hills.tolist())),
        ),
        hives=([history[min(turn, len(history) - 1)] for history in data.hive_history], state.hives.tolist()),
        scores=([history[min(turn, len(history) - 1)] for history in data.scores], scores.tolist()),
    )


def _compare_end(replay: Replay, state: State) -> None:
    result = outcome(state)
    if result is None:
        raise BadInput(f"the replay stops after turn {state.turn}, where the rules play on")
    _compare(
        f"the end, after turn {state.turn}",
        reason=(replay.replaydata.cutoff, result.reason),
        scores=(replay.score, list(result.scores)),
        ranks=(replay.rank, [rank - 1 for rank in result.ranks]),
        statuses=(replay.status, [Status(status).word for status in state.statuses]),
        playerturns=(replay.playerturns, state.last_turns.tolist()),
    )


def _compare(when: str, **pairs: tuple[Any, Any]) -> None:
    for name, (recorded, played) in pairs.items():
        if recorded != played:
            raise BadInput(f"{when}: the replay and the rules disagree on the {name}")
