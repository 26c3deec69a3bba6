"""A strong Ants bot. Read `bot.py` first: it calls the other modules in the order of a turn."""

from turnyard_client.house.ants.veteran.bot import Veteran as Veteran
