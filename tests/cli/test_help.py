"""Every command's --help shows how to use it."""

import re
import shlex

import pytest

from tests.support.cli import output_of
from turnyard_server.cli import build_app


def commands_under(app, chain=()):
    for name in app:
        if not name.startswith("-"):
            yield (*chain, name)
            yield from commands_under(app[name] if chain else build_app(name)[name], (*chain, name))


@pytest.mark.parametrize("chain", list(commands_under(build_app(None))), ids=" ".join)
def test_help_has_an_example_that_the_command_accepts(chain, capfd, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    example = re.search(
        r"^Example: (turnyard [^|>\n]*)", output_of(capfd, *chain, "--help").out, re.MULTILINE
    )
    assert example
    _, *words = shlex.split(example[1])
    assert tuple(words[: len(chain)]) == chain
    build_app(chain[0]).parse_args(words, exit_on_error=False, print_error=False)
