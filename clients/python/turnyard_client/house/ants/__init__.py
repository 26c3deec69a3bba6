"""House bots for Ants."""
