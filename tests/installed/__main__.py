"""Install Turnyard as a user would, outside the checkout, and use it there: python -m tests.installed"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import urlopen

from tests.support.recordings import ROOT

GAMES = ("ants", "halite1", "halite3", "planetwars")
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]


class Installation:
    def __init__(self, python, source, folder):
        self.folder, programs = folder, folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        subprocess.run([python, "-m", "venv", programs.parent], check=True)
        self._program = programs / "turnyard"
        self._options = {
            "cwd": folder,
            "text": True,
            "env": {
                **os.environ,
                "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
                "PYTHONPATH": "",
                "TURNYARD_CONFIG_DIR": str(folder),
            },
        }
        subprocess.run([programs / "python", *PIP, "install", source], check=True)

    def run(self, *arguments):
        return subprocess.check_output([self._program, *arguments], timeout=300, **self._options)

    def start(self, *arguments):
        return subprocess.Popen([self._program, *arguments], stdout=subprocess.PIPE, **self._options)


def check_schemas(turnyard):
    for game in GAMES:
        committed = json.loads((ROOT / "protocol" / "schema" / f"{game}.json").read_bytes())
        assert json.loads(turnyard.run("schema", game)) == committed, game


def check_demo_and_viewer(turnyard):
    log = re.search(r"turnyard view (\S+)", turnyard.run("demo"))[1]
    turnyard.run("log", "verify", log)
    turnyard.run("log", "export", log, "--html", "page.html")
    with turnyard.start("view", log, "--no-browser") as viewer:
        try:
            site, page = re.search(r"(http://[^/]+)(\S+)", viewer.stdout.readline()).groups()
            with urlopen(site + page) as response:
                assets = re.findall(r'(?:src|href)="(/static/[^"]+)"', response.read().decode())
            assert assets
            for path in (*assets, f"/api{page}/frames"):
                with urlopen(site + path) as response:
                    assert response.read(), path
        finally:
            viewer.terminate()


def check_starter_kits(turnyard):
    for language in ("python", "javascript", "cpp", "java"):
        turnyard.run("new", language, "--game", "planetwars", "--language", language)
    played = turnyard.run("play", "planetwars", "python python/bot.py", "house:random", "--seed=1", "--json")
    assert json.loads(played)["ranks"] == [1, 2], played


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    parser.add_argument("--git", action="store_true", help="install the last commit by URL, not a wheel")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        source = f"git+{ROOT.as_uri()}"
        if not options.git:
            subprocess.run(
                [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", scratch], check=True
            )
            (source,) = Path(scratch).glob("*.whl")
        turnyard = Installation(options.python, source, Path(scratch))
        for check in (check_schemas, check_demo_and_viewer, check_starter_kits):
            check(turnyard)
    print("The schemas, demo, view and new work from the installation.")


if __name__ == "__main__":
    main()
