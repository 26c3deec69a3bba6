import os
import sys
from pathlib import Path

import pytest

from tests.kits.workshop import Workshop


@pytest.fixture(scope="session")
def workshop():
    return Workshop()


@pytest.fixture(autouse=True)
def _as_a_user(tmp_path, monkeypatch):
    """Work in an empty folder, with this environment activated and no tokens saved."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("TURNYARD_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.delenv("TURNYARD_TOKEN", raising=False)
