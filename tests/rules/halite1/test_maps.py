import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from turnyard_protocol.model import to_json
from turnyard_rules.errors import BadInput
from turnyard_rules.halite1.maps import Map, read_map, write_map

TEXT = "3 2 \n1 2 3 4 5 6 \n1 1 3 0 1 2 1 0 9 8 7 6 5 255 \n"


def test_a_map_is_read_in_reading_order():
    assert json.loads(to_json(read_map(TEXT))) == {
        "seats": 2,
        "production": [[1, 2, 3], [4, 5, 6]],
        "owner": [[1, 0, 0], [0, 2, 0]],
        "strength": [[9, 8, 7], [6, 5, 255]],
    }


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.rstrip(),
        TEXT.replace(" ", " \t "),
        "# A duel\n\n" + TEXT.replace("\n", "# so\n\n"),
        TEXT.replace("3 0", "1 0 2 0"),
        "2\n" + TEXT,
    ],
)
def test_harmless_differences_are_tolerated(text):
    assert write_map(read_map(text)) == TEXT


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "line 1: the map ends before the line with the width"),
        ("3 2\n1 2 3 4 5 6", "line 2: the map ends before the line with the owners"),
        (TEXT + "\n7", "line 5: a map has only three lines"),
        (TEXT.replace("3 2 ", "3"), "line 1: this line must hold the width and height"),
        (TEXT.replace("3 2 ", "3 257"), "line 1: the height must be a whole number from 1 to 256"),
        (TEXT.replace("5 6 ", "5"), "line 2: a board of 3 by 2 needs 6 productions, not 5"),
        (TEXT.replace("5 6 ", "5 x"), r"line 2: the production of \(2, 1\)"),
        (TEXT.replace("255", "256"), r"line 3: the strength of \(2, 1\)"),
        (TEXT.replace("255", "1 1"), "line 3: a board of 3 by 2 needs 6 strengths, not 7"),
        (TEXT.replace("3 0", "6 0"), "line 3: the length of run 2 must be a whole number from 1 to 5"),
        (TEXT.replace("0 1 2", "0 1 11"), "line 3: the owner of run 3"),
        (TEXT.replace("0 1 2", "0 1 3"), "line 3: player 2 has no square"),
        (TEXT.replace("0 1 2", "0 1 0"), "line 3: a map needs 2 to 10 players, not 1"),
        ("3 2\n1 2 3 4 5 6\n1 1", "line 3: the runs of owners cover only 1 of the 6"),
    ],
)
def test_a_broken_map_is_refused_with_its_line(text, complaint):
    with pytest.raises(BadInput, match=complaint):
        read_map(text)


@pytest.mark.parametrize(
    "change",
    [{"seats": 3}, {"owner": [[1, 2]]}, {"owner": [[1, 0, 0], [0, 3, 0]]}, {"strength": [[256] * 3] * 2}],
)
def test_a_map_from_a_log_validates_itself(change):
    with pytest.raises(ValidationError):
        Map.model_validate_json(json.dumps(json.loads(to_json(read_map(TEXT))) | change))


@given(st.integers(0, len(TEXT)), st.integers(0, 3), st.text("0129 \n#-x", max_size=4) | st.text(max_size=4))
def test_any_damage_gives_a_map_or_a_complaint(at, cut, insert):
    try:
        game_map = read_map(TEXT[:at] + insert + TEXT[at + cut :])
    except BadInput as error:
        complaint = str(error)
    else:
        assert to_json(Map.model_validate_json(to_json(game_map))) == to_json(read_map(write_map(game_map)))
        return
    assert complaint.startswith("line ")
