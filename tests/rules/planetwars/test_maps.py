from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from turnyard_protocol.model import to_json
from turnyard_rules.errors import BadInput
from turnyard_rules.planetwars import GAME
from turnyard_rules.planetwars.maps import Map
from turnyard_rules.planetwars.settings import Settings

PLANETS = "P 0 0.5 1 10 2\nP 5.0000000000001 -0.0 2 20 3\n"
TIDY = PLANETS + "F 1 5 0 1 6 2\n"


def read(text, seats=None):
    return GAME.read_map(text, Settings(), seats)


def test_an_untidy_file_means_the_same():
    untidy = "# A map\nf 1 5 0 1 6 2\n\n p\t+0.  .5 1 10 2 home\nTitle\nP 50000000000001E-13 -0 2 20 03# far"
    assert read(untidy) == read(TIDY)


def test_a_map_survives_its_file_and_the_log():
    game_map = read(TIDY)
    assert to_json(read(GAME.write_map(game_map))) == to_json(game_map)
    assert to_json(Map.model_validate_json(to_json(game_map))) == to_json(game_map)


def test_the_seats_are_given_or_else_the_highest_owner():
    assert [read(TIDY).seats, read(TIDY, 5).seats, read(TIDY + "F 4 1 0 1 6 2").seats] == [2, 5, 4]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no planets"),
        ("P 0 0 1 1 1\nP 2 2 0 1 1", "fewer than two players"),
        (PLANETS + "P 1 1 0 5", "line 3: a planet needs five"),
        (PLANETS + "P nan 1 0 5 1", "line 3: x must"),
        (PLANETS + "P 1 1e999 0 5 1", "line 3: y must"),
        (PLANETS + "P 1,5 1 0 5 1", "line 3: x must"),
        (PLANETS + "P 1 1 3 5 1", "line 3: the map has a player 3, but the match has only 2"),
        (PLANETS + "P 1 1 0 -5 1", "line 3: a planet's ships"),
        (PLANETS + "P 1 1 0 5 1.5", "line 3: a planet's growth"),
        (PLANETS + "F 1 5 0 1 6", "line 3: a fleet needs six"),
        (PLANETS + "F 1 5 0 2 6 2", "line 3: a fleet's destination"),
        (PLANETS + "F 1 5 0 1 6 7", "line 3: a fleet's remaining"),
        pytest.param(PLANETS * 129, "line 257: a map may have at most 256 planets", id="too many"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(text, complaint):
    with pytest.raises(BadInput, match=complaint):
        read(text, 2)


@pytest.mark.parametrize(
    ("good", "bad"),
    [(b'"owner":2', b'"owner":3'), (b'"destination":1', b'"destination":2'), (b'"trip":6', b'"trip":1')],
)
def test_a_map_from_a_log_checks_its_references(good, bad):
    with pytest.raises(ValidationError):
        Map.model_validate_json(to_json(read(TIDY)).replace(good, bad))


WORDS = st.sampled_from(["0", "1", "2", "11", "-1", "1e5", "9" * 5000]) | st.text(max_size=3)


@given(st.lists(st.tuples(st.sampled_from("PF"), st.lists(WORDS, min_size=4, max_size=7)), max_size=2))
def test_any_text_gives_a_playable_map_or_a_complaint(lines):
    with suppress(BadInput):
        game_map = read(PLANETS + "\n".join(" ".join([letter, *words]) for letter, words in lines))
        assert GAME.outcome(GAME.opening(Settings(), game_map)) is None
