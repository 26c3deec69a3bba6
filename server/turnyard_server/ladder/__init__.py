"""Rated contests: the ladder, tournaments and the organiser's decisions."""
