"""The Python half of each drawing module."""
