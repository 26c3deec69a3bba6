"""Real servers and real `connect` processes, on loopback."""

import json
import re
import signal
import socket
import ssl
from urllib.request import urlopen

import pytest
import trustme

from tests.support.cli import (
    PATIENT,
    output_of,
    python_command,
    refusal_of,
    serving,
    start,
    turnyard,
    wait_until,
)
from turnyard_server.store.files import open_log

SHORT = ["--game", "planetwars", "--set", "max_turns=20", *PATIENT]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TURNYARD_CONFIG_DIR", str(tmp_path / "config"))


def connect(folder, server, name, *options, bot="house:greedy", game="planetwars"):
    words = ["connect", server.address, bot, "--name", name, "--game", game, "--matches", 1, "--json"]
    return start(folder, *words, *options)


def results_of(processes):
    outputs = [process.communicate(timeout=240) for process in processes]
    assert [process.returncode for process in processes] == [0] * len(processes), outputs
    return [json.loads(out) for out, _ in outputs]


def test_ten_processes_finish_a_ten_seat_match(tmp_path):
    with serving(tmp_path, "--game", "ants", "--seats", 10, "--set", "turns=60", *PATIENT) as server:
        results = results_of([connect(tmp_path, server, f"team {n}", game="ants") for n in range(10)])
    assert sorted(result["seat"] for result in results) == list(range(10))
    assert [result["names"][result["seat"]] for result in results] == [f"team {n}" for n in range(10)]
    (path,) = (server.data / "logs").iterdir()
    outcome = open_log(path).verify().outcome
    assert {(r["turns"], tuple(r["scores"]), tuple(r["ranks"])) for r in results} == {
        (outcome.turns, outcome.scores, outcome.ranks)
    }
    assert {"event": "match ended", "match": results[0]["match"]}.items() <= next(
        event for event in server.events() if event["event"] == "match ended"
    ).items()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_server_says_how_to_join_reports_its_health_and_stops_cleanly(tmp_path, stop):
    with serving(tmp_path, *SHORT) as server:
        assert (
            f"turnyard connect 127.0.0.1:{server.port} BOT --name NAME --game planetwars"
            in server.announcement
        )
        with urlopen(f"{server.site}/healthz") as health, urlopen(f"{server.site}/metrics") as metrics:
            assert json.load(health)["status"] == "ok"
            assert b"turnyard_matches_running 0.0" in metrics.read()
        assert server.stop(stop) == 0
    assert "Only this machine can reach" in server.announcement


def test_a_port_or_a_folder_in_use_gets_a_sentence(tmp_path):
    with serving(tmp_path, *SHORT) as server:
        second = ["serve", *SHORT, "--http-port", 0]
        same_port = turnyard(tmp_path, *second, "--port", server.port, "--data", "other", status=2)
        same_data = turnyard(tmp_path, *second, "--port", 0, "--data", server.data, status=2)
    assert same_port.stderr == (
        f"turnyard: port {server.port} is in use; stop what uses it, or give another --port\n"
    )
    assert "another server uses this folder" in same_data.stderr


def test_a_match_outlives_kill_9_and_its_python_bots_notice_nothing(tmp_path):
    (tmp_path / "bot.py").write_text(
        "import pathlib, time\n"
        "from turnyard_client import Bot\n"
        "class Counter(Bot):\n"
        "    game, turns = 'planetwars', 0\n"
        "    def play(self, board):\n"
        "        self.turns += 1\n"
        "        assert self.receipt.turn == self.turns - 1 and self.receipt.verdict == 'accepted'\n"
        "        while self.turns == 10 and not pathlib.Path('go on').exists():\n"
        "            pathlib.Path('halfway').touch()\n"
        "            time.sleep(0.02)\n"
        "        return []\n"
        "Counter.run()\n"
    )
    with serving(tmp_path, *SHORT) as first:
        bots = [connect(tmp_path, first, name, bot=python_command("bot.py")) for name in ("ada", "bob")]
        wait_until((tmp_path / "halfway").exists)
        first.stop(signal.SIGKILL)
    (tmp_path / "go on").touch()
    with serving(tmp_path, *SHORT, port=first.port) as second:
        results = results_of(bots)
    assert [(result["turns"], result["reason"]) for result in results] == [(20, "turn_limit")] * 2
    assert [event["turn"] for event in second.events() if event["event"] == "match resumed"] == [9]


def test_a_closed_contest_over_tls_with_the_servers_own_certificate(tmp_path, capfd):
    (tmp_path / "teams.csv").write_text("No;Team;Coach\r\n1;Équipe A;x\r\n2;=B;y\r\n", encoding="utf-8-sig")
    issued = output_of(capfd, "teams", "issue", "--csv", "teams.csv", "--data", "data").out.splitlines()
    assert [line.split(",")[0] for line in issued] == ["\ufeffteam", "Équipe A", "'=B"]
    tokens = [line.split(",")[1] for line in issued[1:]]
    with serving(tmp_path, *SHORT, "--closed", "--tls") as server:
        pin = ["--fingerprint", re.search(r"--fingerprint (\w+)", server.announcement)[1]]
        join = ["connect", server.address, "house:random", "--name", "=B", "--game", "planetwars"]
        assert "token that the organiser issued" in refusal_of(capfd, *join, *pin, "--token", tokens[0])
        assert "another fingerprint" in refusal_of(capfd, *join, "--fingerprint", "0" * 64)
        assert "not trusted" in refusal_of(capfd, *join, "--tls")
        assert "--tls" in refusal_of(capfd, *join, "--patience-s", 0)
        teams = zip(["Équipe A", "=B"], tokens, strict=True)
        results_of([connect(tmp_path, server, name, *pin, "--token", token) for name, token in teams])
    assert output_of(capfd, "token", server.address, "--name", "=b").out == tokens[1] + "\n"
    stored = b"".join(path.read_bytes() for path in [*server.data.rglob("*.*"), tmp_path / "server.log"])
    assert not any(token.encode() in stored for token in tokens)


def test_the_organisers_certificate_serves_bots_and_the_site(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    with serving(tmp_path, *SHORT, "--tls-cert", "server.pem") as server:
        with urlopen(f"{server.site}/healthz", context=ssl.create_default_context(cafile="ca.pem")) as health:
            assert health.status == 200
        results_of([connect(tmp_path, server, name, "--ca", "ca.pem") for name in ("ada", "bob")])


def test_connect_explains_a_wrong_address_or_a_dead_bot(capfd):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        options = ["--name", "ada", "--game", "planetwars", "--patience-s", 0]
        assert "nothing listens there" in refusal_of(capfd, "connect", address, "house:random", *options)
        assert "write HOST:PORT" in refusal_of(capfd, "connect", "localhost", "house:random", *options)
        dead = output_of(capfd, "connect", address, python_command("-c", "1/0"), *options, status=2).err
    assert "ZeroDivisionError" in dead
    assert "did not start, so it was not entered" in dead
