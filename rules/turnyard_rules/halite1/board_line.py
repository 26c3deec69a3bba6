"""The contest's lines of numbers, which its protocol and our map files share."""

import numpy as np

from turnyard_protocol.tables import Table
from turnyard_rules.classic import spaced


def board_line(owner: Table, strength: Table) -> bytes:
    """Write the owners as runs of `count owner`, and then every strength."""
    owners = owner.ravel()
    edges = np.flatnonzero(np.concatenate(([True], owners[1:] != owners[:-1], [True])))
    runs = np.column_stack((edges[1:] - edges[:-1], owners[edges[:-1]]))
    return b"%b %b \n" % (spaced(runs.ravel()), spaced(strength.ravel()))


def map_lines(production: Table, owner: Table, strength: Table) -> bytes:
    """Write the size, the productions and the board line."""
    height, width = production.shape
    return b"%d %d \n%b \n%b" % (width, height, spaced(production.ravel()), board_line(owner, strength))
