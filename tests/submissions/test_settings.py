"""The `[submissions]` table of the config file."""

import pytest

from turnyard_rules.errors import BadInput
from turnyard_server.config import load_config, policy_of


@pytest.fixture
def read(tmp_path):
    def read(line, **flags):
        (path := tmp_path / "turnyard.toml").write_text(f"[submissions]\n{line}\n")
        return load_config(path, flags, ())

    return read


def test_an_empty_path_does_not_show_bots_the_config_files_folder(read):
    assert read('readable = ""').submissions.readable == ()


def test_a_tilde_that_names_no_user_is_part_of_the_name(read):
    with pytest.raises(BadInput, match="~no-such-user"):
        read('languages = "~no-such-user/more.toml"')


def test_true_is_not_taken_for_a_limit_of_one(read):
    with pytest.raises(BadInput, match="matches_per_day is not a switch"):
        read("matches_per_day = true")


def test_uploads_need_a_clock(read):
    with pytest.raises(BadInput, match="could keep its runner for ever"):
        policy_of(read("", no_clock=True))


@pytest.mark.parametrize(
    ("options", "house_bots"),
    [
        ({}, ()),
        ({"submissions": True}, ("greedy", "random")),
        ({"submissions": True, "fill_with": "random"}, ("random",)),
        ({"submissions": True, "fill_with": "none"}, ()),
    ],
)
def test_house_bots_fill_in_unasked_only_for_uploads(options, house_bots):
    seating = policy_of(load_config(None, {"game": "ants", **options}, ())).seating
    assert (seating.fill_with["ants"], seating.fill_after_s) == (house_bots, None)
