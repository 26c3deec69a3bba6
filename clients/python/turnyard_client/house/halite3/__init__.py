"""The house bots for Halite III."""
