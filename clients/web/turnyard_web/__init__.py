"""What the browser runs: the site's style, the viewer, and a drawing module for each game."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
