"""Games and matches as pure values: no I/O, no clock."""
