"""Recovery on a real disk."""

import sys

import pytest
from structlog.testing import capture_logs

from tests.support.matches import play_house, quick_settings
from turnyard_rules.planetwars import GAME
from turnyard_server.store.disk import Disk
from turnyard_server.store.files import open_log
from turnyard_server.store.log_folder import LogFolder

LINES = play_house(GAME, ["greedy", "random"], **quick_settings("planetwars", 4)).log.splitlines(
    keepends=True
)


@pytest.fixture
def log(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs" / "match.jsonl"


def recover(log):
    return [match.turn for match, _ in LogFolder(Disk(), log.parents[1]).recover()]


@pytest.mark.parametrize("tail", [b"", LINES[4][:1], LINES[4][:-1], bytes(50), bytes(20) + LINES[4][20:]])
def test_an_incomplete_last_commit_is_dropped(log, tail):
    log.write_bytes(b"".join(LINES[:4]) + tail)
    assert recover(log) == [2]
    assert log.read_bytes() == b"".join(LINES[:4])


@pytest.mark.parametrize("content", [b"", LINES[0][:5], LINES[0][:-1]])
def test_a_log_without_a_first_line_is_removed(log, content):
    log.write_bytes(content)
    assert recover(log) == []
    assert list(log.parents[1].rglob("*.jsonl")) == []


@pytest.mark.parametrize(
    "content",
    [
        b"".join([*LINES[:2], LINES[2].replace(b'"seat":0', b'"seat":1'), LINES[3]]),
        b"".join([*LINES[:3], LINES[3].replace(b'"seat":0', b'"seat":1')]),
        b"".join([*LINES[:2], LINES[3]]),
        b"".join(LINES[:4]),
        b"somebody's notes",
    ],
    ids=["changed", "last commit changed", "a commit missing", "renamed", "no log"],
)
def test_other_damage_sets_that_log_aside_untouched_and_the_rest_go_on(log, content):
    log.write_bytes(b"".join(LINES[:3]))
    log.with_name("broken.jsonl").write_bytes(content)
    with capture_logs() as logged:
        assert recover(log) == [1]
    assert (log.parents[1] / "damaged" / "broken.jsonl").read_bytes() == content
    assert [entry["event"] for entry in logged] == ["damaged log set aside"]


def test_a_log_with_other_line_ends_is_set_aside_rather_than_appended_to(log):
    log.write_bytes(content := b"".join(LINES[:3]).replace(b"\n", b"\r\n"))
    assert recover(log) == []
    assert (log.parents[1] / "damaged" / log.name).read_bytes() == content


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS syncs by another call")
def test_the_real_disk_syncs_once_all_is_written(log, monkeypatch):
    synced, disk = [], Disk()
    monkeypatch.setattr("os.fsync", lambda _: synced.append(log.read_bytes()))
    disk.write(log, 0, b"one two")
    disk.write(log, 4, b"T")
    disk.write(log, 0, b"ONE", cut=True)
    assert synced == [b"one two", b"one Two", b"ONE"]


def test_a_finished_log_is_sealed(log):
    log.write_bytes(b"".join(LINES))
    log.with_suffix(".tmp").write_bytes(b"half a seal")
    assert recover(log) == []
    assert [path.name for path in log.parent.iterdir()] == ["match.jsonl.zst"]
    assert open_log(log.with_name("match.jsonl.zst")).verify().turn == 4
