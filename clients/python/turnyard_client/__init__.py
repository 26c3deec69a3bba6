"""Write a bot in Python: subclass `Bot`, and end the file with `MyBot.run()`."""

from turnyard_client.bot import Bot

__all__ = ["Bot"]
