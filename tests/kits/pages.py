"""Reads the code and the commands out of a page of the docs, and runs them."""

import re
import shlex
from pathlib import Path

from tests.kits.matches import sealed_log
from tests.support.cli import PATIENT, output_of, serving, start

DOCS = Path(__file__).parents[2] / "docs"


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def commands(text):
    """Return each shell block as a list of commands, each a list of words."""
    return [[shlex.split(line) for line in block.splitlines()] for block in blocks(text, "sh")]


def run_command(capfd, words):
    program, *arguments = words
    assert program == "turnyard"
    return output_of(capfd, *arguments, *(PATIENT if arguments[0] in ("play", "batch") else ()))


def run_in_terminals(capfd, folder, serve, *others):
    """Run a `serve` and two `connect`s side by side on free ports, and then any further commands.

    Return the second `connect`'s output and the log.
    """
    assert serve[:2] == ["turnyard", "serve"]
    with serving(folder, *serve[2:], "--seed", 1, *PATIENT) as server:
        moved = {"127.0.0.1:7400": server.address, "http://127.0.0.1:7401": server.site}
        first, second, *later = ([moved.get(word, word) for word in words] for words in others)
        with start(folder, *first[1:]) as opponent:
            try:
                output = run_command(capfd, second)
                assert opponent.wait(60) == 0
            finally:
                opponent.kill()
        log = sealed_log(server)
        for words in later:
            run_command(capfd, words)
        return output, log
