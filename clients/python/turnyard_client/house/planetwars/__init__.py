"""House bots for Planet Wars."""
