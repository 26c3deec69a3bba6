"""What holds in every match, however wildly it is played."""

from dataclasses import replace
from random import Random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.rules.planetwars.boards import (
    NO_LUCK,
    exported,
    imported,
    outcome_of,
    play,
    play_through,
    position,
)
from turnyard_protocol.limits import ORDER_NUMBER_MAX
from turnyard_rules.planetwars import GAME
from turnyard_rules.planetwars.state import DESTINATION, OWNER, REMAINING, SHIPS


@st.composite
def brawls(draw):
    """Short matches with few ships on close planets, so that ties, drops and eliminations coincide."""
    seats, random = draw(st.integers(2, 10)), Random(draw(st.integers()))
    owners = [*"ABCDEFGHIJ"[:seats], *"o" * random.randint(0, 2)]
    picture = " . ".join(f"{owner}{random.randint(0, 9)}+{random.randint(0, 1)}" for owner in owners)

    def play_of(state, seat, turn):
        mine = np.flatnonzero(state.owners == seat + 1).tolist() if turn else []
        targets = [min(max(planet + random.randint(-2, 2), 0), len(owners) - 1) for planet in mine]
        orders = [
            (p, to, random.randint(0, int(state.ships[p]))) for p, to in zip(mine, targets, strict=True)
        ]
        if turn and random.random() < 0.03:
            orders.append([random.choice([-ORDER_NUMBER_MAX, -1, 0, 1, ORDER_NUMBER_MAX]) for _ in range(3)])
        return play(*orders, fault=random.choice([None] * 80 + ["malformed", "timeout", "crashed"]))

    opening = position(picture, max_turns=15)
    return play_through(opening, lambda state, turn: [play_of(state, seat, turn) for seat in range(seats)])


def all_ships(state):
    return state.ships.sum() + state.fleets[:, SHIPS].sum()


@given(brawls())
def test_ships_come_only_from_growth_and_go_only_in_battles_and_drops(turns):
    for turn in turns[1:]:
        before, state = turn.before, turn.step.state
        expected = all_ships(before) + before.arena.growth[before.owners > 0].sum()
        landing = before.fleets[before.fleets[:, REMAINING] == 1]
        battle = (before.owners[landing[:, DESTINATION]] != landing[:, OWNER]).any()
        assert all_ships(state) <= expected
        assert all_ships(state) == expected or battle or state.playing != before.playing
        assert (state.ships >= 0).all()
        assert (state.fleets[:, [SHIPS, REMAINING]] > 0).all()
        holders = {*state.owners, *state.fleets[:, OWNER]} - {0}
        assert holders == {seat + 1 for seat, playing in enumerate(state.playing) if playing}


@given(brawls())
def test_seat_numbers_decide_nothing(turns):
    for turn in turns[1:]:
        before = turn.before
        reverse = np.array([0, *range(before.arena.seats, 0, -1)], np.int32)
        fleets = np.column_stack((reverse[before.fleets[:, OWNER]], before.fleets[:, 1:]))
        relabelled = replace(before, owners=reverse[before.owners], fleets=fleets, fates=before.fates[::-1])
        state = GAME.step(relabelled, turn.plays[::-1], NO_LUCK).state
        assert reverse[state.owners].tolist() == turn.step.state.owners.tolist()
        assert GAME.tallies(state)[::-1] == GAME.tallies(turn.step.state)


@given(brawls())
def test_any_match_survives_export_and_import(turns):
    text = exported(turns)
    again = imported(text)
    assert exported(again) == text
    if len(turns) > 1:
        assert outcome_of(again) == outcome_of(turns)
