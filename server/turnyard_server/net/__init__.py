"""The server that bots connect to."""
