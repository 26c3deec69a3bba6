"""The pages of a rated contest."""
