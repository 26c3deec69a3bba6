"""Which names may be taken, and that unusual ones work all the way through."""

import hashlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from string import ascii_uppercase
from urllib.request import urlopen

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.cli import PATIENT, output_of, serving, turnyard, wait_until
from turnyard_protocol.errors import PeerError
from turnyard_protocol.messages import check_name, name_key, tidy_name
from turnyard_rules.errors import BadInput
from turnyard_server import open_log
from turnyard_server.store.accounts import FILE_NAME, Accounts
from turnyard_server.store.spreadsheets import csv_bytes

TOKEN = "t" * 20
PERSIAN = "مورچه\u200cها"  # noqa: RUF001
ASTRONAUT = "Crew \U0001f9d1\U0001f3fd\u200d\U0001f680"
WALES = "\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"


@pytest.fixture
def accounts(tmp_path):
    accounts = Accounts(tmp_path)
    with closing(accounts.database):
        yield accounts


def claim(accounts, name):
    return accounts.admit(name, TOKEN, closed=False, names_max=999)[0]


@pytest.mark.parametrize(
    "name",
    [
        PERSIAN,
        ASTRONAUT,
        WALES,
        "bot\u200c\u0647\u0627",
        "क्\u200dष",
        "\u2764\ufe0f\u200d\U0001f525",
        "\U0001fa77",
        "\u0130stanbul",
    ],
)
def test_a_name_may_have_what_its_spelling_needs(accounts, name):
    assert check_name(name) == tidy_name(name) == claim(accounts, name) == name


@pytest.mark.parametrize(
    "name", ["a\u200db", "\u200d", "é\u200d\u200dé", "é\u200bé", "é\u202eé", "é\x1b", "a\U000e0067\U000e007f"]
)
def test_a_name_may_not_hide_characters(name):
    with pytest.raises(ValueError, match="no control characters"):
        check_name(name)


@given(st.lists(st.sampled_from([*"aé \u200c\u200d\u0301\x00", WALES, "x" * 18])).map("".join))
def test_a_tidied_name_is_valid(text):
    assert not (name := tidy_name(text)) or check_name(name) == name


@pytest.mark.parametrize(
    ("held", "new"),
    [
        ("ada", "ada\u034f"),
        ("ada", "a\ufe0fda"),
        ("ada", "\u0430da"),
        ("ada", "\u0410DA"),
        ("bob", "\u0412\u041e\u0412"),
        ("leo", "L\u0435o"),
        ("Bill", "BiII"),
        ("team10", "team1O"),
        ("team15", "team\u06275"),
        ("modem", "modern"),
        ("Red Ants", "Red \u034f Ants"),
        ("\u529b\u58eb", "\u30ab\u58eb"),
        (PERSIAN, PERSIAN.replace("\u200c", "")),
    ],
)
def test_a_new_name_may_not_look_like_another(accounts, held, new):
    with pytest.raises(BadInput, match=f"looks like the team {held}"):
        accounts.issue([held, new])
    assert accounts.teams() == []
    claim(accounts, held)
    with pytest.raises(PeerError, match=f"looks like the team {held}"):
        claim(accounts, new)
    with pytest.raises(BadInput, match=f"looks like the team {held}"):
        accounts.issue([new])


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("house\u034f:greedy", "begin with house:"),
        ("\u041d\u041eUSE:x", "begin with house:"),
        ("\ufe0f h0use\ua789x", "begin with house:"),
        ("\u3164", "looks like nothing"),
        ("ada\u2800", "looks like nothing"),
        ("\ufe0f \u034f", "no visible character"),
        ("\u0301", "no visible character"),
        ("Zo\u00eb\u0308", "hidden behind another"),
        ("Ali\u0307", "hidden behind another"),
    ],
)
def test_a_new_name_may_not_look_like_the_house_or_like_nothing(accounts, name, sentence):
    with pytest.raises(PeerError, match=sentence):
        claim(accounts, name)
    with pytest.raises(BadInput, match=sentence):
        accounts.issue([name])


def test_ordinary_names_are_told_apart(accounts):
    names = [f"team{number}" for number in range(120)] + [f"Team {letter}" for letter in ascii_uppercase]
    names += [
        "Zoe",
        "Zoë",
        "Муравьи",
        "Муравей",
        "红队",
        "蓝队",
        "개미",
        "거미",
        "house",
        "Việt",
        "\U0001f41c",
    ]
    assert all(accounts.issue(names))


def test_look_alikes_that_are_already_held_keep_working(accounts):
    held = ["ada", "\u0430da", "house\u034f:greedy", "\u3164"]
    with accounts.database.transaction() as connection:
        rows = [(name_key(name), name, hashlib.sha256(TOKEN.encode()).digest()) for name in held]
        connection.executemany("INSERT INTO teams VALUES (?, ?, ?, 0)", rows)
    assert [claim(accounts, check_name(name)) for name in held] == held
    assert all(accounts.issue(held))


def test_a_name_that_another_process_issued_cannot_be_imitated(accounts, tmp_path, capfd):
    claim(accounts, "bob")
    output_of(capfd, "teams", "issue", "ada", "--data", tmp_path)
    with pytest.raises(PeerError, match="looks like the team ada"):
        claim(accounts, "\u0430da")


def test_only_a_real_claim_waits_for_a_writer(accounts, tmp_path):
    claim(accounts, "ada")
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert claim(accounts, "ADA") == accounts.team_of("ADA", TOKEN) == "ada"
        for name, closed, names_max in [
            ("ada", False, 9),
            ("\u0430da", False, 9),
            ("b", True, 9),
            ("b", False, 1),
        ]:
            with pytest.raises(PeerError):
                accounts.admit(name, None, closed=closed, names_max=names_max)


def test_names_with_joiners_reach_the_log_and_the_standings(tmp_path):
    names = {PERSIAN, ASTRONAUT}
    with serving(tmp_path, "--game", "planetwars", "--set", "max_turns=3", *PATIENT) as server:
        connect = ["connect", server.address, "house:random", "--game", "planetwars", "--matches", 1]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: turnyard(tmp_path, *connect, "--name", name), names))

        def listed():
            with urlopen(f"{server.site.rstrip('/')}/standings") as response:
                page = response.read().decode()
            return all(name in page for name in names)

        wait_until(listed)
    (log,) = server.data.rglob("*.jsonl.zst")
    assert {entrant.name for entrant in open_log(log).created.entrants} == names


@pytest.mark.parametrize("name", ["-dash", "=SUM(A1)", "@home", "+1", "a;=b"])
@pytest.mark.parametrize("closed", [True, False])
def test_a_team_gets_in_with_its_row_of_the_tokens_as_that_is_written(accounts, name, closed):
    (token,) = accounts.issue([name])
    written = csv_bytes([[name]]).decode("utf-8-sig").strip()
    assert written != name
    assert accounts.team_of(written, token) == name
    assert accounts.admit(written, token, closed=closed, names_max=9) == (name, None)
    assert accounts.team_of(written, TOKEN) is None


def test_a_name_with_an_apostrophe_of_its_own_stays_another_team(accounts):
    plain, marked = accounts.issue(["-x", "'-x"])
    assert (accounts.team_of("-x", plain), accounts.team_of("'-x", marked)) == ("-x", "'-x")
    assert accounts.team_of("-x", marked) is None
