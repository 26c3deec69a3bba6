import pytest

from tests.ladder.results import Folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The default data folder of commands run in this process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TURNYARD_CONFIG_DIR", str(tmp_path / "config"))
    return Folder(tmp_path / "turnyard-data")
