"""Writes and builds kits as a user would, with the commands that `turnyard new` prints."""

import os
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.support.cli import output_of
from turnyard_server.starter.kits import KITS

LANGUAGES = [kit.name for kit in KITS]

_PROGRAMS = {"python": [], "javascript": ["node"], "cpp": ["make", "g++"], "java": ["javac", "java"]}
_QUICK_BUILDS = {"CXXFLAGS": "-O0 -Wall -Wextra -Werror", "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"}


@cache
def _lacking(language):
    if programs := [program for program in _PROGRAMS[language] if not shutil.which(program)]:
        return " and ".join(programs)
    if language == "java" and not Path("/usr/share/java/gson.jar").exists():
        return "Gson (libgoogle-gson-java)"
    if language == "cpp":
        probe = ["g++", "-E", "-x", "c++", "-include", "nlohmann/json_fwd.hpp", os.devnull]
        if subprocess.run(probe, capture_output=True).returncode:
            return "nlohmann/json (nlohmann-json3-dev)"
    return None


def require_tools(language):
    if lacking := _lacking(language):
        pytest.skip(f"the {language} kit needs {lacking}")


def printed_commands(output):
    return [shlex.split(line) for line in output.splitlines() if line.startswith("    ")]


class Workshop:
    def __init__(self):
        self._protocol_object = None

    def build(self, capfd, folder, game, language, edit=None):
        """Return the bot's command, to be run in the folder. `edit` replaces a text in the bot's file."""
        require_tools(language)
        output = output_of(capfd, "new", folder, "--game", game, "--language", language).out
        _, *builds, play = printed_commands(output)
        if edit:
            (source,) = folder.glob("[Bb]ot.*")
            assert edit[0] in source.read_text()
            source.write_text(source.read_text().replace(*edit))
        for command in builds:
            self.run(command, folder)
        return play[3]

    def run(self, command, folder):
        compiled = folder / "build" / "turnyard.o"  # The slow part of the C++ kit is the same for all games.
        if command == ["make"] and self._protocol_object:
            compiled.parent.mkdir()
            compiled.write_bytes(self._protocol_object)
        built = subprocess.run(command, cwd=folder, env=os.environ | _QUICK_BUILDS, capture_output=True)
        assert built.returncode == 0, built.stderr.decode()
        if compiled.exists():
            self._protocol_object = compiled.read_bytes()


def pip_install(source, target):
    """Really install a package, with nothing from outside this machine."""
    options = [
        "--quiet",
        "--no-index",
        "--no-build-isolation",
        "--no-deps",
        "--no-compile",
        "--target",
        target,
    ]
    done = subprocess.run([sys.executable, "-m", "pip", "install", *options, source], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
