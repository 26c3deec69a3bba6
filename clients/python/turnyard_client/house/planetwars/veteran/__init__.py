"""A strong Planet Wars bot. Read `bot.py` first: it calls the other modules in the order of a turn."""

from turnyard_client.house.planetwars.veteran.bot import Veteran as Veteran
