"""Holds the docs to the product."""

import re
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

from tests.support.matches import entrants, play_out
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.registry import load_game, plugins

_NAMED_BLOCK = re.compile(r"^```\w+\n(?:#|//) (\S+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def manual(page):
    return (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")


@contextmanager
def auction_installed(folder, monkeypatch, *pages):
    """Install the game that these pages build, and yield a log in which seat S always bids 5 + S."""
    site, entry_points = folder / "site", []
    for name, text in (block for page in pages for block in _NAMED_BLOCK.findall(manual(page))):
        if name == "pyproject.toml":
            for group, entries in tomllib.loads(text)["project"]["entry-points"].items():
                entry_points += [f"[{group}]", *map(" = ".join, entries.items())]
        else:
            _write(site / name, text)
    _write(site / "turnyard_auction-1.0.dist-info" / "entry_points.txt", "\n".join(entry_points))
    monkeypatch.syspath_prepend(site)
    plugins.cache_clear()
    try:
        start = MatchPlan.standard(load_game("auction")).create(entrants(2), seed=1)
        (folder / "auction").write_bytes(play_out(start, lambda _, seat: [[5 + seat]]).log)
        yield folder / "auction"
    finally:
        plugins.cache_clear()
        for module in [name for name in sys.modules if name.startswith("turnyard_auction")]:
            del sys.modules[module]


def undocumented(*objects):
    """Return the fields of these answers that the API's page does not name."""
    page = manual("http-api.md")
    return {field for fields in objects for field in fields if f"`{field}`" not in page}


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
