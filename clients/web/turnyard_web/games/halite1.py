"""Halite I in the viewer."""

from turnyard_web import STATIC
from turnyard_web.drawing import Drawing

DRAWING = Drawing(STATIC / "games" / "halite1.js")
