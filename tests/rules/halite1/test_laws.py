"""What holds on any board, under any orders."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.rules.halite1.boards import OWNERS, played, position, rows, step
from turnyard_rules.halite1 import CARDINALS, GAME, NEUTRAL, Board

NUMBERS = st.integers(0, 6) | st.integers(-(2**31), 2**31 - 1)


@st.composite
def turns(draw, seats=None, strengths=(0, 0, 1, 5, 40, 130, 255)):
    """Draw a crowded board, and a legal order for every piece."""
    seats = seats or draw(st.integers(2, 10))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = random.integers(2, 7), random.integers(5, 9)
    owner = random.integers(0, seats + 1, shape) * (random.random(shape) < random.random())
    owner.put(random.permutation(owner.size)[:seats], range(1, seats + 1))
    picture = "\n".join(" ".join(f"{OWNERS[tag]}{random.choice(strengths)}" for tag in row) for row in owner)
    orders = {
        OWNERS[tag]: [(x, y, random.integers(5)) for y, x in np.argwhere(owner == tag)]
        for tag in range(1, seats + 1)
    }
    return picture, random.integers(0, 16, shape), orders


@given(turns())
def test_no_two_players_touch_after_a_turn(turn):
    picture, production, orders = turn
    owner = step(position(picture, production), **orders).state.owner
    for beside in Board.around(owner)[list(CARDINALS)]:
        assert ((owner == beside) | (owner == NEUTRAL) | (beside == NEUTRAL)).all()


@given(turns())
def test_strength_comes_only_from_production(turn):
    picture, production, orders = turn
    before = position(picture, production)
    after = step(before, **orders).state
    for tag in range(1, before.arena.seats + 1):
        grown = production[(before.owner == tag) & (after.moves == 0)].sum()
        assert after.strength[after.owner == tag].sum() <= before.strength[before.owner == tag].sum() + grown
    neutral = after.owner == NEUTRAL
    assert (after.strength <= before.strength * (before.owner == NEUTRAL))[neutral].all()


@given(turns(seats=2, strengths=range(30)))
def test_away_from_the_cap_and_from_enemies_both_sides_of_a_fight_lose_alike(turn):
    picture, production, orders = turn
    before = position(picture, production)
    after = step(before, faults={"b": "crashed"}, **orders).state
    lead_before, lead_after = (
        np.where(state.owner == 1, 1, -1).ravel() @ state.strength.ravel() for state in (before, after)
    )
    assert lead_after == lead_before + production[(before.owner == 1) & (after.moves == 0)].sum()


@given(turns())
def test_seat_numbers_decide_nothing(turn):
    picture, production, orders = turn
    letters = "".join(orders)
    swap = str.maketrans(letters, letters[::-1])
    plain = step(position(picture, production), **orders).state
    swapped_orders = {letter.translate(swap): given for letter, given in orders.items()}
    swapped = step(position(picture.translate(swap), production), **swapped_orders).state
    assert np.array_equal(plain.strength, swapped.strength)
    assert plain.territory == swapped.territory[::-1]


@given(turns(), st.lists(st.tuples(NUMBERS, NUMBERS, NUMBERS), max_size=8))
def test_any_orders_get_a_verdict_and_mean_what_their_text_means(turn, orders):
    state = position(*turn[:2])
    result = step(state, a=orders)
    text = " ".join(map(str, rows(orders).ravel())).encode() + b"\n"
    reading = GAME.classic["classic"].read(GAME.briefing(state, 0), text)
    classic = step(state, faults={"a": reading.malformed and "malformed"}, a=reading.orders)
    assert result.state.view.classic_text == classic.state.view.classic_text
    indexes = [rejection.index for rejection in result.rejected[0]]
    assert indexes == sorted(set(indexes) & set(range(len(orders))))


@given(turns(), st.data())
def test_an_abbreviation_expands_to_the_same_orders(turn, data):
    state, legal = position(*turn[:2]), turn[2]["a"]
    some = [order for order in legal[1:] if data.draw(st.booleans())] or legal[:1]
    for orders in (some, sorted(some)):
        assert np.array_equal(GAME.expand(state, 0, GAME.abbreviate(played(state, a=orders), 0)), orders)


@given(turns(), st.lists(st.tuples(*[st.integers(-1, 5)] * 3), min_size=1, max_size=3))
def test_no_abbreviation_hides_a_flaw(turn, orders):
    state = position(*turn[:2])
    text = GAME.abbreviate(played(state, a=orders), 0)
    assert text is None or np.array_equal(GAME.expand(state, 0, text), orders)
