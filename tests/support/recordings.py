"""Games recorded on the official engines. They are not part of the project, so their tests may skip."""

import gzip
import json
import os
from pathlib import Path

import pytest

from turnyard_rules.compression import expand
from turnyard_rules.text import decode_text

ROOT = Path(__file__).resolve().parents[2]
FOLDER = Path(os.environ.get("TURNYARD_RECORDINGS", ROOT.parent / "shared" / "conformance"))


def each_tape(game):
    """Run a test once for each tape of the game, with its path as `tape_path`."""
    paths = sorted((FOLDER / game).glob("*.tape.json.gz"))
    cases = [pytest.param(path, id=path.name.split(".")[0]) for path in paths]
    reason = f"the official recordings are not in {FOLDER}; set TURNYARD_RECORDINGS to their folder"
    absent = [pytest.param(None, marks=pytest.mark.skip(reason=reason))]
    return pytest.mark.parametrize("tape_path", cases or absent)


def load_tape(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def replay_text(path):
    """Return the official replay that belongs to a tape."""
    return decode_text(expand(path.with_name(load_tape(path)["replay"]).read_bytes(), 2**28))
