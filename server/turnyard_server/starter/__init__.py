"""What `turnyard new` writes. The kits' own sources are under clients/."""
