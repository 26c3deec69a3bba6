"""The config file, as people write it."""

from pathlib import Path

import pytest

from tests.support.cli import output_of, refusal_of
from turnyard_server.cli.config import load_config

pytestmark = pytest.mark.usefixtures("folder")


def test_flags_win_over_the_config_file():
    Path("etc").mkdir()
    text = 'port = 1\nhttp-port = 2\ndata = "here"\n[set]\nturns = 5\n[limits]\nconnections = 9\nnames = 8\n'
    Path("etc/contest.toml").write_text(text, encoding="utf-16")
    config = load_config(
        Path("etc/contest.toml"), {"port": 0, "set": ("turns=6",), "host": None}, ("names=7",)
    )
    assert (config.port, config.http_port, config.data, config.set) == (
        0,
        2,
        Path("etc/here"),
        ("turns=5", "turns=6"),
    )
    assert (config.limits.connections, config.limits.names) == (9, 7)


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("prot = 1", "there is no key 'prot'; did you mean port?"),
        ("[limits]\nline_byte = 1", "did you mean line_bytes?"),
        ("port = true", "port: Input should be a valid integer"),
        ("game = ants", 'put text in "quotes"'),
        ("closed = True", "true and false in lower case"),
        ("game = “ants”", "use straight quotes"),
        ("port =\N{NO-BREAK SPACE}1", "no-break space"),
        (r'data = "C:\Users\ada"', "'single quotes'"),
        ('game = "planetwars"\n[set]\nturns = 5', "contest.toml: [set]: there is no 'turns'; did you mean"),
        ('game = "ants"\n[set]\nturns = 5\nclosed = true', "move its line above [set]"),
        ("\nport 1", "line 2"),
    ],
)
def test_a_bad_config_file_is_explained(capfd, text, sentence):
    Path("contest.toml").write_text(text, encoding="utf-8")
    assert sentence in refusal_of(capfd, "serve", "--config", "contest.toml")


def test_a_number_may_be_in_quotes():
    Path("contest.toml").write_text('port = "7500"\n[limits]\nnames = "9"')
    config = load_config(Path("contest.toml"), {}, ())
    assert (config.port, config.limits.names) == (7500, 9)


def test_a_bad_flag_is_named(capfd):
    assert refusal_of(capfd, "serve", "--http-port", 70_000).startswith("--http-port: ")


def test_the_organisers_commands_find_the_server_by_its_config_file(capfd):
    Path("etc").mkdir()
    Path("etc/c.toml").write_text('game = "ants"')
    server = ["--config", "etc/c.toml"]
    assert str(Path("etc/turnyard-data")) in output_of(capfd, "teams", "issue", "ada", *server).err
    assert "ada" in output_of(capfd, "teams", "list", *server).out
    hint = output_of(capfd, "contest", "pause", *server).out.split("`")[1]
    assert output_of(capfd, *hint.split()[1:]).out == "Resumed.\n"
    assert output_of(capfd, "standings", *server).out == "Ants ladder\n\nNo match counts yet.\n"
    opening = ["contest", "tournament", "open", "cup", *server]
    assert "hosts only ants" in refusal_of(capfd, *opening, "--game", "halite1")
    output_of(capfd, *opening)
    assert "Ants for 2 seats" in output_of(capfd, "contest", "tournament", "show", *server).out
