"""Lists of teams as spreadsheets save them, and their tokens."""

import errno
import os
import sqlite3
import zipfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support.cli import output_of, refusal_of, start
from turnyard_protocol.errors import PeerError
from turnyard_protocol.messages import check_name
from turnyard_rules.errors import BadInput
from turnyard_server.store import spreadsheets
from turnyard_server.store.accounts import Accounts
from turnyard_server.store.database import Database
from turnyard_server.store.files import read_text
from turnyard_server.store.spreadsheets import csv_bytes, read_tokens

pytestmark = pytest.mark.usefixtures("folder")


def issued_from(capfd, text, *flags):
    """Return the teams that a list gives tokens to, and what the command says."""
    Path("teams.csv").write_text(text, encoding="utf-8")
    said = output_of(capfd, "teams", "issue", "--csv", "teams.csv", "--out", "tokens.csv", *flags).err
    return list(read_tokens(read_text(Path("tokens.csv")))), said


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
        "ID,Email,Name,What is your team called?\n1,a@example.org,Ann,Red Ants\n2,b@example.org,Bo,Zoë\n",
        "Name,Team size\nRed Ants,3\nZoë,2\n",
        "Équipe\nRed Ants\nZoë\n",
        "Nom;Nom de l'équipe\nAnn;Red Ants\nBo;Zoë\n",
        "Name;Mannschaft\nAnn;Red Ants\nBo;Zoë\n",
        "Название команды\nRed Ants\nZoë\n",
        "Nombre\nRed Ants\nZoë\n",
        "```csv\nTeam,Size\nRed Ants,3\nZoë,2\n```\n",
        "```\r\nRed Ants\r\nZoë\r\n```\r\n",
    ],
)
def test_team_lists_are_read_as_spreadsheets_save_them(capfd, text):
    assert issued_from(capfd, text)[0] == ["Red Ants", "Zoë"]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("Red,1\nBlue,2\n", "choose one with --column"),
        ("Team\nRed\nRED\n", "line 3: 'RED' is on line 2 too"),
        ("Team,Coach\n,Ann\n", "line 2: this row has no team's name"),
        ("Team,Coach\nRed, the best,Ann\n", "line 2: this row has more cells"),
        ("Team,Members\nRed,3\nBlue,2\nTotal,5\n", "line 4: 'Total' looks like a sum"),
        ("No;Team\n1;Red\n2;Blue\nGrand total:;2\n", "line 4: 'Grand total:' looks like a sum"),
        ("Name,Which team are you on?\nAnn,Red\n", "choose with --column 1 or --column 2"),
        ("Name,Group\nAnn,Red\n", "under 'Name' or under 'Group'"),
        ("Coupe\nÉquipe\nRed\n", "line 2: 'Équipe' may be a heading or a team"),
        ("Cup, 2026\n\nFee;Team\n1,5;C++ (2)\n", "line 3: it is not clear what separates the columns"),
    ],
)
def test_an_unclear_team_list_is_refused(capfd, text, sentence):
    Path("teams.csv").write_text(text, encoding="utf-8")
    assert sentence in refusal_of(capfd, "teams", "issue", "--csv", "teams.csv")


@pytest.mark.parametrize(
    ("text", "flags", "source"),
    [
        ("Cup\n\nCoach,Team\nAnn,Total\n", [], "column 2, headed 'Team' on line 3"),
        ("Name,Group\nAnn,Total\n", ["--column", "2"], "column 2, headed 'Group' on line 1"),
        (
            "Total,Ann\n",
            ["--column", "1"],
            "column 1, which seems to have no heading and begins with 'Total'",
        ),
    ],
)
def test_the_column_that_was_read_is_named(capfd, text, flags, source):
    names, said = issued_from(capfd, text, *flags)
    assert names == ["Total"]
    assert f"teams.csv: read 1 team from {source}." in said


@given(st.lists(st.sampled_from([*",;\t|\n\"'\\\x00 1", "Team", "Name", "Total", "Red"])).map("".join))
@example("No,Team\n1,Red\x00\n")
def test_any_list_is_read_or_refused_with_a_sentence(text):
    with suppress(BadInput):
        assert all(map(check_name, spreadsheets.read_teams(text).names))


def test_a_workbook_is_named_as_the_trouble(capfd):
    with zipfile.ZipFile("teams.xlsx", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    assert "workbook" in refusal_of(capfd, "teams", "issue", "--csv", "teams.xlsx")


def test_tokens_that_cannot_be_written_to_their_file_are_not_stored(capfd, monkeypatch):
    def full_disk(descriptor):
        if os.fstat(descriptor).st_size:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    refusal = refusal_of(capfd, "teams", "issue", "ada", "--out", "tokens.csv")
    assert "ada" not in output_of(capfd, "teams", "list").out
    assert refusal == "tokens.csv: no space left on device, so no token was issued"
    assert not list(Path().glob("*tokens*"))


def test_tokens_that_nobody_reads_do_not_replace_the_old_ones(capfd):
    old = read_tokens(output_of(capfd, "teams", "issue", "ada").out)["ada"]
    reading, writing = os.pipe()
    os.close(reading)
    with start(Path.cwd(), "teams", "issue", "ada", "bob", "--replace", stdout=writing) as command:
        os.close(writing)
        said = command.stderr.read()
    accounts = Accounts(Path("turnyard-data"))
    with closing(accounts.database):
        assert (accounts.team_of("ada", old), len(accounts.teams())) == ("ada", 1)
    assert (command.returncode, said.endswith("so no token was issued\n")) == (2, True)


def test_tokens_that_cannot_be_stored_are_taken_back(capfd, monkeypatch):
    transaction = Database.transaction

    @contextmanager
    def failing_to_commit(database):
        with transaction(database) as connection:
            yield connection
            if connection.total_changes:
                raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(Database, "transaction", failing_to_commit)
    assert "full" in refusal_of(capfd, "teams", "issue", "ada", "--out", "tokens.csv")
    assert not Path("tokens.csv").exists()
    assert "discard them" in output_of(capfd, "teams", "issue", "ada", status=2).err


@pytest.mark.parametrize("name", ["a;=1+1", "=a; @b;-c", 'a;"=1+1'])
def test_no_formula_begins_where_a_spreadsheet_splits_at_semicolons(name):
    written = csv_bytes([["team", "token"], [name, "t" * 16]]).decode("utf-8-sig")
    cells = [cell.strip('" ') for cell in written.splitlines()[1].split(";")]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert read_tokens(written) == {name: "t" * 16}


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("a;'=b", "a;'=b"),
        ("a;=b", "a;=b"),
        ("'=a;'-b", "=a;'-b"),
        ('"\'+\'""\uff1d\xe9@"', "+'\"\uff1d\xe9@"),
    ],
)
def test_a_name_reads_as_release_0_1_wrote_it(cell, name):
    assert read_tokens(f"team,token\n{cell},{'t' * 16}\n") == {name: "t" * 16}


def test_a_formula_stays_text_and_reads_back(capfd):
    written = csv_bytes([["team"], ["=1+1"], ["-x"]]).decode()
    assert written == "team\r\n'=1+1\r\n'-x\r\n"
    assert issued_from(capfd, written)[0] == ["=1+1", "-x"]


def test_issuing_again_keeps_old_tokens_unless_asked(capfd):
    first = output_of(capfd, "teams", "issue", "ada").out
    again = output_of(capfd, "teams", "issue", "ADA", "bob")
    assert [line.split(",")[0] for line in again.out.splitlines()] == ["team", "bob"]
    assert "ADA keeps the token it has" in again.err
    assert output_of(capfd, "teams", "issue", "ada", "--replace").out != first


@pytest.mark.parametrize("heading", ["", "Team\n"])
@pytest.mark.parametrize("name", ["Smith, Jones", "Fish; Chips", "R&amp;", "this|that"])
def test_a_name_in_a_single_column_is_not_cut(capfd, heading, name):
    assert issued_from(capfd, f"{heading}Red\n{name}\nBlue\n")[0] == ["Red", name, "Blue"]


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
