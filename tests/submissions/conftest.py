import time
from functools import partial
from unittest.mock import Mock

import pytest

from tests.submissions.test_team_site import visiting
from turnyard_server.referee import clock


@pytest.fixture
def serve(tmp_path):
    """The ladder stops after one match."""
    return partial(visiting, tmp_path / "data", placement_matches=1, matches_per_day=1)


@pytest.fixture
def wall(monkeypatch):
    """The wall clock, which runs `ahead_s` ahead."""
    fake = Mock(wraps=time, ahead_s=0)
    fake.time_ns = lambda: time.time_ns() + fake.ahead_s * 10**9
    monkeypatch.setattr(clock, "time", fake)
    return fake
