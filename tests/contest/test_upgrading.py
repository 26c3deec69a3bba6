"""A data folder of release 0.1 is migrated only when that is safe, and a backup is the way back."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.cli import output_of, refusal_of
from turnyard_server.store.accounts import MIGRATIONS
from turnyard_server.store.lock import locked


@pytest.fixture(autouse=True)
def earlier_folder(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "released" / "0.1" / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)


def database_in(data):
    with closing(sqlite3.connect(Path(data, "contest.sqlite3"))) as sql:
        return sql.execute("PRAGMA user_version").fetchone()[0], list(sql.iterdump())


def test_a_backup_and_its_restored_folder_are_still_the_releases_own(capfd):
    before = database_in("data")
    with locked(Path("data")):  # As its server does.
        output_of(capfd, "backup", "saved.zip", "--data=data")
    output_of(capfd, "restore", "saved.zip", "--data=from-zip")
    output_of(capfd, "restore", "data", "--data=from-copy")
    assert [database_in(data) for data in ("data", "from-zip", "from-copy")] == [before] * 3


@pytest.mark.parametrize("command", ["standings", "teams issue zed", "contest pause", "organiser token"])
def test_a_folder_is_not_migrated_under_the_earlier_server(command, capfd):
    words, before = [*command.split(), "--data=data"], database_in("data")
    with locked(Path("data")):
        assert "earlier Turnyard still runs" in refusal_of(capfd, *words)
    assert database_in("data") == before
    output_of(capfd, *words)
    assert database_in("data")[0] == len(MIGRATIONS)
    with locked(Path("data")):
        output_of(capfd, "teams", "list", "--data=data")
