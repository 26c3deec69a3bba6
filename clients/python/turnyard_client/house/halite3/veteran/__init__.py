"""A strong Halite III bot. Read `bot.py` first: it calls the other modules in the order of a turn."""

from turnyard_client.house.halite3.veteran.bot import Veteran as Veteran
