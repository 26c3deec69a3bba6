"""On a real server, a bot that passes its trial and then a limit loses that match and no more."""

import pytest

from tests.support.cli import PATIENT, serving, turnyard, wait_until
from tests.support.sandbox import needs_bubblewrap
from turnyard_rules.match.events import OrdersSubmitted
from turnyard_server.contest.store import open_store
from turnyard_server.store.files import open_log

pytestmark = [pytest.mark.slow, needs_bubblewrap]

BOT = """import os, sys, time
turn = 0
for line in sys.stdin:
    if line.strip() == "go":
        if (turn := turn + 1) == 100:
            {deed}
        print("go", flush=True)
"""


def test_the_verdict_is_in_the_log_and_the_output_shows_no_data_folder(tmp_path):
    peek = f"print(os.path.exists({str(tmp_path / 'data')!r}), file=sys.stderr)"
    greedy = f"{peek}; a = b'x' * 2**28; time.sleep(30)"
    limits = ["--limit", "memory_mib=128", "--limit", "matches_per_day=1"]
    with serving(
        tmp_path, "--submissions", "--fill-with=none", "--game", "planetwars", *limits, *PATIENT
    ) as server:
        for name, deed in (("greedy", greedy), ("modest", "pass")):
            (tmp_path / name).mkdir()
            (tmp_path / name / "MyBot.py").write_text(BOT.format(deed=deed))
            turnyard(tmp_path, "submit", server.site, name, "--name", name, "--game", "planetwars")
        (output,) = wait_until(lambda: list(server.data.glob("notes/*.stderr.txt")))
    log = open_log(next(server.data.glob("logs/*.zst")))
    answers = (
        event for commit in log.commits() for event in commit.events if isinstance(event, OrdersSubmitted)
    )
    faults = [(log.opening.names[answer.seat], answer.detail) for answer in answers if answer.fault]
    assert faults == [("greedy", "it used more than 128 MiB of memory")]
    assert output.read_text().startswith("False\n")
    with open_store(server.data, print) as store:
        rows = store.contest.standings("planetwars", None, None).rows
    assert [(row.team, row.misses, row.crashes) for row in rows] == [("modest", 0, 0), ("greedy", 0, 1)]
