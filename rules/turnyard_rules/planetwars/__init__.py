"""Planet Wars, the Google AI Challenge of autumn 2010. docs/games/planetwars.md has the rules."""

from turnyard_rules.planetwars.board import Board, Fleet, Planet
from turnyard_rules.planetwars.game import GAME
from turnyard_rules.planetwars.maps import NEUTRAL
from turnyard_rules.planetwars.orders import Launch

__all__ = ["GAME", "NEUTRAL", "Board", "Fleet", "Launch", "Planet"]
