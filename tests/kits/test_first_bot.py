"""Follows docs/first-bot.md."""

import json
import re
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from tests.kits.pages import DOCS, blocks, commands, run_command, run_in_terminals
from tests.support.cli import start
from turnyard_server.store.files import open_log

PAGE = (DOCS / "first-bot.md").read_text()


def test_from_nothing_to_a_loss_in_the_viewer(capfd, monkeypatch):
    (new, cd, play), (play_changed,), terminals, (view,), (rematch,) = commands(PAGE)
    run_command(capfd, new)
    monkeypatch.chdir(cd[1])
    assert winner_of(capfd, play) == "bot.py"
    (code,) = blocks(PAGE, "python")
    Path("bot.py").write_text(code)
    assert winner_of(capfd, play_changed) == "bot.py"

    shown, log = run_in_terminals(capfd, Path.cwd(), *terminals)
    match = re.match(r"(\S+): 1\. rival \(\d+\), 2\. ada ", shown.out)[1]
    assert {receipt.verdict for turn in open_log(log).replay() for receipt in turn.receipts} == {"accepted"}
    log.parents[1].rename("turnyard-data")  # The test's server was given another folder.

    assert "rival" in page_served_by([word.replace("MATCH", match) for word in view])
    assert winner_of(capfd, [word.replace("MATCH", match) for word in rematch]) == "house:greedy"


def winner_of(capfd, play):
    shown = run_command(capfd, [*play, "--json"])
    assert shown.err == ""
    result = json.loads(shown.out)
    assert sorted(result["ranks"]) == [1, 2]
    return result["names"][result["ranks"].index(1)]


def page_served_by(view):
    with start(Path.cwd(), *view[1:]) as viewer:
        try:
            url = re.search(r"http://127\.0\.0\.1\S+", viewer.stdout.readline())[0]
            with build_opener(ProxyHandler({})).open(url, timeout=60) as page:
                return page.read().decode()
        finally:
            viewer.kill()
