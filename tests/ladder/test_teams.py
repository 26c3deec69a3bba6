"""Lists of teams as spreadsheets save them, and their tokens."""

from contextlib import closing
from pathlib import Path

import pytest

from tests.support.cli import output_of, refusal_of
from turnyard_protocol.errors import PeerError
from turnyard_rules.errors import BadInput
from turnyard_server.store.accounts import Accounts
from turnyard_server.store.files import read_text
from turnyard_server.store.spreadsheets import csv_bytes, read_names, read_tokens

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    "text",
    [
        "Red Ants\nZoë\n",
        "Team\n Red  Ants \n\nZoë",
        "id,name,team name\n1,Ann,Red Ants\n2,Bo,Zoë\n,,\n",
        'Teams;;\n;;\nNo;Team;Note\n1;"Red Ants";"a, b"\n2;Zoë;\n',
        "Timestamp,Name,What is your team name?\n1,Ann,Red Ants\n2,Bo,Zoë\n",
        "Name;Team name (up to 40 letters)\nAnn;Red Ants\nBo;Zoë\n",
        "Teams\nof the cup\nso far\nas known\nTeam,Coach\nRed Ants,Ann\nZoë,Bo\n",
        "sep=|\nTEAM|x\nRed Ants|1\nZoë|2\n",
        "\tTeam\tx\n\tRed Ants\t1\n\tZoë\t2\n",
    ],
)
def test_team_lists_are_read_as_spreadsheets_save_them(text):
    assert read_names(text) == ["Red Ants", "Zoë"]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("Red,1\nBlue,2\n", "choose one with --column"),
        ("Team\nRed\nRED\n", "line 3: 'RED' is on line 2 too"),
        ("Team,Coach\n,Ann\n", "line 2: this row has no team's name"),
        ("Team,Coach\nRed, the best,Ann\n", "line 2: this row has more cells"),
    ],
)
def test_an_unclear_team_list_is_refused(text, sentence):
    with pytest.raises(BadInput, match=sentence):
        read_names(text)


def test_a_formula_stays_text_and_reads_back():
    written = csv_bytes([["team"], ["=1+1"], ["-x"]]).decode()
    assert written == "team\r\n'=1+1\r\n'-x\r\n"
    assert read_names(written) == ["=1+1", "-x"]


def test_issuing_again_keeps_old_tokens_unless_asked(capfd):
    first = output_of(capfd, "teams", "issue", "ada").out
    again = output_of(capfd, "teams", "issue", "ADA", "bob")
    assert [line.split(",")[0] for line in again.out.splitlines()] == ["team", "bob"]
    assert "ADA keeps the token it has" in again.err
    assert output_of(capfd, "teams", "issue", "ada", "--replace").out != first


@pytest.mark.parametrize("heading", ["", "Team\n"])
@pytest.mark.parametrize("name", ["Smith, Jones", "Fish; Chips", "R&amp;", "this|that"])
def test_a_name_in_a_single_column_is_not_cut(heading, name):
    assert read_names(f"{heading}Red\n{name}\nBlue\n") == ["Red", name, "Blue"]


def test_a_file_of_tokens_opens_in_excel_reads_back_and_is_never_overwritten(capfd):
    output_of(capfd, "teams", "issue", "Zoë", "=B", "--out", "tokens.csv")
    written = Path("tokens.csv").read_bytes()
    assert written.startswith("\ufeffteam,token\r\nZoë,".encode())
    assert list(read_tokens(read_text(Path("tokens.csv")))) == ["Zoë", "=B"]
    assert "name a new file" in refusal_of(capfd, "teams", "issue", "late", "--out", "tokens.csv")
    refusal_of(capfd, "teams", "issue", "late", "--out", "tokens.csv/below")
    assert Path("tokens.csv").read_bytes() == written
    assert "late" not in output_of(capfd, "teams", "list").out


def test_tokens_are_found_among_other_columns_and_a_mangled_one_is_refused():
    assert read_tokens(f"Token;Mail;Team\n{'a' * 20};x;Red\n") == {"Red": "a" * 20}
    with pytest.raises(BadInput, match="line 2: a token is"):
        read_tokens("team,token\nRed,1.2E+39\n")
    with pytest.raises(BadInput, match="no column is headed Token"):
        read_tokens("team,coach\nRed,Ann\n")


def test_a_team_with_its_token_is_told_how_its_name_is_spelt():
    """A spreadsheet curls an apostrophe, and the team types a straight one."""
    curled, accounts = "O\N{RIGHT SINGLE QUOTATION MARK}Brien", Accounts(None)
    with closing(accounts.database):
        (token,) = accounts.issue([curled])
        with pytest.raises(PeerError, match=f"this token is for the name {curled}"):
            accounts.admit("O'Brien", token, closed=True, names_max=9)
        with pytest.raises(PeerError) as refusal:
            accounts.admit("O'Brien", "x" * 20, closed=True, names_max=9)
    assert curled not in str(refusal.value)


def test_a_misspelt_name_revokes_nobody(capfd):
    output_of(capfd, "teams", "issue", "ada", "Red Ants")
    assert "did you mean Red Ants?" in refusal_of(capfd, "teams", "revoke", "ada", "red ant")
    assert "revoked" not in output_of(capfd, "teams", "list").out


def test_a_database_that_cannot_be_opened_gets_a_sentence(tmp_path):
    (tmp_path / "contest.sqlite3").mkdir()
    with pytest.raises(BadInput, match="the database cannot be opened"):
        Accounts(tmp_path)
