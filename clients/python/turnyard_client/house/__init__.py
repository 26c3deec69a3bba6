"""The bots that come with Turnyard, a folder for each game. They use only the public `Bot` API."""
