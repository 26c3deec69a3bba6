"""The only turn loop, and its clock."""
