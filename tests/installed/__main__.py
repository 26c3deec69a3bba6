"""Install Turnyard as a user would, outside the checkout, and use it there: python -m tests.installed"""

import argparse
import csv
import json
import os
import re
import ssl
import subprocess
import sys
import tempfile
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path
from urllib.request import urlopen

from tests.support.recordings import ROOT

GAMES = ("ants", "coderoyale", "halite1", "halite3", "planetwars")
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]


class Installation:
    def __init__(self, python, folder):
        self.folder, programs = folder, folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        subprocess.run([python, "-m", "venv", programs.parent], check=True)
        self._python, self._program = programs / "python", programs / "turnyard"
        self._options = {
            "cwd": folder,
            "text": True,
            "env": {
                **os.environ,
                "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
                "PYTHONPATH": "",
                "PYTHONDONTWRITEBYTECODE": "",  # Only the modules that are used get compiled, and once.
                "TURNYARD_CONFIG_DIR": str(folder),
            },
        }

    def pip(self, *arguments, **variables):
        subprocess.run([self._python, *PIP, *arguments], check=True, env=os.environ | variables)

    def run(self, *arguments, **options):
        return subprocess.check_output([self._program, *arguments], timeout=300, **self._options, **options)

    def start(self, *arguments):
        return subprocess.Popen([self._program, *arguments], stdout=subprocess.PIPE, **self._options)


def check_compiled(turnyard):
    said = turnyard.run("--version", stderr=subprocess.STDOUT)
    assert "interpreted" not in said, said


def check_interpreted(turnyard):
    batch = ["batch", "planetwars", "house:greedy", "house:random", "--matches=2"]
    for command in (["--version"], batch):
        said = turnyard.run(*command, stderr=subprocess.STDOUT)
        assert "without a working C compiler" in said, said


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


def check_hosted_match(turnyard):
    """A closed contest over TLS, which puts every dependency to use."""
    (turnyard.folder / "teams.csv").write_text("No;Team\n1;Zoë\n2;bob\n", encoding="utf-32")
    turnyard.run("teams", "issue", "--csv", "teams.csv", "--out", "tokens.csv")
    with (turnyard.folder / "tokens.csv").open(encoding="utf-8-sig", newline="") as file:
        tokens = {row["team"]: row["token"] for row in csv.DictReader(file)}
    assert list(tokens) == ["Zoë", "bob"], list(tokens)
    flags = ["--game=planetwars", "--set=max_turns=20", "--closed", "--tls", "--port=0", "--http-port=0"]
    with turnyard.start("serve", *flags) as server:
        try:
            announcement = "".join(takewhile(lambda line: "Logs:" not in line, server.stdout))
            address = re.search(r"turnyard connect (\S+)", announcement)[1]
            pin = re.search(r"--fingerprint \S+", announcement)[0].split()
            connect = ["connect", address, "house:greedy", "--game=planetwars", "--matches=1", *pin]
            with ThreadPoolExecutor() as pool:
                bots = [[*connect, "--name", name, "--token", token] for name, token in tokens.items()]
                list(pool.map(lambda words: turnyard.run(*words), bots))
            site = re.search(r"Site: (\S+)", announcement)[1].rstrip("/")
            give_up_at = time.monotonic() + 60
            while "Zoë" not in fetch_own(f"{site}/standings"):  # A match is rated after its end.
                assert time.monotonic() < give_up_at, "the match never reached the standings"
                time.sleep(0.1)
            assert "turnyard_" in fetch_own(f"{site}/metrics")
        finally:
            server.terminate()
    assert "bob" in turnyard.run("standings")


def fetch_own(url):
    """Fetch a page from the server on this machine, whose certificate is its own."""
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with urlopen(url, context=context, timeout=60) as response:
        return response.read().decode()


def lowest_versions():
    """Pin each dependency to its lower bound, so that a bound which cannot be installed fails too."""
    ranges = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert all(">=" in each for each in ranges), "every dependency needs a lower bound"
    return [each.replace(">=", "==", 1) for each in ranges]


def build_package(turnyard, as_source):
    dist = turnyard.folder / "dist"
    if as_source:
        subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", dist], check=True)
    else:  # A wheel holds compiled rules, so it fits only the Python that built it.
        turnyard.pip("wheel", "--no-deps", "--wheel-dir", dist, ROOT)
    (package,) = dist.iterdir()
    return package


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    parser.add_argument("--git", action="store_true", help="install the last commit by URL, not a wheel")
    parser.add_argument("--lowest", action="store_true", help="with each dependency at its lowest version")
    parser.add_argument("--no-compiler", action="store_true", help="from source, with no C compiler")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        turnyard = Installation(options.python, Path(scratch))
        source = f"git+{ROOT.as_uri()}" if options.git else build_package(turnyard, options.no_compiler)
        pins = lowest_versions() if options.lowest else []
        compiler = {"CC": "no-such-compiler"} if options.no_compiler else {}
        turnyard.pip("install", "--no-compile", source, *pins, **compiler)
        checks = [
            check_compiled,
            check_schemas,
            check_demo_and_viewer,
            check_starter_kits,
            check_hosted_match,
        ]
        for check in [check_interpreted, check_demo_and_viewer] if options.no_compiler else checks:
            check(turnyard)
            print(f"{check.__name__}: passed", flush=True)


if __name__ == "__main__":
    main()
